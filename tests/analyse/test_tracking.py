import copy
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import nx_spatialcomm as sc

A, B, C = (set(range(start, stop)) for start, stop in [(0, 30), (30, 50), (50, 60)])


def alone(nodes):
    return [{node} for node in nodes]


def events_of(tracks):
    return list(tracks.events.itertuples(index=False, name=None))


def planted_history(rng, frames=30):
    """Return partitions as dicts, and each event as its frame, kind and numbers of parts."""
    groups = [list(range(60 * i, 60 * i + rng.integers(30, 60))) for i in range(8)]
    fresh, partitions, events = 1000, [], []
    for frame in range(frames):
        rng.shuffle(groups)
        kind = rng.choice(["birth", "death", "merge", "split"]) if frame % 3 == 1 else None
        parts = int(rng.integers(2, 4))
        if kind == "birth":
            groups.append(list(range(fresh, fresh := fresh + 40)))
            events.append((frame, kind, 0, 1))
        elif kind == "death" and len(groups) > 3:
            groups.pop()
            events.append((frame, kind, 1, 0))
        elif kind == "merge" and len(groups) > 3:
            groups[:parts] = [[node for group in groups[:parts] for node in group]]
            events.append((frame, kind, parts, 1))
        elif kind == "split" and len(groups[0]) >= 15 * parts:
            groups[:1] = [groups[0][part::parts] for part in range(parts)]
            events.append((frame, kind, 1, parts))
        names = rng.permutation(len(groups))
        labels = {node: names[i] for i, group in enumerate(groups) for node in group}
        labels |= {node: 100 + node for node in range(500) if node not in labels}
        labels |= {rng.choice(group): rng.choice(names) for group in groups}  # strays
        partitions.append({node: label for node, label in labels.items() if rng.random() > 0.1})
    return partitions, events


@pytest.mark.parametrize("seed", range(25))
def test_planted_events_with_a_tenth_of_the_nodes_missing(seed):
    partitions, planted = planted_history(np.random.default_rng(seed))
    tracks = sc.track_communities(partitions)
    assert [(f, kind, len(a), len(b)) for f, kind, a, b in events_of(tracks)] == planted
    for given, tracked in zip(partitions, tracks.labels, strict=True):
        pairs = {(given[node], label) for node, label in tracked.items() if label >= 0}
        assert len(pairs) == len(dict(pairs)) == len({label for _, label in pairs})


def test_the_largest_part_keeps_the_id():
    tracks = sc.track_communities([[C, B, A], [A | B, C], [C, A | B], [B, C, A], [A, B, *alone(C)]])
    assert events_of(tracks) == [
        (1, "merge", (0, 1), (0,)),
        (3, "split", (0,), (0, 3)),
        (4, "death", (2,), ()),
    ]
    assert tracks.lifetimes.to_dict() == {0: 5, 1: 1, 2: 4, 3: 2}
    assert tracks.sizes.query("community == 0")["size"].tolist() == [30, 50, 50, 30, 30]
    assert [tracks.labels[4][node] for node in (0, 30, 50)] == [0, 3, -1]


def test_many_equal_parts_make_one_split_and_one_merge():
    parts = [set(range(part, 30, 6)) for part in range(6)]
    tracks = sc.track_communities([[A], [A], parts, parts, [A], [A]])
    six = tuple(range(1, 7))
    assert events_of(tracks) == [(2, "split", (0,), six), (4, "merge", six, (7,))]


@pytest.mark.parametrize(
    "missed",
    [
        [A, C, *alone(B)],
        [A, C],
        [A | B, C],
        [A | B | C],
        [A, C, set(range(30, 42)), set(range(42, 50))],
        [A, C, *(set(range(30 + part, 50, 5)) for part in range(5))],
        [],
    ],
    ids=["dissolved", "absent", "joined", "all joined", "cracked", "shattered", "empty"],
)
def test_a_community_missed_for_a_frame_is_no_event(missed):
    whole = [A, B, C]
    tracks = sc.track_communities([whole, whole, missed, whole, whole])
    assert events_of(tracks) == []
    assert tracks.labels[4] == tracks.labels[0]
    assert tracks.lifetimes[:3].tolist() == [5, 5, 5]
    twice = [whole, missed, missed, whole]
    assert len(sc.track_communities(twice).events)
    assert not len(sc.track_communities(twice, memory=2).events)
    assert len(sc.track_communities([whole, missed, whole], memory=0).events)


def test_a_nucleus_keeps_its_id_as_it_grows_from_lone_nodes():
    frames = [[set(range(size)), *alone(range(size, 300))] for size in (1, 3, 30, 300)]
    assert events_of(sc.track_communities(frames)) == [(1, "birth", (), (0,))]
    assert events_of(sc.track_communities(frames, min_size=10)) == [(2, "birth", (), (0,))]


def test_ids_that_pass_between_strangers_are_not_inherited():
    tracks = sc.track_communities([[A, B], [B, set(range(100, 130)) | {0}]])
    assert [kind for _, kind, *_ in events_of(tracks)] == ["birth", "death"]


def shuffled_frames(kind, count=4):
    """Three rows of discs. Each frame lists them in another order, and lacks another one."""
    rng, positions = np.random.default_rng(0), np.mgrid[:6, :9:3].reshape(2, -1).T
    for frame in range(count):
        ids = rng.permutation(np.delete(np.arange(18), frame % 3))
        particles = sc.Particles(positions[ids], ids=ids + 1)
        yield sc.contact_graph(particles, 0.5, create_using=kind)


