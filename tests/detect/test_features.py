"""Regions and classes of similar nodes, against brute force, Ward's method and planted maps."""

import itertools
import warnings

import igraph
import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.ndimage import gaussian_filter
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score as ari

import nx_spatialcomm as sc
from nx_spatialcomm.detect.regionalisation import search

pytestmark = pytest.mark.filterwarnings("error")


def lattice(side):
    path = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(side, side))
    return sparse.csr_array(sparse.kronsum(path, path)), *np.indices((side, side)).reshape(2, -1)


def noisy(groups, noise, width=4, seed=0):
    return np.eye(width)[groups] + np.random.default_rng(seed).normal(
        0, noise, (len(groups), width)
    )


def smooth_field(side, seed=0):
    rng = np.random.default_rng(seed)
    field = gaussian_filter(rng.normal(size=(side, side, 3)), (3, 3, 0)).reshape(-1, 3)
    return field / field.std(axis=0) + rng.normal(0, 0.3, field.shape)


def energy(A, X, labels, resolution=0):
    spread = 0
    for label in set(labels):
        part = np.ma.masked_invalid(X[labels == label])
        spread += ((part - part.mean(axis=0)) ** 2).filled(0).sum()
    return spread + resolution * (A * (labels[:, None] != labels)).sum() / 2


def in_one_piece(A, labels):
    A = sparse.coo_array(A)
    inside = labels[A.row] == labels[A.col]
    within = sparse.coo_array((A.data[inside], (A.row[inside], A.col[inside])), A.shape)
    return connected_components(within)[0] == len(set(labels))


def partitions(count):
    if count == 1:
        return [(0,)]
    return [(*rest, last) for rest in partitions(count - 1) for last in range(max(rest) + 2)]


@pytest.mark.parametrize("seed", range(3))
def test_small_graphs_reach_the_least_energy_of_all(seed):
    rng = np.random.default_rng(seed)
    A = nx.to_numpy_array(nx.connected_watts_strogatz_graph(7, 2 + seed % 2 * 2, 0.3, seed=seed))
    A *= (lengths := rng.random(A.shape)) + lengths.T
    X, sizes = rng.normal(size=(7, 2)), rng.integers(1, 4, 7)
    X[rng.integers(7, size=seed), rng.integers(2, size=seed)] = np.nan
    options = [p for p in map(np.array, partitions(7)) if in_one_piece(A, p)]
    for count, gamma, least in [(3, 0, 0), (None, 0.6, 0), (2, 0.5, 0), (2, 0, 5), (None, 0.2, 3)]:
        fit = [
            p
            for p in options
            if count in (None, p.max() + 1) and np.bincount(p, sizes).min() >= least
        ]
        asked = {"n_communities": count, "resolution": gamma, "min_size": least, "size": sizes}
        found = sc.feature_communities(A, X, standardise=False, seed=seed, **asked)
        assert energy(A, X, found, gamma) == pytest.approx(min(energy(A, X, p, gamma) for p in fit))


def test_no_move_or_merge_lowers_the_energy():
    (A, *_), X = lattice(9), smooth_field(9)
    A, labels = A.toarray(), sc.feature_communities(A, X, resolution=0.4, standardise=False, seed=0)
    others = [np.where(labels == a, b, labels) for a, b in itertools.combinations(set(labels), 2)]
    for node, beside in enumerate(A > 0):
        for label in {*labels[beside], labels.max() + 1} - {labels[node]}:
            others.append(np.where(np.arange(len(A)) == node, label, labels))
    assert in_one_piece(A, labels)
    lowest = min(energy(A, X, other, 0.4) for other in others if in_one_piece(A, other))
    assert energy(A, X, labels, 0.4) <= lowest + 1e-9


