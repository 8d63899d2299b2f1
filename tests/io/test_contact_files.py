"""Lists of contacts, and the command line's options for its input."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sample_files import dump
from scipy.sparse import csr_array, triu

import nx_spatialcomm as sc
from nx_spatialcomm.cli import main
from nx_spatialcomm.cli.arguments import parser
from nx_spatialcomm.cli.inputs import read_samples
from nx_spatialcomm.io.readers.simulators import contacts, dumps

DISCS = "id,x,y,r\n1,0,0,0.5\n2,1,0,0.5\n3,2,0,0.5\n4,3,0,0.5\n"


def atoms(*steps):
    rows = "1 0 0 .5\n2 1 0 .5\n3 2 0 .5\n4 4 0 .5\n"
    return "".join(dump("id x y radius", rows, step=step) for step in steps)


def pairs(*steps):
    """The force of each list's one contact says which list it is."""
    frames = enumerate(steps, 1)
    return "".join(dump("id1 id2 force", f"1 2 {i}\n", kind="ENTRIES", step=s) for i, s in frames)


def test_a_contact_list_is_joined_by_id(saved):
    particles = sc.read_particles(saved(dump(), "sample.dump"))
    rows = "11 5 1 0 -3 0.5 0\n12 1000000 1 -9 0.7 0.6 -0.2\n"
    path = saved(dump("index c[1] c[2] c[3] c[4] c[5] c[6]", rows, kind="ENTRIES"), "contacts")
    named = sc.read_contacts(path, particles, columns="id1=c[1],id2=c[2],force=3")
    assert list(named.edges(data="force")) == [(1, 5, 0), (1, 1_000_000, 9)]
    with pytest.raises(ValueError, match="line 10: no particle has the id 6"):
        sc.read_contacts(saved(dump("id1 id2", "1 6\n", kind="ENTRIES"), "sample.dump"), particles)


@pytest.fixture(scope="module")
def packing():
    """Particles, and the columns that a simulator could write of their contacts."""
    A = sc.generators.jammed_packing(60, seed=1, create_using=csr_array)
    particles = sc.Particles(A.pos, A.radius, np.arange(1, 61), box=sc.Box(A.box))
    listed = triu(A.force).tocoo()
    branches = particles.box.minimum_image(A.pos[listed.row] - A.pos[listed.col])
    distances = np.linalg.norm(branches, axis=1)
    forces = branches * (listed.data / distances)[:, None]
    columns = {
        "index": np.arange(listed.nnz) + 1,
        "ids": np.column_stack([listed.row, listed.col]) + 1,
        "dist": distances,
        "branch": branches,
        "force": listed.data,
        "vector": forces,
        "friction": 0.3 * forces[:, ::-1] * [-1, 1],
        "zero": 0 * distances,
    }
    return particles, columns


@pytest.mark.parametrize(
    "layout",
    [
        "index ids dist vector",
        "ids branch vector zero",
        "index ids dist force",
        "dist force ids",
        "ids dist force vector friction",
        "ids vector zero friction zero",
    ],
)
def test_the_columns_of_a_dump_are_recognised(saved, packing, layout):
    particles, columns = packing
    table = np.column_stack([columns[name] for name in layout.split()])
    names = " ".join(f"c[{i}]" for i in range(table.shape[1]))
    names = names.replace("c[0]", "index") if layout.startswith("index") else names
    rows = "".join(" ".join(map(str, row)) + "\n" for row in table)
    G = sc.read_contacts(saved(dump(names, rows, kind="ENTRIES"), "sample.dump"), particles)
    found = pd.DataFrame([G.edges[pair] for pair in columns["ids"].tolist()])
    assert found.force.to_numpy() == pytest.approx(columns["force"])
    assert "tensile" not in found
    if "vector" in layout:
        whole = columns["vector"] + ("friction" in layout) * columns["friction"]
        assert found[["fx", "fy"]].to_numpy() == pytest.approx(whole)


