"""What a call with no resolution returns, and when it says that it is unsure."""

import warnings

import networkx as nx
import numpy as np
import pytest
from oracles import assert_local_minimum, modularity_energies, pair_energies
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc
from nx_spatialcomm.potts.solver import Mode, Problem

Unstable = sc.UnstablePartitionWarning
pytestmark = pytest.mark.filterwarnings("error::nx_spatialcomm.UnstablePartitionWarning")


@pytest.fixture
def unsure():
    """Allow replicas to disagree."""
    with warnings.catch_warnings(action="ignore", category=Unstable):
        yield


def with_clique(G, size, links=1):
    """Hang a clique, on the first nodes, from `G`."""
    joined = nx.disjoint_union(nx.complete_graph(size), G)
    joined.add_edges_from((i % size, size + 7 * i) for i in range(links))
    return joined


def test_with_no_level_the_best_is_near_the_peak_of_modularity_and_comes_with_a_warning():
    G = nx.grid_2d_graph(20, 20, periodic=True)
    scan = sc.resolution_scan(G, seed=1)
    assert scan.levels() == []
    with pytest.warns(Unstable, match="agreement") as caught:
        best = scan.best()
    assert caught[0].filename == __file__
    assert best.agreement < 0.85
    assert nx.community.modularity(G, best.communities) > 0.95 * scan["modularity"].max()
    with pytest.warns(Unstable) as caught:
        found = sc.potts_communities(G, seed=1)
    assert nx.community.modularity(G, found) > 0.95 * scan["modularity"].max()
    assert caught[0].filename == __file__
    assert scan.best(warn=False).communities == best.communities
    repr(scan), scan.plot(), scan.at(0.1), sc.potts_communities(G, 0.1)  # none of these warns


def test_geometric_modularity_may_leave_a_crystal_whole_but_not_a_glass():
    assert len(sc.potts_communities(sc.generators.hexagonal_lattice(15, 15), seed=1)) == 1
    sites = sc.generators.fcc_lattice(5, periodic=True, create_using=csr_array)
    shaken = sites.pos + np.random.default_rng(1).normal(0, 0.01, sites.pos.shape)
    # Half of the second shell is in reach, so coordination varies, but along no seam.
    glass = sc.contact_graph(shaken, cutoff=2**0.5, box=sites.box)
    with pytest.warns(Unstable):
        found = sc.choose_level(glass, seed=1)
    assert "geometric" not in found.reason
    assert nx.community.modularity(glass, found.communities) > 0.5


def test_roads_come_as_many_districts(real_data):
    G = sc.read_graph(real_data / "graphs/osmnx_roads_small.gml")
    for seed in range(3):
        best = sc.resolution_scan(G, seed=seed).best(warn=False)
        assert nx.community.modularity(G, best.communities) > 0.85


def test_an_island_is_not_the_answer_for_the_mainland():
    G = nx.disjoint_union(nx.grid_2d_graph(20, 20), nx.complete_graph(12))
    best = sc.resolution_scan(G, seed=1).best(warn=False)
    assert nx.community.modularity(G, best.communities) > 0.7
    assert set(range(400, 412)) in best.communities


def test_the_warning_names_a_method_that_may_fit_better():
    with pytest.warns(Unstable, match="grain_communities"):
        sc.potts_communities(sc.generators.hexagonal_lattice(14, 14, periodic=True), seed=1)


@pytest.mark.parametrize(("large", "small"), [(30, 5), (100, 6)])
def test_a_small_clique_beside_a_large_one_is_a_level(large, small):
    G = with_clique(nx.complete_graph(large), small)
    expected = [set(range(small, small + large)), set(range(small))]
    assert sc.potts_communities(G, seed=1) == expected
    (level,) = sc.resolution_scan(G, seed=1).levels()
    assert level.communities == expected
    assert level.standing == (1,)
    assert (level.community_stability > 0.99).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_clique_stands_out_of_a_random_graph(seed):
    scan = sc.resolution_scan(with_clique(nx.gnp_random_graph(300, 0.03, seed), 12, 40), seed=seed)
    for level in (scan.best(warn=False), *scan.levels()):
        (number,) = level.standing
        assert level.communities[number] == set(range(12))
        assert level.community_stability.argmax() == number
    assert len(scan.levels()) == 1


