"""grain_table, grain_boundaries and grain_defects, on crystals that ASE builds."""

import math

import networkx as nx
import numpy as np
import pytest
from ase.spacegroup import crystal
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import nx_spatialcomm as sc
from nx_spatialcomm.space.symmetry import lattice_rotations

T = 1 / 3
#: The lattice, the space group, the cell, and the independent sites.
STRUCTURES = {
    "fcc": ("cF", 225, [3.6, 3.6, 3.6, 90, 90, 90], {"Fe": (0, 0, 0)}),
    "bcc": ("cI", 229, [2.87, 2.87, 2.87, 90, 90, 90], {"Fe": (0, 0, 0)}),
    "Ni": ("cF", 225, [3.55, 3.55, 3.55, 90, 90, 90], {"Ni": (0, 0, 0)}),
    "Ni3Al": ("cP", 221, [3.57, 3.57, 3.57, 90, 90, 90], {"Al": (0, 0, 0), "Ni": (0.5, 0.5, 0)}),
    "martensite": ("tI", 139, [2.85, 2.85, 2.91, 90, 90, 90], {"Fe": (0, 0, 0)}),
    "indium": ("tI", 139, [3.25, 3.25, 4.95, 90, 90, 90], {"In": (0, 0, 0)}),
    "tin": ("tI", 141, [5.83, 5.83, 3.18, 90, 90, 90], {"Sn": (0, 0, 0)}),
    "rutile": (
        "tP",
        136,
        [4.594, 4.594, 2.959, 90, 90, 90],
        {"Ti": (0, 0, 0), "O": (0.305, 0.305, 0)},
    ),
    "graphite": ("hP", 186, [2.46, 2.46, 6.71, 90, 90, 120], {"C": (0, 0, 0), "B": (T, 2 * T, 0)}),
    "selenium": ("hP", 152, [4.37, 4.37, 4.96, 90, 90, 120], {"Se": (0.225, 0, T)}),
    "bismuth": ("hR", 166, [4.546, 4.546, 11.86, 90, 90, 120], {"Bi": (0, 0, 0.234)}),
    "uranium": ("oS", 63, [2.854, 5.87, 4.955, 90, 90, 90], {"U": (0, 0.1025, 0.25)}),
    "tenorite": (
        "mS",
        15,
        [4.68, 3.42, 5.13, 90, 99.5, 90],
        {"Cu": (0.25, 0.25, 0), "O": (0, 0.418, 0.25)},
    ),
}
CELL = ["a", "b", "c", "alpha", "beta", "gamma"]
TURNS = Rotation.random(4, rng=3)


def turn(degrees, axis):
    return Rotation.from_rotvec(np.multiply(axis, degrees / np.linalg.norm(axis)), degrees=True)


def row_of_cubes(names, turns, side=9, noise=0.04):
    """Cubic grains in a row along x. `side` and `noise` are in the first one's spacings."""
    parts, spacing = [], None
    for grain, (name, rotation) in enumerate(zip(names, turns, strict=False)):
        _, group, cell, sites = STRUCTURES[name]
        unit = crystal(list(sites), list(sites.values()), spacegroup=group, cellpar=cell)
        spacing = spacing or (unit.get_volume() / len(unit)) ** (1 / 3)
        counts = np.ceil(1.8 * side * spacing * np.linalg.norm(unit.cell.reciprocal(), axis=1))
        shifts = (np.indices(counts.astype(int) + 1).reshape(3, -1).T - counts / 2) @ unit.cell
        points = rotation.apply((shifts[:, None] + unit.positions).reshape(-1, 3))
        inside = np.flatnonzero((abs(points) < side * spacing / 2).all(axis=1))
        points = points[inside] + [grain * side * spacing, 0, 0]
        parts.append((points, unit.numbers[inside % len(unit)], np.full(len(inside), grain)))
    points, types, labels = map(np.concatenate, zip(*parts, strict=True))
    kept = np.ones(len(labels), bool)
    kept[KDTree(points).query_pairs(0.55 * spacing, output_type="ndarray")[:, 1]] = False
    points = points + np.random.default_rng(0).normal(0, noise * spacing, points.shape)
    return sc.Particles(points[kept], types=types[kept]), labels[kept]


