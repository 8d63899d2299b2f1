"""What every detect, score and scan function must make of unusual and faulty input."""

import copy
import pickle
import random

import igraph
import networkx as nx
import numpy as np
import pytest
from oracles import GRAPH_TYPES, as_type, labels_of
from scipy import sparse

import nx_spatialcomm as sc
from nx_spatialcomm.convert import wrap

HALVES = [{0, 1, 2, 3}, {4, 5, 6, 7}]
WEIGHTED_CALLS = {
    "potts": lambda G, **options: sc.potts_communities(G, 0.5, seed=1, **options),
    "default": lambda G, **options: sc.potts_communities(G, seed=1, **options),
    "energy": lambda G, **options: sc.potts_energy(G, HALVES, 0.5, **options),
    "chains": lambda G, weight="weight": sc.force_chains(G, weight=weight),
    "overlaps": lambda G, **options: sc.overlapping_communities(G, HALVES, 0.5, **options),
    "confidence": lambda G, **options: sc.node_confidence(G, 0.5, **options),
    "phases": lambda G, **options: sc.phase_diagram(G, [0.5], [0], **options),
    "space-time": lambda G, **options: sc.space_time_graph([G, G], **options),
}
PARTITION_CALLS = {
    "energy": lambda G, partition: sc.potts_energy(G, partition, 1),
    "modularity": sc.geometric_modularity,
    "overlaps": lambda G, partition: sc.overlapping_communities(G, partition, 1),
    "initial": lambda G, partition: sc.potts_communities(G, 1, initial=partition, fixed=[0]),
    "table": sc.community_table,
    "drawing": sc.draw_communities,
    "comparison": lambda G, partition: sc.compare_partitions(HALVES, partition),
}
PLACED_CALLS = {
    "modularity": lambda G: sc.geometric_modularity(G, HALVES),
    "grains": sc.geometric_communities,
    "default": sc.potts_communities,
    "drawing": lambda G: sc.draw_communities(G, HALVES),
}


def each(calls):
    return pytest.mark.parametrize("call", calls.values(), ids=calls)


