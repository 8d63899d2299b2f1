"""EBSD maps, from the file to the tables and the command line."""

import sys

import numpy as np
import pandas as pd
import pytest
from orix.crystal_map import CrystalMap, PhaseList
from orix.quaternion import Orientation
from orix.quaternion import Rotation as OrixRotation
from scipy.spatial.transform import Rotation
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc
from nx_spatialcomm.cli import main

CUBIC = Rotation.create_group("O")


def turn(degrees, axis):
    return Rotation.from_rotvec(np.multiply(axis, degrees / np.linalg.norm(axis)), degrees=True)


def grid(columns=40, rows=30, hexagonal=False):
    y, x = np.indices((rows, columns)).reshape(2, -1)
    return (x + y % 2 / 2, y * 0.75**0.5) if hexagonal else (x * 1.0, y * 1.0)


def measured(turns, noise=0.5):
    """Bunge's angles in radians, with noise on each axis, and each in any of its equivalents."""
    rng = np.random.default_rng(0)
    errors = Rotation.from_rotvec(rng.normal(0, noise, (len(turns), 3)), degrees=True)
    return (turns * errors * CUBIC[rng.integers(24, size=len(turns))]).as_euler("ZXZ") % (2 * np.pi)


def crystal_map(turns, x, y, phases=None, noise=0.5):
    known = PhaseList(names=["austenite", "ferrite"], space_groups=[225, 229])
    return CrystalMap(OrixRotation.from_euler(measured(turns, noise)), phases, x, y, known)


