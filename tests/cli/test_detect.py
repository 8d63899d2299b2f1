"""The `detect` command: its choice of method, and its trajectories."""

import tracemalloc
from pathlib import Path

import ase.io
import meshio
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc
from nx_spatialcomm.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def crystal():
    return sc.generators.polycrystal(900, 3, seed=1, create_using=csr_array)


@pytest.fixture
def detect(capsys):
    def run(line, status=0):
        assert main(["detect", *line.split(), "--seed", "1"]) == status
        return "".join(capsys.readouterr())

    return run


def save_discs(name, *frames):
    """Each frame maps ids to the positions of discs. Its rows are shuffled."""
    tables = [
        pd.DataFrame(frame.values(), list(frame), ["x", "y"]).sample(frac=1, random_state=t)
        for t, frame in enumerate(frames)
    ]
    table = pd.concat(tables, keys=range(len(frames)), names=["frame", "id"])
    table.assign(radius=0.5).to_csv(name)


def gas(count=300):
    return dict(enumerate(np.random.default_rng(0).random((count, 2)) * count**0.5 * 0.6))


@pytest.mark.parametrize(
    ("side", "others", "method"), [(7, 0, "grains"), (7, 400, "potts"), (12, 400, "grains")]
)
def test_one_crystallite_does_not_make_a_sample_crystalline(detect, side, others, method):
    lattice = [(-2 - i - j % 2 / 2, j * 0.75**0.5) for i in range(side) for j in range(side)]
    loose = np.random.default_rng(0).random((others, 2)) * 20
    save_discs("mixed.csv", dict(enumerate([*lattice, *loose])))
    said = detect("mixed.csv")
    assert f"--method {method}" in said
    assert " 0% of its" not in said


def test_a_crystal_gets_grains_and_a_gas_the_scan(detect, crystal):
    save_discs("crystal.csv", dict(enumerate(crystal.pos)))
    save_discs("gas.csv", gas())
    said = detect("crystal.csv -o out.csv --table table.csv --plot out.png")
    assert said.startswith("3 communities among 900 nodes")
    assert "grains, because the sample is crystalline" in said
    found = pd.read_csv("out.csv")
    assert list(found) == ["id", "community", "x", "y"]
    assert adjusted_rand_score(crystal.grain[found.id], found.community) > 0.95
    assert pd.read_csv("table.csv")["size"].tolist() == np.bincount(found.community).tolist()
    said = detect("gas.csv")
    assert "potts, because the sample is not crystalline" in said
    assert "at resolution" in said


def test_a_graph_gets_grains_only_if_its_edges_are_bonds(detect):
    G = sc.generators.polycrystal(600, 2, seed=1)
    for data in G.nodes.values():
        del data["radius"]
    nx.write_gml(G, "bonds.gml")
    nx.write_gml(nx.barbell_graph(5, 0), "bare.gml")
    G.add_edges_from(np.random.default_rng(0).integers(600, size=(400, 2)).tolist())
    nx.write_gml(G, "flows.gml")
    assert "--method grains" in detect("bonds.gml")
    assert "potts, because the nodes have no positions" in detect("bare.gml")
    assert "potts, because the edges differ" in detect("flows.gml")


@pytest.mark.parametrize(
    ("options", "method", "count"),
    [
        ("--cutoff 2 --resolution 1e-9", "potts", 1),
        ("--n-communities 7", "potts", 7),
        ("--cutoff 1.05 --n-communities 2", "potts", 2),
        ("--min-angle 45", "grains", 1),
        ("--min-size 10", "grains", 3),
    ],
)
def test_options_select_their_method(detect, crystal, options, method, count):
    save_discs("crystal.csv", dict(enumerate(crystal.pos)))
    said = detect(f"crystal.csv {options}")
    assert f"--method {method}, because" in said
    assert said.startswith(f"{count} communit")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--min-angle 5 --resolution 1", "--resolution does not apply to the grains"),
        ("--method grains --effort 2", "--effort does not apply"),
        ("--method grains --cutoff 1", "--cutoff does not apply"),
        ("--method geometric --model constant", "--model does not apply"),
        ("--method potts --draws 0", "--draws does not apply"),
        ("--method force-chains --min-size 2", "--min-size does not apply"),
        ("--gap-factor --resolution 1", "--resolution does not apply"),
        ("--gap-factor", "give --contacts"),
        ("--resolution 1 --by modularity", "give only one"),
        ("--events events.csv", "give --all-frames"),
        ("--all-frames --events a.csv --table a.csv", "will not write over"),
        ("--all-frames --frame 1", "--frame does not apply"),
    ],
)
def test_options_that_do_not_apply_are_refused(detect, options, cause):
    save_discs("gas.csv", gas(9))
    assert cause in detect(f"gas.csv {options}", status=1)