def barbell():
    G = nx.barbell_graph(4, 0)
    nx.set_edge_attributes(G, 1, "weight")
    nx.set_node_attributes(G, {v: {"pos": (v // 2, v % 2), "radius": 0.5} for v in G})
    return G


@each(WEIGHTED_CALLS)
@pytest.mark.parametrize("kind", ["networkx", "igraph"])
@pytest.mark.parametrize("value", [float("nan"), float("inf"), None, "abc"])
def test_a_bad_weight_is_named(call, kind, value):
    G = barbell()
    G[3][4]["weight"] = value
    with pytest.raises(ValueError, match=rf"edge \(3, 4\) is '?{value}"):
        call(as_type(G, kind))


@each(WEIGHTED_CALLS)
def test_an_unknown_weight_name_lists_those_present(call):
    for kind in ("networkx", "igraph"):
        with pytest.raises(ValueError, match=r"'wieght'.*'weight'"):
            call(as_type(barbell(), kind), weight="wieght")


@each(PARTITION_CALLS)
@pytest.mark.parametrize(
    ("second", "culprit"), [({4, 5, 6}, 7), ({3, 4, 5, 6, 7}, 3), ({4, 5, 6, 7, 99}, 99)]
)
def test_a_partition_that_is_not_one_is_named(call, second, culprit):
    with pytest.raises(ValueError, match=f"node {culprit} "):
        call(barbell(), [{0, 1, 2, 3}, second])


@each(PLACED_CALLS)
@pytest.mark.parametrize(
    "fault", [{"pos": None}, {"pos": (1, 2, 3)}, {"pos": (np.nan, 0)}, {"radius": -1}]
)
def test_bad_geometry_names_the_first_such_node(call, fault):
    G = barbell()
    nx.set_node_attributes(G, {5: fault, 6: fault})
    with pytest.raises(ValueError, match="node 5 "):
        call(G)


@pytest.mark.parametrize(
    "options",
    [
        {"resolution": -1},
        {"resolution": np.nan},
        {"resolution": "1"},
        {"effort": 0},
        {"effort": 1.5},
        {"trials": True},
        {"workers": 0},
        {"temperature": -1},
        {"missing_weight": -1},
        {"seed": "abc"},
        {"resolutoin": 1},
    ],
)
def test_a_bad_argument_is_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        sc.potts_communities(barbell(), **{"resolution": 1} | options)


def test_weights_too_large_to_add_up_are_refused():
    G = barbell()
    nx.set_edge_attributes(G, 1e308, "weight")
    with pytest.raises(ValueError, match=r"edge \(0, 1\)"):
        sc.potts_communities(G, 1)


def test_each_graph_type_answers_in_its_own_convention():
    G = nx.disjoint_union(nx.complete_graph(3), nx.complete_graph(4))
    assert sc.potts_communities(G, 1) == [{3, 4, 5, 6}, {0, 1, 2}]
    assert sc.potts_communities(as_type(G, "scipy"), 1).tolist() == [1, 1, 1, 0, 0, 0, 0]
    g = as_type(G, "igraph")
    clustering = sc.potts_communities(g, 1)
    assert isinstance(clustering, igraph.VertexClustering)
    assert clustering.membership == [1, 1, 1, 0, 0, 0, 0]
    assert clustering.quality == -9
    assert clustering.modularity == pytest.approx(g.modularity(clustering.membership))


def test_the_three_graph_types_agree():
    G = nx.karate_club_graph()
    for resolution in (None, 0.4):
        first, *others = (
            labels_of(sc.potts_communities(as_type(G, kind), resolution, seed=3), G)
            for kind in GRAPH_TYPES
        )
        assert all(np.array_equal(first, other) for other in others)


def test_numeric_text_is_read_as_numbers():
    G = barbell()
    nx.set_edge_attributes(G, "2.5", "weight")
    assert sc.potts_energy(G, HALVES, 1) == sc.potts_energy(as_type(G, "igraph"), HALVES, 1) == -30


@pytest.mark.parametrize("kind", GRAPH_TYPES)
def test_loops_doubled_edges_and_directions(kind):
    looped, doubled = barbell(), nx.MultiGraph(barbell())
    looped.add_weighted_edges_from((v, v, 1000) for v in range(8))
    doubled.add_edge(0, 1, weight=1)
    one_way = nx.DiGraph(barbell().edges)
    assert sc.potts_energy(as_type(looped, kind), HALVES, 0.5) == -12
    assert sc.potts_energy(as_type(doubled, kind), HALVES, 0.5) == -13
    assert sc.potts_energy(as_type(one_way, kind), HALVES, 0.5) == -3
    found = sc.potts_communities(as_type(looped, kind), 0.5)
    assert labels_of(found, looped).tolist() == [0] * 4 + [1] * 4


@pytest.mark.parametrize("n", [0, 1, 5])
def test_graphs_without_edges(n):
    positions = np.arange(2.0 * n).reshape(n, 2)
    for G in (nx.empty_graph(n), igraph.Graph(n), sparse.csr_array((n, n))):
        for found in (
            sc.potts_communities(G),
            sc.potts_communities(G, 1, temperature=0.001, trials=2, missing_weight=1),
            sc.geometric_communities(G, pos=positions, min_size=2),
            sc.force_chains(G),
        ):
            assert labels_of(found, range(n)).tolist() == list(range(n))
            assert sc.potts_energy(G, found, 1) == 0
            assert sc.geometric_modularity(G, found, pos=positions) == 0
            assert sc.overlapping_communities(G, found, 1) == [{v} for v in range(n)]
            assert len(sc.community_table(G, found)) == len(sc.node_confidence(G, 1)) == n
            assert sc.compare_partitions(found, found).nmi == 1
        assert "no stable level" in repr(sc.resolution_scan(G))


def test_names_come_back_as_given():
    names = ["first", 1, "1", (0, 1), frozenset(), 1_000_000, 2.5, -3, b"x", "last"]
    G = nx.empty_graph(names)
    G.add_edges_from((names[u + 1], names[v + 1]) for u, v in barbell().edges)
    expected = [set(names[1:5]), set(names[5:9]), {"first"}, {"last"}]
    assert sc.potts_communities(G, 0.5) == sc.potts_communities(G) == expected
    assert sc.potts_communities(G.subgraph(names[1:5]), 0.5) == expected[:1]


def test_edits_in_place_are_seen():
    G = barbell()
    before = sc.geometric_modularity(G, HALVES), sc.potts_communities(G, 0.5)
    G[3][4]["weight"], G.nodes[0]["pos"] = 100, (2.5, 0.5)
    assert sc.geometric_modularity(G, HALVES) != before[0]
    assert sc.potts_communities(G, 0.5) != before[1]


def sparse_forms():
    A = nx.to_scipy_sparse_array(barbell(), dtype=float)
    rows, columns = A.nonzero()
    yield from (A.asformat(name) for name in ("csc", "coo", "lil", "dok", "bsr"))
    yield from (sparse.csr_matrix(A), A.astype(bool), A.astype(np.float32), A.astype(np.uint8))
    backwards = np.lexsort((-columns, rows))
    yield sparse.csr_array((A.data, columns[backwards], A.indptr))
    yield sparse.csr_array((np.full(2 * A.nnz, 0.5), np.repeat(columns, 2), 2 * A.indptr))
    yield sparse.csr_array((A.data, A.indices.astype(np.int64), A.indptr.astype(np.int64)))
    for array in (A.data, A.indices, A.indptr):
        array.flags.writeable = False
    yield A


def test_every_sparse_form_is_the_graph_that_it_denotes():
    for A in sparse_forms():
        stored = pickle.dumps(A)
        assert sc.potts_energy(A, sc.potts_communities(A, 0.5), 0.5) == -12
        assert pickle.dumps(A) == stored


def test_a_dense_array_is_the_graph_that_it_denotes():
    A = nx.to_numpy_array(barbell())
    undefined_loops = A + np.diag([np.nan, np.inf] * 4)
    for form in (A, A > 0, A.astype(np.float16), np.ma.masked_equal(A + 7 * (A == 0), 7)):
        assert sc.potts_energy(form, sc.potts_communities(form, 0.5), 0.5) == -12
    assert sc.potts_energy(undefined_loops, HALVES, 0.5) == -12
    assert np.isnan(undefined_loops[0, 0])
    assert sc.potts_energy(np.triu(A), HALVES, 0.5) == -3
    assert sc.resolution_scan(np.stack([A, A]), [0.5])["energy"].tolist() == [-12]
    assert not wrap(np.corrcoef(np.random.default_rng(0).random((30, 9)))).edges().directed
    with pytest.raises(ValueError, match="neighbour_graph"):
        sc.potts_communities(A[:, :2])
    A[3, 4] = np.nan
    with pytest.raises(ValueError, match=r"edge \(3, 4\) is nan"):
        sc.potts_communities(A, 1)


def test_a_matrix_has_no_weights_by_another_name():
    with pytest.raises(ValueError, match="'length'"):
        sc.potts_communities(nx.to_scipy_sparse_array(barbell()), 1, weight="length")


def test_a_corrupt_matrix_is_refused():
    A = nx.to_scipy_sparse_array(barbell())
    A.indices[3] = 1000
    with pytest.raises(ValueError, match="corrupt"):
        sc.potts_communities(A, 1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: 0,
        lambda: 2**63,
        lambda: np.int64(-5),
        lambda: np.random.default_rng(1),
        lambda: np.random.RandomState(1),
        lambda: random.Random(1),
    ],
)
def test_every_kind_of_seed_fixes_the_result(make):
    def global_state():
        return random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002

    before, G = global_state(), nx.cycle_graph(90)
    assert sc.potts_communities(G, 0.1, seed=make()) == sc.potts_communities(G, 0.1, seed=make())
    first, second = (sc.generators.planted_partition(2, 9, seed=make()).edges for _ in range(2))
    assert first == second
    sc.potts_communities(G, 0.1)
    assert global_state() == before


@pytest.mark.parametrize("kind", GRAPH_TYPES)
def test_results_can_be_pickled_and_copied(kind):
    G = as_type(nx.karate_club_graph(), kind)
    scan = sc.resolution_scan(G, seed=1)
    for duplicate in (copy.deepcopy, lambda result: pickle.loads(pickle.dumps(result))):
        assert repr(duplicate(scan)) == repr(scan)
        twin = duplicate(scan.best()).communities
        assert sc.compare_partitions(twin, scan.best().communities).vi == 0
        assert getattr(twin, "quality", 0) == getattr(scan.best().communities, "quality", 0)
        diagram = sc.phase_diagram(G, [1], [0, 1], replicas=2, trials=1)
        assert repr(duplicate(diagram)) == repr(diagram)
        particles = duplicate(sc.Particles(np.zeros((1, 2)), box=sc.Box([1, 2])))
        assert particles.box == sc.Box([1, 2])


@pytest.mark.parametrize("ids", [[7, 2, 7], [7, 10**9, 7], np.array([7, "a", 7], object)])
def test_a_repeated_id_is_named(ids):
    with pytest.raises(ValueError, match="id 7 appears more than once"):
        sc.contact_graph(sc.Particles(np.eye(3), ids=ids), 0.5)


def test_igraph_weights_may_be_a_list():
    g = igraph.Graph([(0, 1), (1, 2)])
    assert sc.potts_energy(g, [0, 0, 1], 1, weight=[5, 2]) == -5
    with pytest.raises(ValueError, match="hold 2 numbers"):
        sc.potts_energy(g, [0, 0, 1], 1, weight=[5, 2, 1])


def test_one_stored_weight_is_enough():
    arc = nx.DiGraph([(0, 1, {"weight": 4})])
    A = sparse.csr_array([[0, 4], [0, 0]])
    assert sc.potts_energy(A, [0, 0], 1) == sc.potts_energy(arc, [0, 0], 1) < -1


def test_a_square_array_wider_than_positions_is_a_graph():
    assert sc.community_table(1 - np.eye(4), [0] * 4)["mean_coordination"][0] == 3


def test_a_message_says_whether_a_number_or_a_row_is_wanted():
    G = nx.Graph([(0, 1, {"weight": np.nan})])
    with pytest.raises(ValueError, match="must be a finite number"):
        sc.potts_energy(G, [0, 0], 1)
    with pytest.raises(ValueError, match="must be a row of finite numbers"):
        sc.contact_graph([[0, 0], [np.nan, 0]], 0.5)


def test_a_position_with_a_fault_is_not_passed_over():
    G = nx.path_graph(3)
    nx.set_node_attributes(G, "0.5 oops", "pos")
    with pytest.raises(ValueError, match="node 0"):
        sc.community_table(G, [0, 0, 0])


def test_an_infinite_diagonal_is_no_hostile_loop():
    A = nx.to_numpy_array(nx.barbell_graph(4, 0))
    assert wrap(A + np.diag([np.inf] * 8)).graph("weight").loops is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph, igraph.Graph.from_networkx])
def test_a_lone_numeric_edge_attribute_is_named(kind):
    def graph(**data):
        G = nx.empty_graph(5)
        G.add_edges_from([(1, 2), (2, 3), (3, 4)], **data)
        return kind(G)

    with pytest.warns(UserWarning, match="give weight='flow'") as caught:
        energy = sc.potts_energy(graph(flow=3, road="A1", open=True), [0] * 5, 1)
    assert caught[0].filename == __file__
    assert energy == sc.potts_energy(graph(flow=3), [0] * 5, 1, weight=None)
    for data in ({"flow": 3, "weight": 1}, {"flow": 3, "lanes": 2}, {"force": 2.0}, {"id": 7}):
        assert sc.potts_energy(graph(**data), [0] * 5, 1) == energy
