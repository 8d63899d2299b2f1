import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ase.io
import igraph
import meshio
import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import nx_spatialcomm as sc
from nx_spatialcomm.io.scenes import read_scenes
from nx_spatialcomm.io.vtk import vtk_files
from nx_spatialcomm.io.writers import appending, write_csv, xyz_text

BOXES = {
    "open": (3, None),
    "flat": (2, sc.Box([[4, 0], [1 / 3, 4]], [True, False], [-1 / 7, 2])),
    "tilted": (3, sc.Box([[4, 0, 0], [1, 4, 0], [0.1, 0.2, 4]], origin=[-2, 1 / 3, 5])),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize(
    ("kind", "types", "ids"),
    [
        (csr_array, ["Cu", "Zr", "Cu"], [5, 1, 1000000]),
        (nx.Graph, ["A", "B", "A"], ["a", "=b", "é"]),
        (igraph.Graph, [2, 1, 2], [5, 1, 7]),
        (None, None, [0, 1, 2]),
    ],
)
def test_xyz_reads_back_whole(box, kind, types, ids):
    size, box = BOXES[box]
    rng = np.random.default_rng(0)
    positions = rng.random((3, size)) * [[1e-10], [1], [3]]
    given = sc.Particles(positions, rng.random(3), np.array(ids), types and np.array(types), box)
    sc.write_xyz(
        "out.xyz", sc.contact_graph(given, create_using=kind) if kind else given, [40, -1, 40]
    )
    back = sc.read_particles("out.xyz")
    order = [back.ids.tolist().index(name) for name in ids]
    assert np.array_equal(back.positions[order], positions)
    assert np.array_equal(back.radii[order], given.radii)
    assert back.box == box
    assert back.types is None if types is None else back.types[order].tolist() == types
    assert back.columns["community"][order].tolist() == [40, -1, 40]


def sliding(kind):
    """A pair and a lone disc, which drift through the side of a box that grows."""
    for frame in range(3):
        positions = (np.array([[3.0, 1], [3.75, 1], [1, 3]]) + np.array([frame / 2, 0])) % 4
        particles = sc.Particles(positions, ids=np.array([4, 9, 2]), box=sc.Box([4, 4 + frame]))
        yield sc.contact_graph(particles, 0.5, create_using=kind)


@pytest.mark.parametrize("kind", [nx.Graph, igraph.Graph, csr_array])
def test_ase_and_meshio_open_a_trajectory(kind):
    tracks = sc.track_communities(sliding(kind), sc.potts_communities, resolution=0.5)
    sc.write_xyz("out.xyz", sliding(kind), tracks)
    sc.write_vtk("out.vtu", sliding(kind), tracks)
    frames = ase.io.read("out.xyz", ":")
    assert [atoms.cell[1, 1] for atoms in frames] == [4, 5, 6]
    for frame, atoms in enumerate(frames):
        mesh = meshio.read(f"out_000{frame}.vtu")
        assert np.array_equal(mesh.points, atoms.positions)
        for columns in (atoms.arrays, mesh.point_data):
            assert columns["community"].tolist() == [0, 0, -1]
            assert (columns["id"].tolist(), columns["radius"].tolist()) == ([4, 9, 2], [0.5] * 3)
        assert mesh.cell_data["periodic"][0].tolist() == [frame == 1]


@pytest.mark.parametrize("name", ["out.vtu", "out.vtk"])
def test_vtk_has_the_contacts_and_their_forces(name):
    G = nx.Graph([("a", "b", {"force": 5}), ("b", "c", {"force": 0.25})])
    sc.write_vtk(name, G, sc.force_chains(G), pos=np.eye(3, 2), radius=0.7)
    mesh = meshio.read(name)
    assert mesh.cells_dict["line"].tolist() == [[0, 1], [1, 2]]
    assert mesh.cell_data["force"][0].tolist() == [5, 0.25]
    assert mesh.cell_data["chain"][0].tolist() == [0, -1]
    assert mesh.point_data["radius"].tolist() == [0.7] * 3
    sc.write_vtk(name, np.eye(3, 2), [0, 0, 1])
    assert meshio.read(name).cells_dict["vertex"].ravel().tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", ["out.vtu", "out.vtk"])
def test_vtk_itself_reads_the_file(name):
    module, kind = ("XML", "XML") if name == "out.vtu" else ("Legacy", "")
    module = pytest.importorskip(f"vtkmodules.vtkIO{module}")
    reader = getattr(module, f"vtk{kind}UnstructuredGridReader")()
    from vtkmodules.util.numpy_support import vtk_to_numpy

    G = nx.Graph([("a", "b", {"force": 5}), ("b", "c", {"force": 0.25})])
    positions = np.random.default_rng(0).random((3, 3))
    sc.write_vtk(name, G, np.int32([7, 7, 2]), pos=positions)
    reader.SetFileName(name)
    reader.Update()
    grid = reader.GetOutput()
    assert np.array_equal(vtk_to_numpy(grid.GetPoints().GetData()), positions)
    assert [grid.GetCell(i).GetClassName() for i in range(grid.GetNumberOfCells())] == [
        "vtkLine"
    ] * 2
    assert vtk_to_numpy(grid.GetCells().GetConnectivityArray()).tolist() == [0, 1, 1, 2]
    assert vtk_to_numpy(grid.GetPointData().GetArray("community")).tolist() == [7, 7, 2]
    assert vtk_to_numpy(grid.GetCellData().GetArray("force")).tolist() == [5, 0.25]


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without a signal")
def test_a_terminated_process_leaves_no_draft():
    script = (
        "import os, signal\n"
        "from nx_spatialcomm.io.writers import appending\n"
        "with appending('a.csv'), appending('b.csv'):\n"
        "    if child := os.fork():\n"
        "        os.waitpid(child, 0)\n"
        "        print(len(os.listdir()), flush=True)\n"
        "    signal.raise_signal(signal.SIGTERM)\n"
    )
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, os.listdir()) == (-signal.SIGTERM, "2\n", [])