def errors(table, turns):
    """The least angle in degrees from each grain's orientation to an equivalent of its true one."""
    found = Rotation.from_quat(table[["qx", "qy", "qz", "qw"]].to_numpy(copy=True))
    groups = [Rotation.from_quat(lattice_rotations(symbol)) for symbol in table.lattice]
    return np.degrees(
        [(found[i].inv() * turns[i] * g).magnitude().min() for i, g in enumerate(groups)]
    )


@pytest.mark.parametrize("name", [name for name in STRUCTURES if name not in ("bcc", "Ni")])
def test_lattice_cell_and_orientation(name):
    atoms, labels = row_of_cubes([name] * 4, TURNS, noise=0.03)
    table = sc.grain_table(atoms, labels)
    lattice, _, cell, _ = STRUCTURES[name]
    assert table.lattice.tolist() == [lattice] * 4
    assert table[CELL].to_numpy() == pytest.approx(np.tile(cell, (4, 1)), rel=0.005)
    assert errors(table, TURNS).max() < 0.5
    assert table.faulted.max() < 0.01


def test_the_columns_of_a_graph_under_its_own_labels():
    atoms, labels = row_of_cubes(["rutile"] * 2, TURNS, side=8)
    G = nx.Graph()
    for i, (point, kind) in enumerate(zip(atoms.positions, atoms.types, strict=True)):
        G.add_node(f"atom {i}", pos=point, type=kind)
    numbers = np.where(labels == 0, 7, 3)
    numbers[:3] = -1, -1, 99
    table = sc.grain_table(G, dict(zip(G, numbers.tolist(), strict=True)))
    assert list(table) == [
        *("size", "equivalent_diameter", "lattice", *CELL, "qx", "qy", "qz", "qw"),
        *("phi1", "Phi", "phi2", "faulted"),
    ]
    assert table["size"].to_dict() == {3: (numbers == 3).sum(), 7: (numbers == 7).sum()}
    volumes = table["size"] * 4.594**2 * 2.959 / 6
    assert table.equivalent_diameter.tolist() == pytest.approx(
        (6 * volumes / math.pi) ** T, rel=0.01
    )
    assert sc.grain_boundaries(G, numbers)[["first", "second"]].to_numpy().tolist() == [[3, 7]]
    assert sc.grain_defects(G, numbers)["atom 2"] == "boundary"


def test_euler_angles_are_those_of_orix():
    from orix.quaternion import Rotation as OrixRotation

    table = sc.grain_table(*row_of_cubes(["fcc"] * 2, TURNS, side=7))
    theirs = OrixRotation.from_euler(table[["phi1", "Phi", "phi2"]].to_numpy(), degrees=True)
    ours = Rotation.from_quat(table[["qx", "qy", "qz", "qw"]].to_numpy(copy=True))
    # orix turns the sample's axes into the crystal's.
    assert theirs.to_matrix() == pytest.approx(ours.inv().as_matrix(), abs=1e-6)


@pytest.mark.parametrize(
    ("names", "degrees", "axis", "expected", "sigma"),
    [
        (("fcc", "fcc"), 180, (1, 1, 1), 60, 3),
        (("bcc", "bcc"), 36.87, (0, 0, 1), 36.87, 5),
        (("fcc", "bcc"), 0, (0, 0, 1), 0, 0),  # cube on cube
        (("fcc", "bcc"), 45, (0, 0, 1), 45, 0),  # Bain
        (("tin", "tin"), 62.8, (0, 1, 0), 62.8, 0),
        (("Ni", "Ni3Al"), 5, (1, 0, 0), 5, 0),
    ],
)
def test_misorientation_axis_area_and_sigma(names, degrees, axis, expected, sigma):
    atoms, labels = row_of_cubes(names, [TURNS[0], TURNS[0] * turn(degrees, axis)], side=11)
    table, (row,) = sc.grain_table(atoms, labels), sc.grain_boundaries(atoms, labels).itertuples()
    assert table.lattice.tolist() == [STRUCTURES[name][0] for name in names]
    assert (row.misorientation, row.sigma) == (pytest.approx(expected, abs=0.3), sigma)
    assert row.area == pytest.approx(np.ptp(atoms.positions[:, 1]) ** 2, rel=0.15)
    if expected:
        found = sorted(abs(np.array([row.axis_x, row.axis_y, row.axis_z])))
        assert found == pytest.approx(sorted(axis / np.linalg.norm(axis)), abs=0.05)