def chain_of_pairs(saved, layout, radius=None):
    """Atoms in a row, and the columns that `compute pair/local` gives of their springs."""
    overlaps = np.array([0.01, 0.04, 0.02, 0.03, 0.05])
    positions = np.column_stack([np.cumsum([0, *(1 - overlaps)]), np.zeros(6)])
    particles = sc.Particles(positions, radius and np.full(6, radius), np.arange(1, 7))
    columns = {"dist": 1 - overlaps, "eng": 500 * overlaps**2, "force": 1000 * overlaps}
    table = np.column_stack([range(1, 6), range(2, 7), *map(columns.get, layout.split())])
    names = " ".join(f"c[{i}]" for i in range(table.shape[1]))
    rows = "".join(" ".join(f"{value:g}" for value in row) + "\n" for row in table)
    return saved(dump(names, rows, kind="ENTRIES"), "pairs"), particles


@pytest.mark.parametrize(
    ("layout", "radius"),
    [("dist eng force", None), ("force eng", None), ("dist eng force", 0.5), ("dist force", 0.5)],
)
def test_a_force_is_the_slope_of_the_energy_or_follows_the_overlap(saved, layout, radius):
    G = sc.read_contacts(*chain_of_pairs(saved, layout, radius))
    assert [force for *_, force in G.edges(data="force")] == [10, 40, 20, 30, 50]


@pytest.mark.parametrize(
    ("layout", "radius"),
    [("dist eng", 0.5), ("dist eng", None), ("dist force", None), ("force", 0.5)],
)
def test_a_force_that_is_not_proven_is_asked_for(saved, layout, radius):
    given = chain_of_pairs(saved, layout, radius)
    with pytest.raises(ValueError, match=r"energies.*--contact-columns id1=0,id2=1,force=\d"):
        sc.read_contacts(*given)
    G = sc.read_contacts(*given, columns="force=none")
    assert [data for *_, data in G.edges(data=True)] == [{}] * 5


def test_a_column_that_may_be_the_force_is_named(saved):
    with pytest.warns(UserWarning, match="force=load"):
        sc.read_contacts(saved("i,j,load\n1,2,5\n", "a.csv"), sc.read_particles(saved(DISCS)))


@pytest.mark.parametrize("start", [0, 1])
def test_particles_without_ids_are_counted(saved, start):
    particles = sc.read_particles(saved("X,Y,r\n0,0,.5\n5,0,.5\n1,0,.5\n6,0,.5\n20,0,.5\n"))
    rows = [("SS", 0, 2, -50), ("SS", 1, 3, -40), ("SA", 2, 1, 60)]
    text = "".join(f"{kind},{i + start},{j + start},{f},0\n" for kind, i, j, f in rows)
    G = sc.read_contacts(saved("contact_type,geoA,geoB,f_x,f_y\n" + text, "a.csv"), particles)
    assert list(G.edges(data="force")) == [(0, 2, 50), (1, 3, 40)]


def test_a_count_that_may_start_at_0_or_1_is_refused(saved):
    particles = sc.read_particles(saved("x,y\n0,0\n1,0\n2,0\n3,0\n"))
    with pytest.raises(ValueError, match="from 0 or from 1"):
        sc.read_contacts(saved("i,j\n1,2\n", "a.csv"), particles)
    for text, edges in [("0,1\n1,2\n", [(0, 1), (1, 2)]), ("0,1\n3,4\n", [(2, 3)])]:
        assert list(sc.read_contacts(saved(f"i,j\n{text}", "a.csv"), particles).edges) == edges


def test_only_pairs_that_touch_or_carry_force_are_contacts(saved):
    rows = "1 2 -0 0\n2 3 -2 0\n3 4 0 0\n1 3 1 0\n"
    path = saved(dump("c[1] c[2] c[3] c[4]", rows, kind="ENTRIES"), "pairs")
    G = sc.read_contacts(path, sc.read_particles(saved(atoms(0), "sample.dump")))
    assert list(G.edges(data="tensile")) == [(1, 2, 0), (1, 3, 1), (2, 3, 0)]