def test_writing_leaves_the_handlers_of_signals_as_they_were():
    before = signal.getsignal(signal.SIGTERM)
    write_csv("a.csv", {"id": [1]})
    with ThreadPoolExecutor() as pool:
        pool.submit(write_csv, "b.csv", {"id": [1]}).result()
    assert (signal.getsignal(signal.SIGTERM), len(os.listdir())) == (before, 2)


def test_more_columns_reach_the_files():
    (scene,) = read_scenes(np.eye(2), [0, 1], pos=None, radius=None, box=None)
    scene = scene._replace(columns={"structure": np.int8([3, 4])})
    Path("out.xyz").write_text("".join(xyz_text(scene)))
    with vtk_files("out.vtk", series=False) as add:
        add(scene)
    for name in ("out.xyz", "out.vtk"):
        assert sc.read_particles(name).columns["structure"].tolist() == [3, 4]


def test_geometry_keywords_reach_the_file():
    G, geometry = nx.path_graph(2), {"pos": [[0.5, 1], [8.5, 1]], "radius": 0.25, "box": [9, 9]}
    sc.write_xyz("out.xyz", G, [0, 0], **geometry)
    sc.write_vtk("out.vtu", G, [0, 0], **geometry)
    atoms = ase.io.read("out.xyz")
    assert (atoms.positions[1, 0], atoms.arrays["radius"][0], atoms.cell[0, 0]) == (8.5, 0.25, 9)
    assert meshio.read("out.vtu").cell_data["periodic"][0].tolist() == [1]


@pytest.mark.parametrize(("write", "name"), [("write_xyz", "out.xyz"), ("write_vtk", "out.vtu")])
def test_a_trajectory_is_written_whole_or_not_at_all(write, name):
    graphs = list(sliding(nx.Graph))
    tracks = sc.track_communities(graphs, sc.potts_communities, resolution=0.5)
    for wrong, cause in [(graphs[:2], "fewer"), (graphs * 2, "more"), (graphs[0], "each frame")]:
        with pytest.raises((TypeError, ValueError), match=cause):
            getattr(sc, write)(name, wrong, tracks)
    assert not os.listdir()


def test_a_series_is_not_mixed_with_a_longer_one():
    Path("out_0001.vtu").touch()
    with pytest.raises(ValueError, match=r"out_0001\.vtu"):
        sc.write_vtk("out.vtu", [np.eye(2)], sc.track_communities([[0, 0]]))


def test_a_failed_write_names_its_file(monkeypatch):
    def full_disk():
        raise OSError(errno.ENOSPC, "No space left on device")
        yield

    with (
        pytest.raises(OSError, match=r"space.*'a\.csv'"),
        appending("a.csv") as add,
        appending("b.csv"),
    ):
        add(full_disk())
    assert not os.listdir()

    def forbidden(path, *_):
        raise PermissionError(errno.EACCES, "Permission denied", path)

    monkeypatch.setattr(os, "mkdir", forbidden)
    with pytest.raises(PermissionError, match=r": 'a\.csv'"):
        write_csv("a.csv", {"id": [1]})