def test_strain_is_not_a_lower_symmetry():
    atoms, labels = row_of_cubes(["fcc"] * 4, TURNS, noise=0.08)
    table = sc.grain_table(atoms.positions * [1.03, 0.985, 0.985], labels)
    assert table.lattice.tolist() == ["cF"] * 4
    assert table.a.tolist() == pytest.approx([3.6] * 4, rel=0.005)
    assert errors(table, TURNS).max() < 0.5


def test_a_mirrored_grain_has_the_same_crystal():
    atoms, labels = row_of_cubes(["selenium"] * 2, TURNS)
    second = atoms.positions[labels == 1]
    atoms.positions[labels == 1] = 2 * second.mean(axis=0) - second
    assert errors(sc.grain_table(atoms, labels), TURNS).max() < 0.5


@pytest.mark.parametrize("tiled", [False, True])
def test_a_random_alloy_has_the_lattice_of_its_sites(tiled):
    block = crystal("Fe", [(0, 0, 0)], spacegroup=225, cellpar=3.6).repeat(2 if tiled else 8)
    block.numbers = np.random.default_rng(0).choice([24, 26, 28], len(block))
    atoms = block.repeat(4 if tiled else 1)
    (row,) = sc.grain_table(atoms, np.zeros(len(atoms), int)).itertuples()
    assert (row.lattice, row.a, row.faulted) == ("cF", pytest.approx(3.6), 0)


def test_a_species_that_wanders_plays_no_part():
    atoms, labels = row_of_cubes(["Ni3Al"], TURNS, side=11, noise=0.02)
    loose = atoms.types == 28
    atoms.positions[loose] += np.random.default_rng(1).normal(0, 0.28, (loose.sum(), 3))
    (row,) = sc.grain_table(atoms, labels).itertuples()
    assert (row.lattice, row.faulted) == ("cP", pytest.approx(0, abs=0.03))


def test_a_periodic_box_two_cells_thick():
    atoms = crystal("Fe", [(0, 0, 0)], spacegroup=229, cellpar=2.87).repeat((7, 7, 2))
    (row,) = sc.grain_table(atoms, np.zeros(len(atoms), int)).itertuples()
    assert (row.lattice, row.a, row.faulted) == ("cI", pytest.approx(2.87), 0)


def stacked(places, seed=0):
    """Close-packed layers of 14 × 14, each at the place 0, 1 or 2, and their box."""
    edges = np.array([[1, 0, 0], [0.5, 0.75**0.5, 0], [0, 0, (2 / 3) ** 0.5]])
    z, x, y = np.indices((len(places), 14, 14)).reshape(3, -1)
    points = np.c_[x + np.take(places, z) / 3, y + np.take(places, z) / 3, z] @ edges
    points += np.random.default_rng(seed).normal(0, 0.04, points.shape)
    return points, sc.Box(edges * [[14], [14], [40]], [True, True, False])


def test_stacking_faults_twin_planes_and_surfaces():
    points, box = stacked(["ABC".index(name) for name in "ABCABCAB" * 2 + "C" + "BACBACBA"])
    layer = np.arange(len(points)) // 14**2
    marks = sc.grain_defects(points, layer > 16, box=box).to_numpy()
    expected = np.select([np.isin(layer, [7, 8]), layer == 16], ["fault", "boundary"], "lattice")
    assert np.mean(marks == expected) > 0.995
    assert sc.grain_table(points, layer > 16, box=box).faulted.tolist() == pytest.approx(
        [2 / 17, 0], abs=0.005
    )
    (row,) = sc.grain_boundaries(points, layer > 16, box=box).itertuples()
    assert (row.sigma, row.area) == (3, pytest.approx(14 * 14 * 0.75**0.5, rel=0.03))