@pytest.mark.parametrize(
    "text",
    [
        "id1,id2,force\n1,2,4.75\n2,1,5.25\n2,3,0.5\n3,2,0.5\n3,4,4\n4,3,4\n",
        "id1,id2,force\n1,2,5\n2,3,0.5\n3,4,4\n1,-1,5\n0,4,4\n",
        "Fn [N];particle_j;particle_i\n-5;1;2\n-0,5;2;3\n-4;3;4\n-4;wall;4\n",
        "i j fx fy\n1 2 -5 1\n2 1 5 -1\n3 2 .5 0\n3 4 -4 0\n",
        "1 2 5\n2 3 .5\n3 4 4\n",
    ],
)
def test_tables_of_contacts(saved, text):
    G = sc.read_contacts(saved(text, "forces.csv"), sc.read_particles(saved(DISCS, "sample.dump")))
    assert list(G.edges(data="force")) == [(1, 2, 5), (2, 3, 0.5), (3, 4, 4)]
    assert not nx.get_edge_attributes(G, "tensile")
    assert sorted(map(sorted, sc.force_chains(G, seed=1))) == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("i,j,f\n1,2,5\n2,9,1\n", "line 3: no particle has the id 9"),
        ("i,j,f\n1,2,5\n2,3,\n", "line 3: f is ''"),
        ("i,j,f\n1,2,5\n1,2,6\n", "line 3: line 2 has this pair too"),
        ("p,q,f\n1,2,5\n", "--contact-columns"),
    ],
)
def test_a_faulty_table_of_contacts_is_named(saved, text, cause):
    with pytest.raises(ValueError, match=f"forces.csv.*{cause}"):
        sc.read_contacts(saved(text, "forces.csv"), sc.read_particles(saved(DISCS, "sample.dump")))


@pytest.mark.parametrize(
    ("ours", "theirs", "forces"),
    [
        ((0, 100, 200), (100, 200), [1, 2]),
        ((0, 200), (0, 100, 200, 300), [1, 3]),
        ((0, 50, 100, 0, 50), (0, 100, 0, 50), [1, 2, 3, 4]),
        ((0, 100, 0, 100), (0, 200, 0, 100), [1, 3, 4]),
        ((0, 100, 100, 200), (0, 100, 200), [1, 2, 3]),
    ],
)
def test_a_trajectory_meets_its_contacts_by_timestep(saved, ours, theirs, forces):
    trajectory = sc.read_trajectory(saved(atoms(*ours), "sample.dump"))
    graphs = sc.read_contacts(saved(pairs(*theirs), "pairs"), trajectory)
    assert [G[1][2]["force"] for G in graphs] == forces


def test_one_frame_meets_its_contacts_by_timestep(saved):
    first, second, _ = sc.read_trajectory(saved(atoms(0, 100, 200), "sample.dump"))
    path = saved(pairs(100, 200, 100), "pairs")
    assert [sc.read_contacts(path, second, i)[1][2]["force"] for i in (None, 1, 2)] == [1, 1, 3]
    for particles in (first, [first]):
        with pytest.raises(ValueError, match=r"of timestep 100.*, but the particles of 0"):
            list(sc.read_contacts(path, particles))
    assert (
        sc.read_contacts(path, sc.read_particles(saved(DISCS, "sample.dump")), 1)[1][2]["force"]
        == 2
    )


def test_a_long_list_of_timesteps_is_shown_by_its_ends(saved):
    with pytest.raises(ValueError, match=r"timestep 1, 2, 3, \.\.\., 7, but"):
        sc.read_contacts(
            saved(pairs(*range(1, 8)), "pairs"), sc.read_particles(saved(atoms(0), "sample.dump"))
        )


