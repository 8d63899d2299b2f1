"""Gravity modularity against its dense formula, the search, and the test against chance."""

import itertools
import pickle
import random
import warnings

import igraph
import networkx as nx
import numpy as np
import pytest
from oracles import great_circles
from scipy.sparse import csr_array

import nx_spatialcomm as sc
from nx_spatialcomm.analyse.gravity import Observations
from nx_spatialcomm.convert import wrap
from nx_spatialcomm.potts import gravity
from nx_spatialcomm.potts.chance import Shuffler

pytestmark = pytest.mark.filterwarnings("ignore:two seeds give")

SPACES = {
    "plane": (2, None),
    "solid": (3, None),
    "periodic": (2, sc.Box([1, 0.6])),
    "slab": (3, sc.Box([1, 1, 1], periodic=[True, False, False])),
    "tilted": (3, sc.Box([[1, 0, 0], [2.4, 0.8, 0], [0.5, -0.4, 0.7]], origin=[3, 1, -2])),
    "open box": (2, sc.Box([1, 1], periodic=False)),
    "sphere": (2, "geographic"),
}


def distances(points, box=None):
    if isinstance(box, str):
        return great_circles(points)
    vectors = points[:, None] - points
    return np.linalg.norm(vectors if box is None else box.minimum_image(vectors), axis=-1)


def sample(space="plane", directed=False, n=150, seed=0):
    """Return flows with self-loops, their positions, their box and their distances."""
    rng, (dimensions, box) = np.random.default_rng(seed), SPACES[space]
    points = rng.uniform(-1, 1, (n, dimensions)) * ([180, 90] if space == "sphere" else 1)
    points[1] = points[0]
    d = distances(points, box)
    A = rng.poisson(0.5 * np.exp(-3 * d / d.mean())) * rng.random((n, n))
    return A if directed else A + A.T, points, box, d


def dense_expected(A, d, edges=None, function=None, out=None, into=None):
    A = A * (apart := ~np.eye(len(A), dtype=bool))
    masses = np.outer(A.sum(1) if out is None else out, A.sum(0) if into is None else into) * apart
    if function:
        return masses * function(d) * A.sum() / (masses * function(d)).sum()
    P = np.zeros(A.shape)
    for low, high in itertools.pairwise(edges):
        shell = (low <= d) & (d < high)
        P[shell] = masses[shell] * A[shell].sum() / masses[shell].sum()
    return P


def dense_q(A, P, labels, resolution=1):
    A = A - np.diag(A.diagonal())
    return (A - resolution * P)[labels[:, None] == labels].sum() / A.sum()


def agreement(a, b):
    return igraph.compare_communities(list(a), list(b), "adjusted_rand")


def flows(n=300, **options):
    return sc.generators.gravity_flows(n, create_using=csr_array, **options)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("space", SPACES)
def test_q_is_the_dense_formula(space, directed):
    A, points, box, d = sample(space, directed)
    G, where, rng = csr_array(A), {"pos": points, "box": box}, np.random.default_rng(1)
    labels, sizes = rng.integers(3, size=len(A)), rng.integers(0, 50, len(A))
    for importance in (None, "strength", sizes):
        decay = sc.distance_decay(G, importance=importance, **where)
        given = sizes if importance is sizes else None
        P = dense_expected(A, d, decay.edges, out=given, into=given)
        q = sc.gravity_modularity(G, labels, 0.7, importance=importance, **where)
        assert q == pytest.approx(dense_q(A, P, labels, 0.7), abs=1e-12)
        assert abs(sc.gravity_modularity(G, 0 * labels, importance=importance, **where)) < 1e-12
    assert len(decay.values) > 3
    assert decay.unit == ("km" if space == "sphere" else "")


@pytest.mark.parametrize("space", ["plane", "tilted", "sphere"])
def test_a_given_decay_is_used_exactly(space, monkeypatch):
    monkeypatch.setattr(gravity, "_PAIRS_PER_TASK", 1000)
    A, points, box, d = sample(space, directed=True)
    labels, where = 2 * (np.arange(len(A)) % 4), {"pos": points, "box": box}
    steps = sc.distance_decay(csr_array(A > 0.5), **where)
    for function in (lambda d: 7 / (1 + d), lambda d: 1, steps):
        q = sc.gravity_modularity(
            csr_array(A), labels, importance="strength", decay=function, **where
        )
        assert q == pytest.approx(dense_q(A, dense_expected(A, d, function=function), labels))


def test_distances_in_a_lattice_fall_in_the_same_bins_as_its_edges():
    G = nx.grid_2d_graph(12, 12)
    G.add_edges_from([((0, 0), (k, k)) for k in range(1, 9)])
    for unit, origin in [(0.1, 0), (1e-10, 0), (0.3, 1e6)]:
        pos = {node: origin + unit * np.array(node) for node in G}
        assert abs(sc.gravity_modularity(G, [set(G)], pos=pos)) < 1e-12