def test_less_is_left_unexplained_than_by_wards_method(monkeypatch):
    monkeypatch.setattr(search, "_RESTARTED", 300)  # so that the path of large graphs is taken
    (A, *_), X = lattice(36), smooth_field(36)
    labels = sc.feature_communities(A, X, n_communities=9, standardise=False, seed=0)
    ward = AgglomerativeClustering(9, connectivity=A).fit_predict(X)
    assert labels.max() == 8
    assert in_one_piece(A, labels)
    assert energy(0, X, labels) < 0.95 * energy(0, X, ward)


def test_borders_do_not_chase_noise_unless_asked_to():
    A, x, y = lattice(36)
    X = noisy(quarters := x // 18 * 2 + y // 18, 1)
    smooth = sc.feature_communities(A, X, n_communities=4, seed=0)
    ragged = sc.feature_communities(A, X, n_communities=4, resolution=0, seed=0)
    assert ari(smooth, quarters) > 0.85 > ari(ragged, quarters)
    assert energy(0, X, ragged) < energy(0, X, smooth)


@pytest.mark.parametrize("noise", [0, 0.3])
def test_the_scale_that_stands_is_chosen(noise):
    A, x, y = lattice(24)
    X = noisy(kinds := (x // 8 + y // 8) % 3, noise)
    assert ari(sc.feature_communities(A, X, seed=0), x // 8 * 3 + y // 8) > 0.97
    assert ari(sc.feature_communities(A, X, connected=False, seed=0), kinds) > 0.97


@pytest.mark.parametrize("connected", [True, False])
def test_noise_and_slopes_have_no_scale(connected):
    A, x, _ = lattice(20)
    with pytest.warns(UserWarning, match="nothing stands out from the noise"):
        assert not sc.feature_communities(A, noisy(0 * x, 1), connected=connected, seed=0).any()
    with pytest.warns(UserWarning, match="no scale stands out"):
        assert 0 < sc.feature_communities(A, x, connected=connected, seed=0).max() < 10


def test_faint_layers_are_found_under_a_strong_feature_that_has_no_pattern():
    A, x, _ = lattice(32)
    X, rng = noisy(layers := x // 8 % 2, 0.7), np.random.default_rng(1)
    X += rng.normal(0, 10, (len(X), 1))
    X[rng.random(len(X)) < 0.05] = np.nan
    labels = sc.feature_communities(A, X, n_communities=2, connected=False, seed=0)
    assert ari(labels, layers) > 0.8


def test_a_rare_class_is_found():
    A, x, y = lattice(40)
    spot = ((x - 12) ** 2 + (y - 20) ** 2 < 9) * 1
    labels = sc.feature_communities(A, noisy(spot, 0.3), n_communities=2, connected=False, seed=0)
    assert ari(labels, spot) > 0.95


def test_scattered_clumps_do_not_take_the_place_of_a_layer():
    A, x, y = lattice(32)
    layers = np.digitize(x, [10, 21])
    X = noisy(layers, 0.5) - np.diag([0.5, 1, 0, 0])[layers]  # the first two differ little
    X[(x % 24 < 5) & (y % 16 < 5), 3] += 2.5
    for seed in (1, 2):
        labels = sc.feature_communities(A, X, n_communities=3, connected=False, seed=seed)
        assert ari(labels, layers) > 0.8


def test_classes_with_no_pattern_in_space_are_found_by_their_features():
    A, x, _ = lattice(16)
    kinds = np.random.default_rng(0).integers(3, size=len(x))
    labels = sc.feature_communities(A, noisy(kinds, 0.1), n_communities=3, connected=False, seed=0)
    assert ari(labels, kinds) == 1


@pytest.mark.parametrize("connected", [True, False])
def test_a_least_size_may_count_a_population(connected):
    A, X = lattice(12)[0], smooth_field(12) ** 3
    people = np.random.default_rng(0).lognormal(5, 1, len(X))
    asked = {"n_communities": 5, "connected": connected, "seed": 0}
    least = 0.17 * people.sum()
    assert np.bincount(sc.feature_communities(A, X, **asked), people).min() < least
    labels = sc.feature_communities(A, X, min_size=least, size=people, **asked)
    assert (np.bincount(labels, people, 5) >= least).tolist() == [True] * 5
    assert in_one_piece(A, labels) or not connected


def test_units_matter_only_unstandardised():
    A, x, y = lattice(8)
    X = np.c_[x // 4, x // 4 * 1e-200, y // 4 * 1000, np.full(64, 0.1)]
    assert ari(sc.feature_communities(A, X, n_communities=2), x // 4) == 1
    assert ari(sc.feature_communities(A, X, n_communities=2, standardise=False), y // 4) == 1


def test_islands_are_regions_of_their_own():
    G = nx.disjoint_union_all([nx.path_graph(6), nx.path_graph(2), nx.path_graph(1)])
    X = [0, 0, 0, 0, 5, 5, 0, 0, 5]
    assert sc.feature_communities(G, X, n_communities=4) == [{0, 1, 2, 3}, {4, 5}, {6, 7}, {8}]
    assert sc.feature_communities(G, X, n_communities=2, connected=False)[1] == {4, 5, 8}
    with pytest.raises(ValueError, match=r"3 islands.*with node 8"):
        sc.feature_communities(G, X, n_communities=2)
    with pytest.raises(ValueError, match=r"an island is below min_size=2.*node 8"):
        sc.feature_communities(G, X, min_size=2)


@pytest.mark.parametrize("connected", [True, False])
@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_tiny_samples(count, connected):
    warnings.filterwarnings("ignore", "no.* stands out")
    values = np.arange(count)
    for sample in (nx.empty_graph(count), nx.path_graph(count), np.zeros((count, 2))):
        found = sc.feature_communities(sample, values, connected=connected)
        assert sum(map(np.size, found) if hasattr(found, "shape") else map(len, found)) == count
        each = sc.feature_communities(
            sample, values, connected=connected, n_communities=count or None
        )
        assert len(np.unique(each) if hasattr(each, "shape") else each) == count


def test_each_library_gets_one_answer_in_its_own_form():
    A, X = lattice(10)[0], smooth_field(10)
    labels = sc.feature_communities(A, X, n_communities=4, seed=1)
    G = nx.from_scipy_sparse_array(A)
    nx.set_node_attributes(G, dict(enumerate(X)), "x")
    clustering = sc.feature_communities(igraph.Graph.from_networkx(G), "x", n_communities=4, seed=1)
    assert clustering.membership == labels.tolist()
    assert clustering.quality == pytest.approx(1 - energy(0, X / X.std(axis=0), labels) / X.size)
    assert sc.feature_communities(G, "x", n_communities=4, seed=1) == list(map(set, clustering))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_communities": 5}, "more than the 4 nodes"),
        ({"n_communities": 2, "min_size": 3}, "room for 1 regions"),
        ({"n_communities": 2, "min_size": 5, "size": [1, 1, 7, 1]}, "found no 2 regions"),
        ({"size": [1, 1, 1, 1]}, "give min_size too"),
        ({"min_size": 1, "size": [1, -1, 1, 1]}, "size of node 1 is -1"),
        ({"weight": "debt"}, r"edge \(0, 1\) is -1"),
        ({"box": [1, 1]}, "box places points"),
        ({"features": [2, 2, None, 2]}, "no feature varies"),
    ],
)
def test_impossible_requests_name_the_cause(options, message):
    G = nx.path_graph(4)
    G.edges[0, 1].update(debt=-1, weight=1)
    with pytest.raises(ValueError, match=message):
        sc.feature_communities(G, **{"features": [1, 2, 3, 4]} | options)


def test_a_peninsula_is_not_the_scale_of_the_mainland():
    G = nx.grid_2d_graph(12, 12)
    G.add_edges_from([((6, 0), "a"), *nx.complete_graph("abcd").edges])
    values = [-4.0 if isinstance(node, str) else node[0] for node in G]
    with pytest.warns(UserWarning, match="no scale stands out"):
        regions = sc.feature_communities(G, np.array(values)[:, None], seed=1)
    assert len(regions[0]) < 144