def test_tables_meet_by_their_frames(saved):
    rows = "".join(f"{frame},{i},{i},0\n" for frame in (1, 2, 3) for i in (1, 2))
    frames = list(sc.read_trajectory(saved("frame,id,x,y\n" + rows, "sample.dump")))
    path = saved("frame,i,j,force\n3,1,2,30\n2,1,2,20\n", "forces.csv")
    assert sc.read_contacts(path, frames[2])[1][2]["force"] == 30
    assert [G[1][2]["force"] for G in sc.read_contacts(path, frames)] == [20, 30]
    with pytest.raises(ValueError, match="the particles have more"):
        list(sc.read_contacts(saved("1 2 5\n", "forces.csv"), frames))


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = [f"{t},{i},{i + (i > 2)},0,.5\n" for t in range(3) for i in (1, 2, 3, 4)]
    for name, text in {
        "atoms.0": atoms(0),
        "atoms.100": atoms(100, 200),
        "pairs": pairs(100, 200),
        "empty": dump("c[1] c[2] c[3] c[4]", "", kind="ENTRIES"),
        "ends.csv": "id,x,y,r\n1,0.5,0.5,0.5\n2,3.5,0.5,0.5\n",
        "bare.txt": "1 2\n2 1\n1 1\n",
        "flows.csv": "p,q\n1,2\n",
        "sorted.csv": "frame,id,x,y,r\n" + "".join(frames),
        "shuffled.csv": "frame,id,x,y,r\n" + "".join(np.random.default_rng(0).permutation(frames)),
        "leaves.csv": "frame,id,x,y,r\n" + "".join(frames[:4] + frames[5:]),
    }.items():
        Path(name).write_text(text)


def samples(line):
    return list(read_samples(parser().parse_args(["scan", *line.split()])))


def test_the_command_line_reads_each_list_once(files, monkeypatch):
    opened = []
    monkeypatch.setattr(contacts, "snapshots", lambda p: opened.append(p) or dumps.snapshots(p))
    found = samples("atoms.100 atoms.0 --all-frames --contacts pairs")
    assert [(sample.frame, sample.graph.force[0, 1]) for sample in found] == [(1, 1), (2, 2)]
    assert len(opened) == 1
    assert samples("atoms.* --frame 1 --contacts pairs")[0].graph.force[0, 1] == 1
    assert main(["detect", "atoms.0", "--contacts", "empty", "--method", "force-chains"]) == 0


def test_the_command_lines_options_reach_the_readers(files):
    assert samples("ends.csv --box 4 4")[0].graph.nnz == 2
    assert samples("ends.csv --box 4 4 --periodic y --tolerance 0")[0].graph.nnz == 0
    assert samples("atoms.0 --periodic none")[0].particles.box.periodic == (False, False)
    assert samples("ends.csv --geographic --cutoff 400")[0].graph.box == "geographic"
    assert len(samples("bare.txt --format particles")[0].particles) == 3
    assert samples("bare.txt --format edges --directed")[0].graph.number_of_edges() == 3
    assert len(samples("flows.csv --columns source=p,target=q")[0].graph) == 2
    (placed,) = samples(
        "flows.csv --positions ends.csv --columns source=p,target=q,x=y,y=x --geographic"
    )
    assert (placed.graph.nodes[2]["y"], placed.geometry["box"]) == (3.5, "geographic")


def test_a_scan_follows_ids(files, capsys):
    for name in ("sorted", "shuffled"):
        assert main(f"scan {name}.csv --all-frames --seed 1 -o {name}.txt".split()) == 0
    assert Path("sorted.txt").read_text() == Path("shuffled.txt").read_text()
    assert main(["scan", "leaves.csv", "--all-frames"]) == 1
    assert "the node 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    "line",
    [
        "atoms.100 --contacts pairs --cutoff 2",
        "atoms.0 --columns id,x,y,r",
        "atoms.0 --contact-columns id1=0",
        "atoms.0 --all-frames --frame 0",
        "atoms.0 --directed",
        "atoms.0 --atom-style sphere",
        "bare.txt --format edges --frame 1",
        "bare.txt --format edges --geographic --box 1 1",
    ],
)
def test_options_that_do_not_apply_are_refused(files, line):
    with pytest.raises(ValueError, match="does not apply"):
        samples(line)


def test_lists_without_timesteps_go_in_step_with_the_frames(saved, tmp_path):
    rows = "".join(f"{frame},{i},{i},0\n" for frame in (1, 2) for i in (1, 2))
    frames = sc.read_trajectory(saved("frame,id,x,y\n" + rows, "sample.dump"))
    for name, force in [("a", 5), ("b", 7)]:
        saved(f"i,j,force\n1,2,{force}\n", f"forces_{name}.csv")
    graphs = sc.read_contacts(tmp_path / "forces_*.csv", frames)
    assert [G[1][2]["force"] for G in graphs] == [5, 7]