def stripes(x, step=4):
    """Four grains side by side, each turned a little further."""
    planted = (x // 10).astype(int)
    return Rotation.random(rng=1) * Rotation.from_rotvec(
        np.outer(planted * step, [0.6, 0.8, 0]), degrees=True
    ), planted


@pytest.mark.parametrize("hexagonal", [False, True])
@pytest.mark.parametrize(("noise", "step"), [(0.5, 4), (1.5, 8)])
def test_low_angle_boundaries_survive_noise(hexagonal, noise, step):
    x, y = grid(hexagonal=hexagonal)
    turns, planted = stripes(x, step)
    xmap = crystal_map(turns, x, y, noise=noise)
    grains = sc.grain_communities(xmap, seed=0)
    assert adjusted_rand_score(planted, grains) > (0.995 if noise < 1 else 0.9)
    assert np.count_nonzero(np.bincount(grains) > 1) == 4
    boundaries = sc.grain_boundaries(xmap, planted)
    assert boundaries.misorientation.tolist() == pytest.approx([step] * 3, abs=0.3)
    assert boundaries.area.tolist() == pytest.approx([30 * y.max() / 29] * 3, rel=0.04)
    assert sc.grain_communities(xmap, min_angle=1.5 * step, seed=0).max() < 4


def test_a_bent_grain_is_one():
    x, y = grid()
    turns = Rotation.from_rotvec(np.outer(x, [0, 0.9, 0]), degrees=True)
    assert not sc.grain_communities(crystal_map(turns, x, y, noise=0.2), seed=0).any()


def test_phases_unindexed_points_and_spikes():
    x, y = grid()
    phases = np.where(x < 20, 0, 1)
    phases[(x == 10) | (x == 20)] = -1
    spike = (x == 30) & (y // 2 == 3)
    xmap = crystal_map(Rotation.from_rotvec(np.outer(spike, [0.5, 0, 0])), x, y, phases)
    grains = sc.grain_communities(xmap, seed=0)
    assert ((np.bincount(grains)[grains] == 1) == ((phases < 0) | spike)).all()
    table = sc.grain_table(xmap, grains)
    assert table[["size", "lattice", "phase"]].to_numpy().tolist() == [
        [570, "cF", "austenite"],
        [568, "cI", "ferrite"],
    ]
    (row,) = sc.grain_boundaries(xmap, grains).itertuples()
    assert (row.misorientation, row.sigma) == (pytest.approx(0, abs=0.2), 0)
    assert row.area == pytest.approx(30, rel=0.05)
    assert len(sc.grain_table(xmap, sc.grain_communities(xmap, min_size=2))) == 3


def test_a_round_twin_against_orix():
    x, y = grid()
    inside = np.hypot(x - 20, y - 15) < 11
    turns = Rotation.random(rng=2) * Rotation.from_rotvec(np.outer(inside, [np.pi / 3**0.5] * 3))
    xmap = crystal_map(turns, x / 2, y / 2, noise=0)
    table = sc.grain_table(xmap, inside)
    assert table.equivalent_diameter[1] == pytest.approx(11, rel=0.02)
    angles = table[["phi1", "Phi", "phi2"]].to_numpy()
    means = Orientation.from_euler(angles, xmap.phases[0].point_group, degrees=True)
    assert means[inside.astype(int)].angle_with(xmap.orientations, degrees=True).max() < 0.01
    (row,) = sc.grain_boundaries(xmap, inside).itertuples()
    assert (row.misorientation, row.sigma) == (pytest.approx(60), 3)
    assert row.area == pytest.approx(11 * np.pi, rel=0.04)
    ax = sc.draw_communities(xmap, inside, colour="orientation")
    assert len(np.unique(ax.images[0].get_array().reshape(-1, 4), axis=0)) == 2


def ctf(angles, x, y, phase="4.05;4.05;4.05\t90;90;90\tAluminium\t11\t225"):
    head = f"Channel Text File\nJobMode\tGrid\nPhases\t1\n{phase}\n"
    head += "Phase\tX\tY\tBands\tError\tEuler1\tEuler2\tEuler3\tMAD\tBC\tBS\n"
    rows = np.c_[x, y, np.degrees(angles)]
    return head + "".join(
        "1\t{:.3f}\t{:.3f}\t8\t0\t{:.2f}\t{:.2f}\t{:.2f}\t0.4\t99\t99\n".format(*row)
        for row in rows
    )


def ang(angles, x, y):
    head = "# Phase 1\n# MaterialName Aluminium\n# Formula Al\n# Symmetry 43\n"
    head += "# LatticeConstants 4.05 4.05 4.05 90 90 90\n"
    return head + "".join(
        "{:.5f} {:.5f} {:.5f} {:.4f} {:.4f} 90 0.9 0 1 0.5\n".format(*row)
        for row in np.c_[angles, x, y]
    )


@pytest.mark.parametrize("name", ["map.ctf", "comma.ctf.gz", "map.ang.gz"])
def test_detect_on_a_file(name, saved, monkeypatch, tmp_path, capsys):
    x, y = grid(hexagonal="ang" in name)
    turns, planted = stripes(x, 10)
    text = (ang if "ang" in name else ctf)(measured(turns), x, y)
    saved(text.replace(".", ",") if "comma" in name else text, name)
    monkeypatch.chdir(tmp_path)
    assert not main(
        f"detect {name} -o out.csv --table table.csv --boundaries boundaries.csv".split()
    )
    assert capsys.readouterr().out.startswith("4 communities among 1,200 nodes")
    assert adjusted_rand_score(planted, pd.read_csv("out.csv").community) == 1
    assert pd.read_csv("table.csv").a.tolist() == [4.05] * 4
    assert pd.read_csv("boundaries.csv").misorientation.tolist() == pytest.approx([10] * 3, abs=0.2)


@pytest.mark.parametrize(
    ("phase", "lattice", "phi2"),
    [
        ("5.42;5.42;5.42\t90;90;90\tPyrite\t10\t205", "cP", 40),
        ("5.65;5.65;5.65\t90;90;90\tGaAs\t11\t216", "cF", 40),
        ("4.99;4.99;17.06\t90;90;120\tCalcite\t7\t167", "hR", 10),
    ],
)
def test_the_symmetry_and_the_axes_of_a_ctf_phase(phase, lattice, phi2, saved):
    x, y = grid(4, 3)
    xmap = sc.read_orientation_map(saved(ctf(np.radians([[0, 10, 40]] * 12), x, y, phase), "a.ctf"))
    (row,) = sc.grain_table(xmap, np.zeros(12, int)).itertuples()
    assert (row.lattice, row.Phi, row.phi2) == (lattice, pytest.approx(10), pytest.approx(phi2))


def test_the_unindexed_points_of_an_ang_file(saved):
    x, y = grid(4, 3)
    text = ang(np.where(x[:, None] == 0, 4 * np.pi, [0.1, 0.2, 0.3]), x, y)
    assert (sc.read_orientation_map(saved(text, "a.ang")).is_indexed == (x > 0)).all()
    second = "# Phase 2\n# MaterialName Ti\n# Symmetry 62\n# LatticeConstants 3 3 5 90 90 120\n"
    text = second + ang(np.zeros((12, 3)), x, y).replace("0.9 0 1", "0.9 1 1", 8)
    xmap = sc.read_orientation_map(saved(text, "b.ang"))
    assert (xmap.is_indexed == (y < 2)).all()
    assert xmap.phases[1].point_group.name == "432"


def test_a_monoclinic_phase_turns_about_b(saved):
    x, y = grid(4, 3)
    turns = Rotation.random(rng=0) * Rotation.from_rotvec(np.outer(x > 1, [0, np.pi, 0]))
    text = ctf(turns.as_euler("ZXZ"), x, y, "9.75;8.9;5.25\t90;105.6;90\tDiopside\t2\t15")
    assert not sc.grain_communities(sc.read_orientation_map(saved(text, "a.ctf"))).any()


def test_refusals(saved, monkeypatch):
    x, y = grid(4, 3)
    text = ctf(np.zeros((12, 3)), x, y)
    for broken in (
        "",
        text[:-20],
        text.replace("\t", " "),
        text.replace("Phases", "XCells\t4\nYCells\t4\nPhases"),
    ):
        with pytest.raises(ValueError, match=r"a\.ctf: cannot be read as an orientation map"):
            sc.read_orientation_map(saved(broken, "a.ctf"))
    with pytest.raises(ValueError, match="has no symmetry"):
        sc.grain_communities(CrystalMap(OrixRotation.identity(12), x=x, y=y))
    with pytest.raises(ValueError, match="no square or hexagonal grid"):
        sc.grain_communities(
            crystal_map(Rotation.identity(99), *np.random.default_rng(0).random((2, 99)))
        )
    monkeypatch.setitem(sys.modules, "orix.io.plugins.ctf", None)
    with pytest.raises(ImportError, match=r"'ebsd'.*pip install orix"):
        sc.read_orientation_map(saved(text, "a.ctf"))


def test_the_twins_of_magnesium(real_data):
    xmap = sc.read_orientation_map(real_data / "ebsd" / "magnesium_twins.ctf.gz")
    boundaries = sc.grain_boundaries(xmap, sc.grain_communities(xmap, seed=0))
    twins = boundaries[abs(boundaries.misorientation - 86.3) < 2].nlargest(10, "area")
    # The extension twin turns about an a axis, and those lie at every 60° from x.
    assert abs((np.degrees(np.arctan2(twins.axis_y, twins.axis_x)) + 30) % 60 - 30).max() < 3