def test_an_unstable_partition_is_one_line_of_warning(detect):
    nx.write_gml(nx.gnm_random_graph(200, 800, seed=1), "noise.gml")
    assert detect("noise.gml").count("nx-spatialcomm: warning: ") == 1


def test_gravity_on_tables_of_flows_and_places(detect):
    G = sc.generators.gravity_flows(150, seed=1)
    nx.to_pandas_edgelist(G).to_csv("flows.csv", index=False)
    places = pd.DataFrame(G.nodes.values(), pd.Index(G, name="id"))
    places.assign(people=1).to_csv("places.csv")
    line = "flows.csv --positions places.csv"
    assert "by chance" in detect(f"{line} --method gravity -o out.csv --plot-decay decay.png")
    found = pd.read_csv("out.csv")
    assert adjusted_rand_score(places.group[found.id], found.community) > 0.9
    assert Path("decay.png").exists()
    plain = detect(f"{line} --draws 0")
    assert "--method gravity" in plain
    assert "by chance" not in plain
    assert detect(f"{line} --draws 0 --importance people").split("\n")[0] not in plain


def rafts(gap, lost):
    """Two rafts of discs and a lone one. With no gap, the rafts are one crystal."""
    rows, columns = np.mgrid[:7, :16].reshape(2, -1)
    points = np.column_stack([columns + rows % 2 / 2 + gap * (columns > 8), rows * 0.75**0.5])
    return {10 + i: point for i, point in enumerate([*points, (40, 0)]) if i != lost}


@pytest.mark.parametrize(
    "method", ["", "--resolution 1e-5", "--method geometric --min-size 9", "--contacts pairs.csv"]
)
def test_all_frames_follows_a_merge(detect, method):
    frames = [rafts(gap, lost) for lost, gap in enumerate([5, 5, 0, 0])]
    save_discs("rafts.csv", *frames)
    if "contacts" in method:
        method += " --method force-chains --resolution 0.5"
        graphs = [sc.contact_graph(p) for p in sc.read_trajectory("rafts.csv")]
        rows = [(t, *edge, 1.0) for t, G in enumerate(graphs) for edge in G.edges]
        pd.DataFrame(rows, columns=["frame", "id1", "id2", "force"]).to_csv(
            "pairs.csv", index=False
        )
    said = detect(
        f"rafts.csv --all-frames {method} -o out.csv --events events.csv --table table.csv"
    )
    assert said.startswith("2 communities through 4 frames")
    assert Path("events.csv").read_text().splitlines() == [
        "frame,kind,before,after",
        "2,merge,0 1,0",
    ]
    found = pd.read_csv("out.csv")
    assert list(found) == ["frame", "id", "community", "x", "y"]
    assert found.groupby("frame").id.agg(set).tolist() == list(map(set, frames))
    by_id = found.set_index(["id", "frame"]).community
    assert [by_id[i].tolist() for i in (61, 71, 122)] == [[0] * 4, [1, 1, 0, 0], [-1] * 4]
    sizes = found[found.community >= 0].groupby(["frame", "community"]).size()
    assert pd.read_csv("table.csv", index_col=[0, 1])["size"].to_dict() == sizes.to_dict()


def test_all_frames_writes_for_viewers(detect):
    save_discs("rafts.csv", rafts(5, 0), rafts(0, 1), rafts(5, 2))
    line = "rafts.csv --all-frames --box 50 20 --resolution 1e-5"
    assert "no events" in detect(f"{line} -o out.xyz --plot sizes.png")
    assert "1 merge, 1 split" in detect(f"{line} --memory 0")
    assert "frames: " in detect(f"{line} -o out.vtu --progress")
    frames = ase.io.read("out.xyz", ":")
    assert [set(atoms.arrays["community"]) for atoms in frames] == [{-1, 0, 1}, {-1, 0}, {-1, 0, 1}]
    for t, atoms in enumerate(frames):
        mesh = meshio.read(f"out_000{t}.vtu")
        assert atoms.cell.lengths()[:2].tolist() == [50, 20]
        assert len(mesh.cells_dict["line"]) > 250
        for name in ("id", "community", "radius"):
            assert np.array_equal(mesh.point_data[name], atoms.arrays[name])
    assert "will not write over" in detect("out_0001.vtu --all-frames -o out.vtu", status=1)


def test_identical_frames_have_no_events(detect):
    save_discs("same.csv", *[gas()] * 5)
    assert "no events" in detect("same.csv --all-frames -o out.csv")
    assert set(pd.read_csv("out.csv").groupby("id").community.nunique()) == {1}


