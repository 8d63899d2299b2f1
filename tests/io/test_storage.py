"""Results come back whole from `sc.save`, and from the files of earlier versions."""

import json
import pickle
import zipfile
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from oracles import GRAPH_TYPES, as_type
from scipy import sparse

import nx_spatialcomm as sc
from nx_spatialcomm.scan.choice import choose
from nx_spatialcomm.scan.persistence import Similarities

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "result.npz"


@pytest.fixture
def again(path):
    def saved_and_loaded(result):
        sc.save(path, result)
        return sc.load(path)

    return saved_and_loaded


def assert_same_columns(table, expected):
    for name in expected:
        np.testing.assert_array_equal(table[name], expected[name])


@pytest.mark.parametrize("kind", GRAPH_TYPES)
def test_a_scan_answers_as_before(again, kind):
    scan = sc.resolution_scan(as_type(nx.karate_club_graph(), kind), seed=1)
    loaded = again(scan)
    assert repr(loaded) == repr(scan)
    assert_same_columns(loaded, scan)
    expected = scan.at(0.3)
    for level in (loaded.at(0.3), again(expected)):
        assert type(level.communities) is type(expected.communities)
        assert list(level.communities) == list(expected.communities)
        assert np.array_equal(level.community_stability, expected.community_stability)
        for name in ("quality", "modularity"):
            assert getattr(level.communities, name, 0) == getattr(expected.communities, name, 0)


def test_names_come_back_as_given(again):
    names = [1, "1", (0, (1, "a")), frozenset({2}), 2**70, 2.5, np.inf, b"\xff", "é\0", np.int64(7)]
    scan = sc.resolution_scan(nx.path_graph(names), [0.5], replicas=1, seed=1)
    assert again(scan).at(0.5).communities == scan.at(0.5).communities


def test_phase_diagrams_and_tracks(again):
    diagram = sc.phase_diagram(nx.ring_of_cliques(3, 4), [0.5, 1], [0, 9], replicas=2, trials=1)
    assert_same_columns(again(diagram), diagram)
    halves, whole = np.arange(12) // 6, np.zeros(12, int)
    for frames in (
        [halves, whole],
        [dict(zip("abcdefghijkl", f, strict=True)) for f in (halves, whole)],
    ):
        tracks = sc.track_communities(frames)
        loaded = again(tracks)
        assert loaded.events.equals(tracks.events)
        assert loaded.lifetimes.equals(tracks.lifetimes)
        np.testing.assert_equal(loaded.labels, tracks.labels)


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.coo_matrix])
def test_a_matrix_keeps_all_that_it_carries(again, kind):
    packing = sc.generators.jammed_packing(30, [0.5, 0.7] * 15, seed=1, create_using=kind)
    for A in (packing, sc.space_time_graph([packing] * 2, create_using=kind)):
        loaded = again(A).copy()
        assert isinstance(loaded, kind)
        assert (loaded != A).nnz == 0
        assert loaded.box == A.box
        assert np.array_equal(loaded.pos, A.pos)
    assert loaded.ids.tolist() == A.ids.tolist()
    assert (again(packing).force != packing.force).nnz == 0
    with pytest.raises(ValueError, match="'missing_weight' no longer holds"):
        sc.potts_communities(again(abs(A)), 1)


def test_a_file_holds_json_and_plain_arrays(path):
    sc.save(path, [np.array([(1, 2), None], object), np.arange(3), np.nan])
    with np.load(path, allow_pickle=False) as archive:
        assert list(archive) == ["contents.json", "0"]
        assert archive["0"].tolist() == [0, 1, 2]
        assert json.loads(archive["contents.json"], parse_constant=pytest.fail)["version"] == 2


def test_a_failed_save_leaves_the_old_file(path):
    sc.save(path, [1])
    with pytest.raises(TypeError, match=r"cannot save a builtins\.object"):
        sc.save(path, [np.arange(3), object()])
    assert sc.load(path) == [1]
    assert list(path.parent.iterdir()) == [path]


def test_damage_is_an_error_that_names_the_file(path):
    values = np.arange(20)
    sc.save(path, values)
    whole = path.read_bytes()
    for place in range(0, len(whole), 3):
        for data in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :],
        ):
            path.write_bytes(data)
            try:
                outcome = sc.load(path).tolist() == values.tolist()  # a date, say, does not matter
            except ValueError as error:
                outcome = path.name in str(error)
            assert outcome