@pytest.mark.parametrize(
    ("lattice", "edges", "sites", "cell"),
    [
        ("hp", [[1, 0], [-0.5, 0.75**0.5]], [(0, 0), (T, 2 * T)], (1, 1, 120)),
        ("tp", [[1, 0], [0, 1]], [(0, 0)], (1, 1, 90)),
        ("op", [[1, 0], [0, 1.6]], [(0, 0)], (1, 1.6, 90)),
        ("oc", [[1, 0], [0, 2.4]], [(0, 0), (0.5, 0.5)], (1, 2.4, 90)),
        ("mp", [[1, 0], [-0.3, 1.3]], [(0, 0)], (1, 1.334, 103)),
    ],
)
@pytest.mark.parametrize("rippled", [False, True])
def test_the_five_lattices_of_a_plane(lattice, edges, sites, cell, rippled):
    plane = (np.indices((40, 40)).reshape(2, -1).T[:, None] - 20 + sites).reshape(-1, 2) @ edges
    halves = [plane @ turn(angle, (0, 0, 1)).as_matrix()[:2, :2].T for angle in (10, 35)]
    halves = [half[(abs(half) < 10).all(axis=1)] + [20.5 * i, 0] for i, half in enumerate(halves)]
    points, labels = np.concatenate(halves), np.repeat([0, 1], [len(half) for half in halves])
    points += np.random.default_rng(0).normal(0, 0.02, points.shape)
    points = np.c_[points, 0.2 * np.sin(points[:, 1] / 3)] if rippled else points
    table = sc.grain_table(points, labels)
    assert table.lattice.tolist() == [lattice] * 2
    assert table[["a", "b", "gamma"]].to_numpy() == pytest.approx(np.array([cell] * 2), rel=0.005)
    assert table.phi1.tolist() == pytest.approx([10, 335 if lattice == "hp" else 35], abs=0.3)
    assert table.c.isna().all()
    (row,) = sc.grain_boundaries(points, labels).itertuples()
    assert row.misorientation == pytest.approx(25, abs=0.3)
    assert row.area == pytest.approx(20, rel=0.2)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_gas_has_no_lattice_and_lone_particles_no_row(dimensions):
    points = np.random.default_rng(0).random((600, dimensions))
    halves = points[:, 0] > 0.5
    assert (
        sc.grain_table(points, halves)
        .drop(columns=["size", "equivalent_diameter"])
        .isna()
        .all(axis=None)
    )
    assert sc.grain_boundaries(points, halves).misorientation.isna().tolist() == [True]
    assert set(sc.grain_defects(points, halves)) == {"boundary"}
    assert sc.grain_table(points, np.arange(600)).empty
    assert sc.grain_table(points[:2], [0, 0])["size"].tolist() == [2]


def test_a_nanotube_is_unrolled():
    from ase.build import nanotube

    tube = nanotube(10, 4, length=6, bond=1.42, vacuum=5)
    tube.rattle(0.04, seed=0)
    halves = tube.positions[:, 2] > tube.cell[2, 2] / 2
    table = sc.grain_table(tube, halves)
    assert table.lattice.tolist() == ["hp"] * 2
    assert table.a.tolist() == pytest.approx([1.42 * 3**0.5] * 2, rel=0.005)
    assert table.qw.isna().all()
    assert (sc.grain_defects(tube, halves) == "lattice").mean() > 0.98
    assert sc.grain_boundaries(tube, halves).misorientation.item() < 0.5