@pytest.mark.parametrize("output", ["old.csv", "out.vtu"])
def test_a_bad_frame_leaves_no_output(detect, output):
    detect_line = f"--all-frames --resolution 1 -o {output} --events e.csv --plot p.png"
    frame = "2\nProperties=species:S:1:pos:R:3:radius:R:1\nX 0 0 0 1\nX 1 0 0 1\n"
    Path("cut.xyz").write_text(frame * 2 + frame.replace("X 1", "X nan"))
    Path("old.csv").write_text("precious")
    assert "cut.xyz" in detect(f"cut.xyz {detect_line}", status=1)
    assert sorted(path.name for path in Path().iterdir()) == ["cut.xyz", "old.csv"]
    assert Path("old.csv").read_text() == "precious"


def test_memory_does_not_grow_with_the_frames(detect):
    header = "ITEM: TIMESTEP\n{}\nITEM: NUMBER OF ATOMS\n500\nITEM: ATOMS id x y radius\n"
    rows = "".join(f"{i} {x:.3f} {y:.3f} 0.5\n" for i, (x, y) in gas(500).items())
    peaks = []
    for count in (2, 4, 24):  # the first run imports
        Path("in.dump").write_text("".join(header.format(t) + rows for t in range(count)))
        tracemalloc.start()
        detect("in.dump --all-frames --resolution 0.1 -o out.xyz")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 400_000


def test_frames_may_be_empty(detect):
    header = "ITEM: TIMESTEP\n{}\nITEM: NUMBER OF ATOMS\n{}\nITEM: ATOMS id x y z radius\n"
    rows = ["1 1 1 0 0.5\n", "2 2 1 0 0.5\n", "3 5 5 0 0.5\n"]
    frames = [header.format(t, n) + "".join(rows[:n]) for t, n in enumerate([0, 3, 0, 3])]
    Path("poured.dump").write_text("".join(frames))
    assert "no events" in detect("poured.dump --all-frames -o out.csv --table table.csv")
    assert pd.read_csv("out.csv").community.tolist() == [0, 0, -1] * 2
    assert pd.read_csv("table.csv").frame.tolist() == [1, 3]


def test_the_large_grains_of_a_sheared_packing_keep_their_ids(detect, real_data):
    detect(f"{real_data / 'granular/shear_atoms.dump.gz'} --all-frames -o out.csv")
    sizes = pd.read_csv("out.csv").groupby(["frame", "community"]).size().unstack(fill_value=0)
    large = sizes.loc[:, (sizes.loc[0] > 300) & (sizes.columns >= 0)]
    assert len(large) == 20
    assert large.shape[1] >= 2
    assert (large > 0).all(axis=None)


def test_a_column_that_only_a_later_frame_has_is_not_dropped(detect):
    atom = "2\nProperties=species:S:1:pos:R:3\nA 0 0 0\nA 1 0 {}\n"
    Path("lifted.xyz").write_text(atom.format(0) + atom.format(0.5))
    said = detect("lifted.xyz --all-frames --cutoff 1.5 --resolution 0.1 --table table.csv", 1)
    assert "frame 1 adds the column" in said


def melt(side):
    """A crystallite of side × side discs beside 4,000 loose ones."""
    lattice = [(-2 - i - j % 2 / 2, j * 0.75**0.5) for i in range(side) for j in range(side)]
    return dict(enumerate([*lattice, *np.random.default_rng(0).random((4000, 2)) * 60]))


def test_a_small_nucleus_in_a_melt_gets_grains(detect):
    save_discs("melt.csv", melt(12))
    assert "grains, because the sample holds a crystal" in detect("melt.csv -o out.csv")
    found = pd.read_csv("out.csv")
    assert found.id[found.community == 0].between(0, 143).sum() > 130


def test_a_melt_that_freezes_in_its_last_frame_gets_grains(detect, crystal):
    save_discs("quench.csv", *[gas(900)] * 3, dict(enumerate(crystal.pos)))
    said = detect("quench.csv --all-frames")
    assert said.startswith("3 communities through 4 frames")
    assert "grains, because frame 3 is crystalline" in said


def test_particles_that_do_not_touch_are_named_and_a_trajectory_waits_for_them(detect):
    apart = {i: (3 * i, 0) for i in range(6)}
    save_discs("apart.csv", apart)
    assert "no two of the 6 particles touch. Give --tolerance" in detect("apart.csv", status=1)
    save_discs("poured.csv", apart, {i: (i + 5 * (i > 2), 0) for i in range(6)})
    assert detect("poured.csv --all-frames --method potts").startswith("2 communities through 2")