@pytest.mark.usefixtures("unsure")
@pytest.mark.parametrize("seed", [0, 1, 15, 21])
def test_where_nothing_else_lasts_a_clique_decides_the_scale(seed):
    within = nx.compose(nx.gnp_random_graph(300, 0.04, seed), nx.complete_graph(12))
    for G in (within, with_clique(nx.gnp_random_graph(300, 0.03, seed), 12, 40)):
        assert set(range(12)) in sc.potts_communities(G, seed=seed)


@pytest.mark.parametrize("seed", range(3))
def test_a_group_of_grains_is_no_level_of_its_own(seed):
    crystal = sc.generators.polycrystal(
        3000, 6, radius=2 ** (-5 / 6), seed=1, create_using=csr_array
    )
    scan = sc.resolution_scan(sc.potential_graph(crystal.pos, create_using=csr_array), seed=seed)
    (level,) = scan.levels()
    assert scan.best().resolution == level.resolution
    assert adjusted_rand_score(crystal.grain, level.communities) > 0.9


def test_a_dangling_tree_is_no_level():
    G = nx.disjoint_union(nx.gnp_random_graph(200, 0.05, 1), nx.star_graph(5))
    G.add_edge(0, 200)
    assert sc.resolution_scan(G, seed=1).levels() == []


@pytest.mark.parametrize("seed", range(2))
def test_clumps_of_random_points_do_not_stand_out(seed):
    scan = sc.resolution_scan(nx.random_geometric_graph(1000, 0.05, seed=seed), seed=seed)
    assert not any(scan.at(gamma).standing for gamma in scan.resolutions)


@pytest.mark.parametrize("frame", [0, 5])
def test_a_nucleus_stands_out_of_a_glass(real_data, frame):
    glass = list(sc.read_trajectory(real_data / "glass/ka3d_1000_multiframe.atom"))[frame]
    sites = 1.09 * sc.generators.fcc_lattice(6, create_using=csr_array).pos
    sites -= sites.mean(axis=0) + np.array([0.03, 0.07, 0.11])
    crystal = sites[np.argsort(np.linalg.norm(sites, axis=1))[:140]] + glass.positions.mean(axis=0)
    clear = np.linalg.norm(glass.positions[:, None] - crystal, axis=2).min(axis=1) > 0.95
    A = sc.potential_graph(
        np.vstack([crystal, glass.positions[clear]]),
        "kob-andersen",
        types=[1] * 140 + [*glass.types[clear].astype(int)],
        box=glass.box,
        create_using=csr_array,
    )
    scan = sc.resolution_scan(A, seed=frame)
    for level in (scan.best(warn=False), *(level for level in scan.levels() if level.standing)):
        (number,) = level.standing
        inside = level.communities == number
        assert inside[:140].sum() / (140 + inside[140:].sum()) > 0.9


@pytest.mark.parametrize("hostility", [-5, -1.5])
def test_a_hostile_pair_comes_apart(hostility):
    G = nx.Graph([(0, 1), (1, 2), (0, 2, {"weight": hostility})])
    for seed in range(5):
        found = sc.resolution_scan(G, seed=seed).best(warn=False).communities
        assert found in ([{0, 1}, {2}], [{1, 2}, {0}])


def test_the_search_does_not_run_down_for_ever_where_negative_edges_part_a_graph():
    G = nx.Graph([(0, 1), (1, 2), (0, 2, {"weight": -5})])
    with warnings.catch_warnings(action="ignore", category=Unstable):
        assert sc.choose_level(G, seed=1).resolution > 0.01


def test_a_slight_dislike_does_not_break_a_clique():
    G = nx.complete_graph(10)
    G[0][1]["weight"] = -0.01
    assert sc.potts_communities(G, seed=1) == [set(G)]


@pytest.mark.parametrize("attributes", [{"pos": (1, 2, 3, 4)}, {"x": [0.5, 1, 2], "y": 1}])
def test_attributes_that_are_no_positions_do_not_block_a_scan(attributes):
    G = nx.ring_of_cliques(4, 5)
    nx.set_node_attributes(G, dict.fromkeys(G, attributes))
    assert len(sc.potts_communities(G, seed=1)) == sc.resolution_scan(G).best().n_communities == 4