@pytest.mark.parametrize("kind", [nx.Graph, igraph.Graph, csr_array])
def test_nodes_are_matched_by_id(kind):
    graphs = list(shuffled_frames(kind))
    partitions = [sc.potts_communities(G, 0.01) for G in graphs]
    for tracks in (
        sc.track_communities(partitions, nodes=graphs if kind is csr_array else None),
        sc.track_communities(iter(graphs), sc.potts_communities, resolution=0.01),
        sc.track_communities(graphs, sc.potts_communities, resolution=0.01, warm_start=True),
    ):
        assert tracks.lifetimes.tolist() == [4, 4, 4]
        rows = set()
        for G, labels in zip(graphs, tracks.labels, strict=True):
            assert isinstance(labels, np.ndarray if kind is csr_array else dict)
            pairs = zip(G.ids, labels, strict=True) if kind is csr_array else labels.items()
            rows |= {(node % 3, label) for node, label in pairs}
            assert sorted(sc.community_table(G, labels)["size"]) == [5, 6, 6]
        assert len(rows) == 3


def test_arrays_take_ids_in_any_form_and_minus_one_is_no_community():
    labels, ids = np.array([[7, 7, 3, 3, -1, -1], [-1, -1, 0, 0, 5, 5]]), np.arange(6)
    particles = [sc.Particles(np.eye(6, 2), ids=order) for order in (ids, ids[::-1])]
    for nodes in (particles, [ids, ids[::-1]], [list("abcdef"), pd.Series(list("fedcba"))]):
        first, second = sc.track_communities(labels, nodes=nodes).labels
        assert first.tolist() == second[::-1].tolist() == [1, 1, 0, 0, -1, -1]


def test_given_ids_override_the_names_in_a_clustering():
    g = igraph.Graph(4, vertex_attrs={"name": list("abcd")})
    clustering = igraph.VertexClustering(g, [0, 0, 1, 1])
    assert list(sc.track_communities([clustering]).labels[0]) == list("abcd")
    assert list(sc.track_communities([clustering], nodes=[list("wxyz")]).labels[0]) == list("wxyz")


def test_any_hashable_is_a_node():
    partition = [{1, "1"}, {(0, 1), frozenset(), (2, 3)}]
    tracks = sc.track_communities([partition, partition[::-1]])
    assert tracks.labels[1] == {1: 1, "1": 1, (0, 1): 0, frozenset(): 0, (2, 3): 0}


@pytest.mark.parametrize(
    ("frames", "options", "cause"),
    [
        ([], {}, "no frames"),
        ([A, B], {}, "not a single partition"),
        (nx.path_graph(3), {}, "not one graph"),
        ([nx.path_graph(3)], {}, "give a method"),
        ([[A], [A, {3, 99}]], {}, "frame 1: node 3 is listed more than once"),
        ([[0, 0, 1], [0, 0]], {}, "nodes="),
        ([[0, 0], [0, np.nan]], {}, "frame 1: .* node 1 has the label nan"),
        ([[0, 0]], {"nodes": [[1, 2, 3]]}, "2 labels for 3 nodes"),
        ([[0, 0]] * 2, {"nodes": [[1, 2]]}, "more partitions"),
        ([[0, 0]], {"nodes": [[1, 2]] * 2}, "more frames"),
        ([[A]], {"resolution": 1}, "resolution= applies only"),
        ([[A]], {"memory": -1}, "memory"),
        ([], {"method": len, "warm_start": True, "executor": ThreadPoolExecutor()}, "no executor"),
    ],
)
def test_bad_input_is_named(frames, options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        sc.track_communities(frames, **options)


def test_executors_give_the_same_tracks():
    distributed = pytest.importorskip("distributed")
    graphs = [nx.gnm_random_graph(40, 80, seed=frame // 2) for frame in range(6)]

    def labels(executor):
        options = {"resolution": 0.2, "seed": np.random.default_rng(1), "executor": executor}
        return sc.track_communities(iter(graphs), sc.potts_communities, **options).labels

    expected = labels(None)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert labels(pool) == expected
    with pytest.raises(RuntimeError, match="shutdown"):
        labels(pool)
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert labels(client) == expected


def test_tracks_are_drawn_copied_and_shown(capsys):
    frames = [[A, B, *alone(C)], [A, B, C], [A | B, C], [A | B, C], [A, B]]
    tracks = sc.track_communities(frames, progress=True)
    assert "frames" in capsys.readouterr().err
    assert repr(tracks) == "<4 tracks through 5 frames, with 4 events>"
    lines = {line.get_label(): line.get_xydata().tolist() for line in tracks.plot().axes[0].lines}
    assert lines["0"] == [[0, 30], [1, 30], [2, 50], [3, 50], [4, 30]]
    assert (lines["birth"], lines["merge"]) == ([[1, 10]], [[2, 50]])
    assert (lines["split"], lines["death"]) == ([[3, 50]], [[3, 10]])
    for twin in (copy.deepcopy(tracks), pickle.loads(pickle.dumps(tracks))):
        assert twin.events.equals(tracks.events)
    assert sc.track_communities([alone(C)]).plot().axes


@pytest.mark.parametrize("warm_start", [False, True])
def test_the_rows_of_a_matrix_are_no_ids(warm_start):
    frames = [nx.to_scipy_sparse_array(nx.path_graph(count)) for count in (5, 4)]
    with pytest.raises(ValueError, match="no ids say which is which"):
        sc.track_communities(frames, sc.potts_communities, resolution=1, warm_start=warm_start)