@pytest.mark.parametrize("dimensions", [2, 3])
def test_units_and_a_type_for_each_particle_change_nothing(dimensions):
    shape = {"lattice": {2: "square", 3: "bcc"}[dimensions], "create_using": csr_array}
    made = sc.generators.polycrystal(1500, 2, noise=0.03, seed=1, **shape)
    table = sc.grain_table(made.pos, made.grain)
    small = sc.grain_table(made.pos * 1e-10, made.grain, species=np.arange(len(made.pos)))
    assert small.lattice.tolist() == table.lattice.tolist() == [{2: "tp", 3: "cI"}[dimensions]] * 2
    assert (small.a * 1e10).tolist() == pytest.approx(table.a.tolist(), rel=1e-3)
    assert small.qw.tolist() == pytest.approx(table.qw.tolist(), abs=1e-3)


def test_a_small_grain_with_half_of_the_sites_is_another_phase():
    fcc, labels = row_of_cubes(["fcc"] * 2, TURNS)
    atoms = fcc.positions
    # Diamond is two fcc lattices, so its crystal would fit either one.
    other = atoms[labels == 0] + TURNS[0].apply([0.9, 0.9, 0.9])
    table = sc.grain_table(
        np.r_[atoms * 1.5, other * 1.5], np.r_[labels, np.zeros(len(other), int)]
    )
    assert table.equivalent_diameter[1] == pytest.approx(table.equivalent_diameter[0], rel=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_a_heavily_faulted_grain_keeps_its_lattice(seed):
    # At even intervals, the faults would make a polytype with a lattice of its own.
    steps = np.where(np.isin(np.arange(28), [4, 9, 17, 23]), -1, 1)
    points, box = stacked(np.cumsum(steps) % 3, seed)
    (row,) = sc.grain_table(points, np.zeros(len(points), int), box=box).itertuples()
    assert (row.lattice, row.faulted) == ("cF", pytest.approx(2 / 7, abs=0.02))


def test_disorder_beside_a_surface_or_a_grain_is_no_fault():
    atoms, labels = row_of_cubes(["fcc"] * 2, TURNS, side=11)
    points, random = atoms.positions, np.random.default_rng(0)
    skin = (points[:, 2] > points[:, 2].max() - 2.5) | (abs(points[:, 0] - 12.5) < 3)
    points[skin] += random.normal(0, 0.6, (skin.sum(), 3))
    marks = sc.grain_defects(points, labels)
    assert (marks[skin] == "boundary").mean() > 0.7
    assert (marks == "fault").mean() < 0.02


@pytest.mark.parametrize(
    ("name", "lattices"), [("ice", {"hP"}), ("kurdjumov_sachs", {"cF", "cI"}), ("quench", {"cF"})]
)
def test_disorder_seams_and_tiny_grains(real_data, name, lattices):
    data = np.load(real_data / "crystals" / f"{name}.npz")
    options = {"species": data.get("species"), "box": data["box"]}
    assert set(sc.grain_table(data["positions"], data["labels"], **options).lattice) == lattices


def test_the_noise_of_a_nucleus_is_not_a_lower_symmetry():
    for turned in TURNS:
        atoms, labels = row_of_cubes(["bcc"], [turned], side=6, noise=0.07)
        assert sc.grain_table(atoms.positions * [1.03, 0.98, 1], labels).lattice.item() == "cI"


def test_a_layer_of_mos2_at_any_tilt():
    from ase.build import mx2

    layer = mx2("MoS2", a=3.18, vacuum=10).repeat((14, 14, 1))
    layer.rattle(0.04, seed=0)
    layer.rotate(40, "x", rotate_cell=True)
    (row,) = sc.grain_table(layer, np.zeros(len(layer), int)).itertuples()
    assert (row.lattice, row.a, row.Phi) == (
        "hp",
        pytest.approx(3.18, rel=0.005),
        pytest.approx(40, abs=0.5),
    )
    assert math.pi * row.equivalent_diameter**2 / 4 == pytest.approx(layer.cell.area(2), rel=0.01)


def test_the_twins_of_a_decahedron_are_cubic():
    from ase.cluster import Decahedron

    particle = Decahedron("Au", 7, 3, 1)
    boundaries = sc.grain_boundaries(particle, sc.grain_communities(particle, seed=0))
    assert boundaries.nlargest(5, "bonds").sigma.tolist() == [3] * 5