def test_origins_and_destinations_may_differ_in_importance():
    A, points, _, d = sample(directed=True)
    G, labels = csr_array(A), np.arange(len(A)) % 2
    G.pos, (G.homes, G.jobs) = points, np.random.default_rng(0).random((2, len(A)))
    edges = sc.distance_decay(G, importance=("homes", "jobs")).edges
    q = sc.gravity_modularity(G, labels, importance=("homes", "jobs"))
    assert q == pytest.approx(
        dense_q(A, dense_expected(A, d, edges, None, G.homes, G.jobs), labels)
    )


@pytest.mark.parametrize("space", ["plane", "tilted", "sphere"])
@pytest.mark.parametrize("function", [None, lambda d: 1 / (0.1 + d)])
def test_the_sample_that_the_search_sees_is_unbiased(space, function, monkeypatch):
    monkeypatch.setattr(gravity, "_FEW_PAIRS", 0)
    monkeypatch.setattr(gravity, "_MOST_PER_LINK", 3)
    A, points, box, d = sample(space, directed=True, n=100)
    model = Observations.of(wrap(csr_array(A)), "weight", "strength", function, points, box).fit()
    P = dense_expected(A, d, None if function else model.decay.edges, function)
    mean = np.zeros(A.shape)
    for seed in range(30):
        first, second, chances = model.sample(seed)
        assert len({frozenset(pair) for pair in zip(first, second, strict=True)}) == len(first)
        mean[first, second] += 2 * model.expected(first, second) / chances / 30
    assert len(first) < 3500
    assert (mean + mean.T).sum(axis=0) == pytest.approx((P + P.T).sum(axis=0), rel=0.1, abs=0.02)
    assert mean[d > np.median(d)].sum() == pytest.approx(P[d > np.median(d)].sum(), rel=0.02)


@pytest.mark.parametrize("resolution", [0.6, 2])
def test_no_move_improves_a_small_graphs_partition(resolution):
    A, points, _, d = sample(directed=True, n=80)
    model = {"pos": points, "importance": "strength"}
    labels = sc.gravity_communities(csr_array(A), resolution, seed=0, **model)
    P = dense_expected(A, d, sc.distance_decay(csr_array(A), **model).edges)
    B = (A + A.T - resolution * (P + P.T)) * (1 - np.eye(len(A)))
    pull = B @ np.eye(labels.max() + 2)[labels]
    assert (pull.max(axis=1) <= pull[np.arange(len(A)), labels] + 1e-12).all()


def test_groups_that_ignore_position_are_found_where_modularity_fails():
    A = flows(1200, trips=60, seed=1)
    assert agreement(sc.gravity_communities(A, seed=1), A.group) > 0.97
    assert (
        agreement(sc.gravity_communities(A, decay=lambda d: (1 + d) ** -2.0, seed=1), A.group)
        > 0.97
    )
    A = flows(500, mixing=0.3, trips=100, exponent=3, seed=1)
    assert agreement(sc.gravity_communities(A, importance="population", seed=1), A.group) > 0.9
    assert agreement(sc.gravity_communities(A, decay=lambda d: 1, seed=1), A.group) < 0.2


def test_each_library_gets_the_same_answer_in_its_own_form():
    A, G, g = (
        sc.generators.gravity_flows(200, seed=2, create_using=kind)
        for kind in (csr_array, nx.Graph, igraph.Graph)
    )
    labels, clustering = sc.gravity_communities(A, seed=3), sc.gravity_communities(g, seed=3)
    assert clustering.membership == labels.tolist()
    assert clustering.quality == pytest.approx(sc.gravity_modularity(A, labels))
    assert sc.gravity_communities(G, seed=3) == [set(members) for members in clustering]
    both_ways = sc.gravity_modularity(nx.MultiDiGraph(G), labels)
    assert both_ways == pytest.approx(clustering.quality)
    assert sc.gravity_modularity(G, labels, weight=None) != pytest.approx(both_ways)


def test_one_seed_gives_one_result_in_any_units_on_any_threads():
    A = flows(1200, mixing=1, trips=6, seed=0)
    labels = sc.gravity_communities(A, seed=5, workers=1)
    scaled = {"G": csr_array(A) * 2.0**-40, "pos": A.pos * 2.0**30}
    assert (sc.gravity_communities(**scaled, seed=5, workers=3) == labels).all()
    assert (sc.gravity_communities(A, seed=random.Random(6)) != labels).any()
    A = flows(300, mixing=1, seed=0)
    scores = [sc.gravity_modularity(A, sc.gravity_communities(A, effort=e, seed=1)) for e in (1, 8)]
    assert scores[1] > scores[0]