def test_geometry_keywords_and_a_remembered_cutoff_choose_the_ranking():
    A = sc.generators.polycrystal(400, 2, seed=1, create_using=csr_array)
    G, box = nx.Graph(A), np.ptp(A.pos, axis=0) + 0.3
    labels = sc.resolution_scan(G, [0.01], seed=1).at(0.01).communities
    scores = set()
    for given in ({"radius": 0.5}, {"cutoff": 1.9}, {"cutoff": 1.9, "box": box}):
        scan = sc.resolution_scan(G, [0.01], seed=1, pos=A.pos, **given)
        score = sc.geometric_modularity(G, labels, pos=A.pos, **given)
        assert scan["geometric_modularity"] == pytest.approx(score)
        assert scan.default_ranking == "geometric_modularity"
        scores.add(score)
    assert len(scores) == 3
    remembering = sc.contact_graph(A.pos, cutoff=1.01)
    with warnings.catch_warnings(action="ignore", category=Unstable):
        assert sc.choose_level(G, pos=A.pos).reason.endswith("persistence")
        assert sc.choose_level(G, pos=A.pos, radius=0.5).reason == "chosen by geometric modularity"
        assert sc.choose_level(remembering).reason == "chosen by geometric modularity"
        assert sc.choose_level(remembering, by="modularity").reason == "chosen by modularity"


@pytest.mark.parametrize("placed", [True, False])
def test_a_large_sample_takes_few_solves_and_gives_its_grains(placed, monkeypatch):
    A = sc.generators.polycrystal(21_000, 30, seed=1, create_using=csr_array)
    G = A if placed else csr_array((A.data, A.indices, A.indptr))
    solve, costs = Problem.solve, []

    def counting(problem, *arguments):
        costs.append(problem.model.size / A.nnz * (1 if problem.mode == Mode.FULL else 0.5))
        return solve(problem, *arguments)

    monkeypatch.setattr(Problem, "solve", counting)
    found = sc.potts_communities(G, seed=1, workers=1)
    assert sum(costs) < 14
    assert adjusted_rand_score(A.grain, found) > 0.995
    assert np.array_equal(sc.potts_communities(G, seed=1, workers=2), found)


@pytest.mark.parametrize(
    ("by", "vacancies"), [("geometric_modularity", 0.1), ("modularity", 0.02)], ids=str
)
def test_the_short_search_scores_as_well_as_a_scan(by, vacancies):
    A = sc.generators.hexagonal_lattice(45, 45, vacancies=vacancies, seed=1, create_using=csr_array)
    with pytest.warns(Unstable):
        level = sc.choose_level(A, by=by, seed=1)
    labels, gamma = level.communities, level.resolution
    G, groups = nx.Graph(A), [np.flatnonzero(labels == c) for c in range(labels.max() + 1)]
    scores = {
        "modularity": nx.community.modularity(G, groups),
        "geometric_modularity": sc.geometric_modularity(A, labels),
    }
    assert scores[by] > 0.995 * sc.resolution_scan(A, replicas=2, seed=1)[by].max()
    assert_local_minimum(pair_energies(G, gamma), labels)


@pytest.mark.parametrize("options", [{}, {"trials": 2, "coupled": True}, {"model": "constant"}])
def test_the_short_search_has_no_resolution_limit(options):
    assert list(map(len, sc.potts_communities(nx.ring_of_cliques(300, 4), **options))) == [4] * 300


def test_the_short_search_does_not_stop_at_the_connected_pieces():
    G = nx.disjoint_union_all([nx.ring_of_cliques(30, 6)] * 12)
    assert list(map(len, sc.potts_communities(G, seed=1))) == [6] * 360


@pytest.mark.parametrize("G", [nx.empty_graph(5), nx.complete_graph(9), nx.star_graph(50)])
def test_the_short_search_on_graphs_with_nothing_to_split(G):
    assert sc.potts_communities(G, seed=1) == list(nx.connected_components(G))


@pytest.mark.usefixtures("unsure")
def test_hubs_shed_no_leaves_and_a_resolution_still_means_the_absolute_model():
    G = nx.les_miserables_graph()
    level = sc.choose_level(G, seed=1)
    assert level.model == sc.resolution_scan(G, replicas=2, seed=1).model == "modularity"
    assert level.communities == sc.potts_communities(G, seed=1)
    assert min(map(len, level.communities)) > 2
    labels = np.array([next(i for i, c in enumerate(level.communities) if v in c) for v in G])
    assert_local_minimum(modularity_energies(G, level.resolution), labels)
    assert sc.potts_communities(G, 1, seed=1) == sc.potts_communities(
        G, 1, model="absolute", seed=1
    )