def test_newer_and_foreign_files_are_named(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("contents.json", '{"format": "nx-spatialcomm", "version": 3}')
    with pytest.raises(ValueError, match=r"version 3 .* upgrade"):
        sc.load(path)
    np.savez(path, values=[1])
    with pytest.raises(ValueError, match="not a saved result"):
        sc.load(path)
    with pytest.raises(ValueError, match="allow_pickle=True"):
        sc.load(STORED / "results-0.1.pickle")


@pytest.mark.parametrize("name", ["results-0.1.pickle", "format-1.npz"])
def test_the_files_of_each_version_open_whole(name, again):
    old = sc.load(STORED / name, allow_pickle=name.endswith("pickle"))
    for stored in (old, again(old)):
        for kind, scan in stored["scans"].items():
            assert_same_columns(scan, stored["columns"][kind])
            level = stored["levels"][kind]
            assert list(scan.at(level.resolution).communities) == list(level.communities)
            assert f"<{level.n_communities} communit" in repr(level)
            assert "4 resolutions" in repr(scan)
        assert isinstance(stored["scans"]["igraph"].best().communities, igraph.VertexClustering)
        assert {"n0", "n1", "n2", "n3"} in stored["scans"]["networkx"].best().communities
        assert stored["diagram"]["phase"].shape == (2, 1)
        assert stored["matrix"].force.shape == (len(stored["matrix"].pos),) * 2
        assert stored["particles"].box == sc.Box([2, 3])
        assert stored["particles"].ids.tolist() == [4, 9]
        assert stored["comparison"].vi == 2
    assert name.endswith("pickle") or old["tracks"].events["kind"].tolist()[-1] == "merge"


def test_a_pickle_of_this_version_opens_too(path):
    scan = sc.resolution_scan(nx.ring_of_cliques(3, 4), seed=1)
    path.write_bytes(pickle.dumps((scan, scan.best())))
    assert repr(sc.load(path, allow_pickle=True)) == repr((scan, scan.best()))


def test_pickles_that_users_stored(real_data, again):
    found = {
        file.stem: again(sc.load(file, allow_pickle=True))
        for file in (real_data / "stored-0.1").glob("*.pickle")
    }
    assert len(found["scan_networkx"].resolutions) == 35
    assert found["scan_networkx"].best(warn=False).n_communities == 3
    assert [level.n_communities for level in found["scan_networkx"].levels()] == [2, 3, 4]
    assert found["scan_sparse"].plot().axes
    assert len(found["matrix"].copy().pos) == found["matrix"].shape[0]


def test_a_file_is_compressed(path):
    A = sparse.csr_array(np.ones((100, 100)))
    sc.save(path, A)
    assert path.stat().st_size < A.data.nbytes / 4


@pytest.mark.parametrize("name", ["choices-0.2.npz", "choices-0.2.pickle"])
def test_a_scan_keeps_the_best_partition_that_its_release_gave_it(name, again):
    old = sc.load(STORED / name, allow_pickle=True)
    for scan, best, levels in old + again(old):
        assert scan.best(warn=False).resolution == best
        assert [level.resolution for level in scan.levels()] == levels
    # Today's rule would not do.
    assert any(
        choose(s._points, Similarities(), None).point != s._choices["replicas"].point
        for s, *_ in old
    )


def test_the_results_that_users_saved(real_data, again):
    found = {file.stem: again(sc.load(file)) for file in (real_data / "stored-0.2").glob("*.npz")}
    assert len(found) == 10
    best = [found[name].best(warn=False) for name in ("scan", "scan_igraph", "scan_matrix")]
    assert [level.n_communities for level in best] == [6, 2, 5]
    assert [level.resolution for level in best] == pytest.approx(
        [0.737337, 0.466448, 0.0555022], 1e-5
    )


def test_a_chosen_level_keeps_its_reason(again):
    level = sc.choose_level(nx.karate_club_graph(), seed=1)
    loaded = again(level)
    assert (loaded.communities, loaded.model) == (level.communities, "modularity")
    assert loaded.reason == level.reason != ""


def test_tables_come_back_with_their_types(again):
    table = pd.DataFrame(
        {
            "size": np.array([3, 4], np.int32),
            "area": [0.5, np.nan],
            "lattice": ["cF", None],
            "kind": pd.Categorical(["b", "a"], ["b", "a"], ordered=True),
            "sigma": pd.array([3, None], "Int64"),
            "name": pd.array(["=1", None], "string"),
            "before": [(0, 1), (2,)],
            "time": pd.to_datetime(["2020-01-01", None]),
            7: [True, False],
        }
    ).rename_axis("grain")
    for expected in (table, table.set_index(["size", "kind"]), table[:0], table[[]]):
        pd.testing.assert_frame_equal(again(expected), expected)
    pd.testing.assert_series_equal(again(table["sigma"]), table["sigma"])