@pytest.mark.parametrize("count", [0, 1, 5])
def test_graphs_without_flow(count):
    G, pos = nx.empty_graph(count), np.zeros((count, 2))
    G.add_edges_from((node, node) for node in G)
    found = sc.gravity_communities(G, pos=pos)
    assert found == [{node} for node in G]
    assert sc.gravity_modularity(G, found, pos=pos) == 0
    assert not sc.gravity_significance(G, found, pos=pos).significant


def test_odd_places():
    G = nx.barbell_graph(4, 0)
    G.add_nodes_from(["far", (0, 1)])
    pos = dict.fromkeys(G, (0, 0)) | {"far": (1e9, 0)}
    halves = [{0, 1, 2, 3}, {4, 5, 6, 7}, {"far"}, {(0, 1)}]
    assert sc.gravity_communities(G, pos=pos, seed=0) == halves
    assert np.isfinite(sc.gravity_significance(G, halves, pos=pos, seed=0).z_score)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight": "debt"}, r"edge \(0, 1\) is -1, but a flow cannot be negative"),
        ({"weight": "trips"}, "no edge has the attribute 'trips'"),
        ({"importance": "people"}, "no node has the attribute 'people'"),
        ({"importance": {0: 1, 1: 2}}, "the importance of node 2 is None"),
        ({"importance": [1, -2, 3]}, "the importance of node 1 is -2"),
        ({"importance": [1, 0, 3]}, "the importance is zero at an end of every edge"),
        ({"importance": ("a", "b")}, "on a directed graph two"),
        ({"decay": lambda d: 1 / d, "pos": np.zeros((3, 2))}, "decay is inf at a distance of 0"),
        ({"decay": lambda d: 0 * d}, "zero for every pair"),
        ({"decay": lambda d: [1, 2]}, "a value for each"),
        ({"decay": 2}, "must be a function"),
        ({"pos": None}, "no positions"),
        ({"resolution": -1}, "resolution must be at least 0"),
    ],
)
def test_errors_name_the_cause(options, message):
    G = nx.Graph([(0, 1, {"debt": -1}), (1, 2, {"debt": 1})])
    with pytest.raises((ValueError, TypeError), match=message):
        sc.gravity_communities(G, **{"pos": [(0, 0), (1, 0), (3, 0)]} | options)


def test_the_fitted_decay_follows_the_true_one_and_can_be_drawn():
    decay = sc.distance_decay(flows(2000, mixing=1, exponent=1.5, seed=1), importance="population")
    decay, d = pickle.loads(pickle.dumps(decay)), np.geomspace(2, 30, 20)
    assert np.polyfit(np.log(1 + d), np.log(decay(d)), 1)[0] == pytest.approx(-1.5, abs=0.1)
    assert decay(1000.0) == 0
    ax = decay.plot()
    assert ax.patches[0].get_data().values == pytest.approx(decay.values)
    assert decay.plot(ax) is ax


def towns(mixing, noise, seed, n=150):
    """Return flows among places that cluster in towns, from a model that is not the generator's."""
    rng = np.random.default_rng(seed)
    points = rng.random((6, 2))[rng.integers(6, size=n)] + rng.normal(0, 0.05, (n, 2))
    sizes, groups = rng.lognormal(0, 0.5, n), rng.integers(3, size=n)
    means = np.outer(sizes, sizes) * np.exp(-distances(points) / 0.15) * (1 - np.eye(n))
    means *= np.where(groups[:, None] == groups, 1, mixing)
    A = csr_array(noise(rng, means * 60 * n / means.sum()).astype(float))
    A.pos, A.group, A.size_ = points, groups, sizes
    return A


NOISES = {
    "counts": lambda rng, means: rng.poisson(means),
    "money": lambda rng, means: 1e6 * means * rng.lognormal(0, 0.5, means.shape),
    "unweighted": lambda rng, means: np.triu(X := rng.poisson(means) > 0) | np.triu(X).T,
}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("importance", ["strength", "fitted"])
def test_only_planted_groups_are_significant(noise, importance):
    for mixing in (1, 0.1):
        A = towns(mixing, NOISES[noise], seed=0)
        found = sc.gravity_communities(A, importance=importance, seed=0)
        test = sc.gravity_significance(A, found, importance=importance, draws=4, seed=0)
        assert test.modularity == sc.gravity_modularity(A, found, importance=importance) > 0
        assert test.significant == (mixing < 1) == (test.z_score > 3)
        assert ("no communities" in str(test)) == (mixing == 1)