def test_degrees_that_differ_only_between_communities_are_no_hubs():
    G = nx.random_partition_graph([200, 20, 20, 15, 15, 10], 0.7, 0.03, seed=1)
    level = sc.choose_level(G, seed=1)
    assert level.model == "absolute"
    assert sorted(map(sorted, level.communities)) == list(map(sorted, G.graph["partition"]))


@pytest.mark.parametrize("G", [sc.generators.nested_hierarchy(seed=1), nx.karate_club_graph()])
def test_isolated_nodes_and_zero_weights_change_nothing_for_the_rest(G):
    padded = nx.empty_graph(range(-1000, 0))
    padded.update(G)
    padded.add_edges_from(list(nx.non_edges(G))[::2], weight=0)
    padded.add_edge(-1, 0, weight=0)
    plain, found = (sc.choose_level(graph, seed=1) for graph in (G, padded))
    assert found.communities[:-1000] == plain.communities
    assert (found.resolution, len(found.community_stability)) == (
        plain.resolution,
        found.n_communities,
    )
    again = sc.potts_communities(padded, initial=found.communities, seed=1)
    assert len(again) == found.n_communities
    best = sc.resolution_scan(padded, replicas=2, seed=1).best(warn=False)
    assert best.n_communities == 1000 + plain.n_communities


def test_isolated_nodes_make_no_level_of_noise():
    G = nx.disjoint_union(nx.gnp_random_graph(100, 0.1, seed=1), nx.empty_graph(2000))
    assert sc.resolution_scan(G, seed=1).levels() == []


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("a", "b"), [(18, 12), (10, 9), (6, 6)])
def test_separate_lattices_are_the_answer_themselves(a, b, seed):
    G = nx.disjoint_union(nx.grid_2d_graph(a, a), nx.grid_2d_graph(b, b))
    assert sc.potts_communities(G, seed=seed) == list(nx.connected_components(G))


def test_separate_networks_keep_their_own_groups():
    club = nx.Graph(nx.karate_club_graph().edges)
    assert len(sc.potts_communities(nx.disjoint_union(club, club), seed=1)) == 4


@pytest.mark.usefixtures("unsure")
def test_pieces_that_repel_stay_whole_though_a_faint_attraction_crosses():
    disc = np.hypot(*np.indices((48, 48)) - 24) < 0.3 * 48
    A = sc.image_graph(np.random.default_rng(11).normal(disc, 0.05), create_using=csr_array)
    assert adjusted_rand_score(disc.ravel(), sc.potts_communities(A, seed=11)) > 0.95


def test_the_narrow_range_of_a_similarity_matrix_is_searched_closely():
    rng, groups = np.random.default_rng(1), np.arange(60) // 20
    M = np.triu(1 + 0.15 * (groups == groups[:, None]) + rng.normal(0, 0.02, (60, 60)), 1)
    assert adjusted_rand_score(groups, sc.potts_communities(M + M.T, seed=1)) == 1


@pytest.mark.usefixtures("unsure")
@pytest.mark.parametrize(("name", "least"), [("sp_school_day_1", 0.85), ("polblogs", 0.79)])
def test_real_networks_give_their_groups(real_data, name, least):
    G = sc.read_graph(real_data / f"networks/{name}.graphml.gz")
    A, groups = nx.to_scipy_sparse_array(G), [group for _, group in G.nodes(data="group")]
    for number in (None, len(set(groups))):
        found = (sc.potts_communities(A, n_communities=number, seed=seed) for seed in range(5))
        assert np.mean([adjusted_rand_score(groups, labels) for labels in found]) > least


@pytest.mark.usefixtures("unsure")
def test_the_pieces_of_a_power_grid_are_not_its_regions(real_data):
    folder = real_data / "geographic"
    G = sc.read_graph(folder / "scigrid_lines.csv", folder / "scigrid_buses.csv")
    found = [sc.potts_communities(G, seed=seed) for seed in range(5)]
    assert np.median([nx.community.modularity(G, communities) for communities in found]) > 0.85