def test_every_keyword_reaches_the_test_against_chance():
    A = towns(1, NOISES["counts"], seed=0, n=60)
    base = {"communities": A.group, "draws": 2, "seed": 0}
    changes = {"resolution": 2, "weight": None, "importance": "size_", "decay": lambda d: 1}
    changes |= {"pos": A.pos[::-1], "box": [0.5, 0.5], "draws": 3, "effort": 6, "seed": 1}
    usual = sc.gravity_significance(A, **base)
    assert sc.gravity_significance(A, **base, workers=1) == usual
    for name, value in changes.items():
        assert sc.gravity_significance(A, **base | {name: value}).chance_mean != usual.chance_mean


def test_fitted_importances_give_each_node_its_strength_and_see_through_towns():
    A = towns(0.2, NOISES["counts"], seed=1)
    model = Observations.of(wrap(A), "weight", "fitted", None, None, None).fit()
    P = dense_expected(A.toarray(), distances(A.pos), model.decay.edges, None, *model.masses.T)
    for axis in (0, 1):
        assert P.sum(axis) == pytest.approx(A.sum(axis), rel=0.03)
    assert agreement(sc.gravity_communities(A, seed=1), A.group) > 0.9
    assert sc.gravity_modularity(A, A.group) == model.modularity(A.group.astype(np.int32), 1)


@pytest.mark.parametrize(
    ("options", "stated"),
    [
        ({}, "fitted"),
        ({"importance": "strength"}, "strength"),
        ({"importance": "size_"}, "'size_'"),
        ({"importance": np.ones(40)}, "given"),
    ],
)
def test_a_verdict_states_its_model(options, stated):
    A = towns(1, NOISES["counts"], seed=0, n=40)
    test = sc.gravity_significance(A, A.group, draws=2, seed=0, **options)
    assert test.importance == stated
    assert f"importance {stated})" in str(test)


def test_a_verdict_stored_without_a_model_was_of_strengths():
    old = sc.Significance(0.3, 0.1, 0.01)
    del vars(old)["importance"]
    assert pickle.loads(pickle.dumps(old)).importance == "strength"


def test_seeds_that_disagree_are_warned_of():
    with pytest.warns(UserWarning, match="two seeds give different communities"):
        sc.gravity_communities(flows(300, mixing=1, seed=0), seed=0)
    with warnings.catch_warnings(action="error"):
        sc.gravity_communities(flows(300, mixing=0.1, seed=0), seed=0)


@pytest.mark.parametrize("convert", [nx.Graph, igraph.Graph.from_networkx])
def test_flows_under_another_name_are_used_or_named(convert):
    G = sc.generators.gravity_flows(60, seed=0)
    groups, trips = list(nx.get_node_attributes(G, "group").values()), list(G.edges(data="weight"))

    def q(*names, **options):
        H = nx.create_empty_copy(G)
        H.add_edges_from((u, v, {"road": "A1"} | dict.fromkeys(names, w)) for u, v, w in trips)
        return sc.gravity_modularity(convert(H), groups, **options)

    with warnings.catch_warnings(action="error"):
        assert q("flow") == q("Flow", "km") == q("weight") != q()
        assert q("tonnes", weight=None) == q()
    with pytest.warns(UserWarning, match="weight='tonnes'"):
        assert q("tonnes") == q()


def test_drawn_flows_have_the_expected_mean(monkeypatch):
    monkeypatch.setattr(gravity, "_FEW_PAIRS", 0)
    monkeypatch.setattr(gravity, "_MOST_PER_LINK", 3)
    A, points, _, d = sample(directed=True, n=300)
    model = Observations.of(wrap(csr_array(A)), "weight", "fitted", None, points, None).fit()
    null, rng = Shuffler.of(model, model.sample(0), directed=True), np.random.default_rng(0)
    mean, P = np.zeros(A.shape), dense_expected(A, d, model.decay.edges, None, *model.masses.T)
    for _ in range(50):
        _, first, second, weights, _ = null.draw(rng)
        mean[first, second] += weights / 50
    assert mean.sum() == pytest.approx(P.sum())
    assert mean[A > 0].sum() == pytest.approx(P[A > 0].sum(), rel=0.1)
    assert mean[d > 1].sum() == pytest.approx(P[d > 1].sum(), rel=0.05)
    assert np.corrcoef(mean.sum(0), P.sum(0))[0, 1] > 0.95


def test_a_decay_may_be_given_as_steps():
    assert sc.Decay([0, 1, 5], [3, 2])([0, 1, 5]).tolist() == [3, 2, 0]
    for edges, message in [
        ([0, 1], "one edge more"),
        ([1, 2, 3], "start at 0"),
        ([0, 2, 1], "rise"),
    ]:
        with pytest.raises(ValueError, match=message):
            sc.Decay(edges, [3, 2])
