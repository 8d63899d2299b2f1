import math

import igraph
import networkx as nx
import numpy as np
import pandas
import pytest
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from scipy.special import eval_legendre
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc
from nx_spatialcomm._kernels.bond_order import mean_harmonics
from nx_spatialcomm.generators.crystals import CRYSTALS

pytestmark = pytest.mark.filterwarnings("error::nx_spatialcomm.UnstablePartitionWarning")


def polycrystal(n, grains, **options):
    options = {"noise": 0.05, "seams": "closed"} | options
    return sc.generators.polycrystal(n, grains, create_using=csr_array, **options)


def core_score(positions, planted, labels, box=None, depth=2.0):
    """ARI away from the planted boundaries, where a particle's grain is beyond doubt."""
    near = sc.contact_graph(positions, cutoff=depth, box=box, create_using=csr_array).tocoo()
    core = np.ones(len(planted), bool)
    core[near.row[planted[near.row] != planted[near.col]]] = False
    return adjusted_rand_score(planted[core], labels[core])


def grain_sizes(labels):
    sizes = np.bincount(labels)
    return sizes[sizes > 1].tolist()


def shaken(sites, noise=0.04, seed=0):
    return sites + np.random.default_rng(seed).normal(0, noise, sites.shape)


def turn(lattice, degrees, axis=(0, 0, 1)):
    matrix = Rotation.from_rotvec(np.multiply(axis, degrees / np.linalg.norm(axis)), degrees=True)
    size = CRYSTALS[lattice].dimensions
    return matrix.as_matrix()[:size, :size].T


def bicrystal(lattice, degrees, axis=(0, 0, 1), radius=None):
    ball = CRYSTALS[lattice].ball(radius or {2: 30, 3: 10}[CRYSTALS[lattice].dimensions])
    left, right = ball, ball @ turn(lattice, degrees, axis)
    left, right = left[left[:, 0] < 0], right[right[:, 0] > 0]
    sites = np.concatenate([left, right[KDTree(left).query(right)[0] > 0.8]])
    return shaken(sites, 0.02), (sites[:, 0] > 0).astype(int)


def stacked(sequence):
    """Close-packed layers in the given order, and the layer of each site."""
    sheet = CRYSTALS["triangular"].ball(9)
    layers = [
        np.c_[
            sheet + "ABC".index(name) * np.array([0.5, 12**-0.5]), [z * (2 / 3) ** 0.5] * len(sheet)
        ]
        for z, name in enumerate(sequence)
    ]
    return shaken(np.concatenate(layers), 0.03), np.repeat(np.arange(len(sequence)), len(sheet))


def test_harmonics_obey_the_addition_theorem():
    directions = np.random.default_rng(0).normal(size=(50, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    vectors = np.empty((50, 13), np.float32)
    mean_harmonics(np.ones(50, np.int64), 3 * directions.astype(np.float32), vectors)
    expected = eval_legendre(6, directions @ directions.T)
    np.testing.assert_allclose(vectors @ vectors.T, expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("lattice", CRYSTALS)
def test_hot_strained_polycrystals(lattice, seed):
    A = polycrystal(6000, 4, lattice=lattice, periodic=bool(seed % 2), seed=seed)
    strain = np.eye(A.pos.shape[1])
    strain[0, 0], strain[1, 0] = 1.03, 0.04
    box = sc.Box(sc.Box(A.box).cell @ strain) if seed % 2 else None
    labels = sc.grain_communities(A.pos @ strain, box=box, seed=seed)
    assert len(grain_sizes(labels)) == 4
    assert sum(grain_sizes(labels)) > 0.99 * len(labels)
    assert core_score(A.pos @ strain, A.grain, labels, box) > 0.99


@pytest.mark.parametrize("lattice", CRYSTALS)
def test_a_hot_single_crystal_is_one_grain(lattice):
    sites = CRYSTALS[lattice].ball({2: 30, 3: 9}[CRYSTALS[lattice].dimensions])
    assert not sc.grain_communities(shaken(sites, 0.07), seed=0).any()


def test_a_bent_crystal_is_one_grain():
    x, y = CRYSTALS["triangular"].ball(100).T
    x, y = x[abs(y) < 12], y[abs(y) < 12] + 600  # its two ends differ by 19°
    assert not sc.grain_communities(shaken(np.c_[y * np.sin(x / 600), y * np.cos(x / 600)])).any()


@pytest.mark.parametrize(("lattice", "radius"), [("triangular", 50), ("fcc", 15), ("bcc", 15.5)])
def test_a_grain_within_one_a_hundred_times_its_size(lattice, radius):
    crystal = CRYSTALS[lattice]
    small = radius / 100 ** (1 / crystal.dimensions)
    matrix, inner = crystal.ball(radius), crystal.ball(small) @ turn(lattice, 27)
    sites = shaken(np.concatenate([inner, matrix[np.linalg.norm(matrix, axis=1) > small + 0.6]]))
    labels = sc.grain_communities(sites, seed=0)
    assert labels.max() == 1
    assert labels[: len(inner)].mean() > 0.7
    assert labels[len(inner) :].mean() < 0.002
    assert not sc.grain_communities(sites, min_size=3 * len(inner), seed=0).any()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_gas_has_no_grain(dimensions, seed):
    positions = np.random.default_rng(seed).random((5000, dimensions))
    assert not grain_sizes(sc.grain_communities(positions, seed=seed))


@pytest.mark.parametrize("lattice", ["triangular", "fcc"])
def test_the_melt_around_a_nucleus_comes_out_alone(lattice):
    size = CRYSTALS[lattice].dimensions
    sites = CRYSTALS[lattice].ball({2: 40, 3: 13}[size])
    radii, edge = np.linalg.norm(sites, axis=1), {2: 14, 3: 5}[size]
    positions = np.where((radii < edge)[:, None], shaken(sites), shaken(sites, 0.3))
    labels = sc.grain_communities(positions, seed=0)
    assert len(grain_sizes(labels)) == 1
    assert not labels[radii < edge - 1].any()
    assert labels[radii > edge + 3].all()
    assert not grain_sizes(sc.grain_communities(positions, min_size=2000, seed=0))


@pytest.mark.parametrize(
    "sequence", ["ABCABCAB" + "ABCABCAB", "ABCABCAB" + "A" + "CABCABC", "ABABABAB" + "CACACACA"]
)
def test_a_stacking_fault_lies_within_its_grain(sequence):
    assert not sc.grain_communities(stacked(sequence)[0], seed=0).any()


@pytest.mark.parametrize(("hexagonal", "count"), [("CBCB", 1), ("CB" * 6, 3)])
def test_a_hexagonal_slab_is_a_fault_if_thin_and_a_phase_if_thick(hexagonal, count):
    sites, _ = stacked("ABCABCAB" + hexagonal + "CABCABCA")
    assert len(grain_sizes(sc.grain_communities(sites, seed=0))) == count


@pytest.mark.parametrize("shells", [9, 11])
def test_an_icosahedron_is_twenty_twins(shells):
    cluster = pytest.importorskip("ase.cluster").Icosahedron("Cu", shells)
    assert len(grain_sizes(sc.grain_communities(cluster, seed=0))) == 20


def test_crystals_that_touch_at_a_point_are_two_grains():
    sites = CRYSTALS["fcc"].ball(12)
    sites -= sites[np.linalg.norm(sites, axis=1).argmin()]
    sites = sites[abs(sites[:, 2]) >= abs(sites[:, :2]).sum(axis=1) - 1e-6]
    assert len(grain_sizes(sc.grain_communities(shaken(sites, 0.02), seed=0))) == 2


def test_a_narrow_grain_outlives_the_redrawing_of_its_boundaries():
    matrix = CRYSTALS["fcc"].ball(7)
    strip = matrix @ turn("fcc", 9)
    sites = np.r_[strip[abs(strip[:, 1]) < 1.4], matrix[abs(matrix[:, 1]) > 1.8]]
    assert len(grain_sizes(sc.grain_communities(shaken(sites, 0.01), seed=0))) == 3


def test_a_crystallite_below_the_default_size_needs_min_size():
    sites = shaken(CRYSTALS["triangular"].ball(2.1), 0.01)
    assert not grain_sizes(sc.grain_communities(sites, seed=0))
    assert grain_sizes(sc.grain_communities(sites, min_size=10, seed=0)) == [len(sites)]


def test_a_small_grain_of_a_warm_polycrystal_is_kept():
    A = polycrystal(6000, 8, noise=0.06, unequal=True, seed=3)
    assert len(grain_sizes(sc.grain_communities(A, seed=1))) == 8


def test_a_heap_of_coincident_particles_is_no_grain():
    gas = np.random.default_rng(0).random((3000, 3))
    assert not grain_sizes(sc.grain_communities(np.r_[gas, np.full((1500, 3), 0.5)], seed=0))


def test_clustered_points_get_few_bonds_each():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(3000, 3)) * rng.lognormal(0, 2, (3000, 1))
    assert sc.orientation_graph(points, create_using=csr_array).nnz < 30 * len(points)


def test_twins_are_two_grains_at_60_degrees():
    sites, layers = stacked("ABCABCAB" + "C" + "BACBACBA")
    labels = sc.grain_communities(sites, seed=0)
    assert labels.max() == 1
    assert adjusted_rand_score(layers[layers != 8] > 8, labels[layers != 8]) > 0.99
    assert sc.grain_boundaries(sites, labels).misorientation.item() == pytest.approx(60, abs=0.5)


@pytest.mark.parametrize(
    ("lattice", "degrees", "axis", "expected"),
    [
        ("triangular", 6, (0, 0, 1), 6),
        ("triangular", 40, (0, 0, 1), 20),
        ("square", 55, (0, 0, 1), 35),
        ("fcc", 6, (1, 2, 3), 6),
        ("fcc", 60, (0, 1, 0), 30),
        ("bcc", 38, (1, 1, 0), 38),
        ("diamond", 85, (1, 1, 1), 35),
        ("hcp", 40, (0, 0, 1), 20),
        ("hcp", 86, (1, 0, 0), 86),
    ],
)
def test_misorientation(lattice, degrees, axis, expected):
    sites, side = bicrystal(lattice, degrees, axis)
    labels = sc.grain_communities(sites, seed=0)
    assert core_score(sites, side, labels) > 0.98
    (row,) = sc.grain_boundaries(sites, labels).itertuples()
    assert (row.first, row.second) == (0, 1)
    assert row.misorientation == pytest.approx(expected, abs=0.6)
    links = sc.neighbour_graph(sites, create_using=csr_array).tocoo()
    assert row.bonds == np.count_nonzero(labels[links.row] < labels[links.col])


@pytest.mark.parametrize(("min_angle", "count"), [(1, 2), (None, 1)])
def test_min_angle(min_angle, count):
    sites = shaken(CRYSTALS["triangular"].ball(60), 0.005)
    right = sites[:, 0] > 0
    sites[right] = sites[right] @ turn("triangular", 2.2)
    sites = sites[abs(sites[:, 1]) < 7]
    assert len(grain_sizes(sc.grain_communities(sites, min_angle=min_angle, seed=0))) == count


def test_every_kind_of_input_gives_the_same_grains():
    A = polycrystal(2500, 4, seed=1)
    labels = sc.grain_communities(A.pos, seed=3)
    G = nx.empty_graph((i, "a") for i in range(2500))
    places = dict(zip(G, A.pos, strict=True))
    g = igraph.Graph(2500, vertex_attrs={"x": A.pos[:, 0], "y": A.pos[:, 1]})
    assert sc.grain_communities(G, pos=places, seed=3) == [
        {(i, "a") for i in np.flatnonzero(labels == grain)} for grain in range(4)
    ]
    assert sc.grain_communities(g, seed=3).membership == labels.tolist()
    for same in (A, pandas.DataFrame(A.pos, columns=["x", "y"]), A.pos * 2.0**-33):
        assert np.array_equal(sc.grain_communities(same, seed=3), labels)
    for layer in (np.insert(A.pos, axis, 5.0, axis=1) for axis in range(3)):
        assert adjusted_rand_score(sc.grain_communities(layer, seed=3), labels) > 0.98
    sc.register()
    assert g.community_grains(seed=3).membership == labels.tolist()
    assert len(nx.community.grain_communities(G, pos=places)) == 4


def test_one_seed_gives_one_result_on_any_number_of_threads():
    A = polycrystal(45_000, 8, lattice="fcc", noise=0.09, seed=0)
    runs = [sc.grain_communities(A, seed=seed, workers=n) for seed, n in [(1, 1), (1, 3), (2, 3)]]
    assert np.array_equal(runs[0], runs[1])
    assert 0.95 < adjusted_rand_score(runs[0], runs[2]) < 1


def test_a_box_that_may_be_open_is_not_wrapped_unasked():
    A = polycrystal(400, 2, periodic=True, seed=2)
    with pytest.raises(ValueError, match="periodic or open"):
        sc.grain_communities(sc.Particles(A.pos, box=sc.Box(A.box), unstated_axes=(0, 1)))


def test_a_grain_joins_up_through_the_box():
    A = polycrystal(4000, 3, periodic=True, seed=2)
    inside = sc.Box(A.box).wrap(A.pos + 11.0)
    assert len(grain_sizes(sc.grain_communities(inside, box=A.box, seed=0))) == 3
    assert len(grain_sizes(sc.grain_communities(inside, seed=0))) > 3


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("count", range(6))
def test_a_handful_of_particles_are_alone(count, dimensions):
    positions = np.random.default_rng(count).random((count, dimensions))
    assert sorted(sc.grain_communities(positions)) == list(range(count))
    assert len(sc.orientation_graph(positions)) == len(sc.neighbour_graph(positions)) == count
    assert sc.grain_boundaries(positions, np.arange(count)).empty


def test_awkward_positions():
    sites = shaken(CRYSTALS["triangular"].ball(15))
    assert not sc.grain_communities(np.concatenate([sites, sites[:5]])).any()
    assert grain_sizes(sc.grain_communities(np.concatenate([sites, [[1e9, 0]]]))) == [len(sites)]
    with pytest.raises(ValueError, match="coincide"):
        sc.grain_communities(np.concatenate([sites, sites]))
    with pytest.raises(ValueError, match="position of node 1 "):
        sc.grain_communities([[0, 0], [math.nan, 0]])
    with pytest.raises(ValueError, match="Cartesian"):
        sc.grain_communities(sites, box="geographic")
    with pytest.raises(ValueError, match="no positions"):
        sc.grain_communities(nx.path_graph(4))


@pytest.mark.parametrize("kind", [nx.Graph, igraph.Graph, csr_array])
def test_the_orientation_graph_serves_the_other_functions(kind):
    sites, side = bicrystal("triangular", 25, radius=14)
    G = sc.orientation_graph(sites, create_using=kind)
    assert type(sc.orientation_graph(G)) is type(G)
    assert sc.potts_energy(G, side, 1) == sc.potts_energy(G, side, 1, missing_weight=1)
    found = sc.potts_communities(G, 1e-4, seed=0)
    assert sc.potts_energy(G, found, 1e-4) <= sc.potts_energy(G, side, 1e-4) < 0
    assert sc.resolution_scan(G, [1e-4, 1e-2], replicas=2, seed=0)["energy"][0] < 0
    assert math.isfinite(sc.geometric_modularity(G, found))


def test_orientation_weights_attract_within_grains_and_repel_across():
    sites, side = bicrystal("fcc", 30)
    A = sc.orientation_graph(sites, create_using=csr_array).tocoo()
    deep = abs(sites[A.row, 0]) > 3
    assert (A.data[side[A.row] != side[A.col]] < 0).mean() > 0.99
    assert (A.data[deep] > 0).mean() > 0.8


@pytest.mark.parametrize(
    ("name", "target"),
    [(name, 0.998) for name in ["cu_1000K", "fe_600K", "mg_300K", "si_600K", "cu_nuclei"]]
    + [("cu_textured", 0.994), ("lj2d_warm", 0.999)],
)
def test_simulated_polycrystals(real_data, name, target):
    atoms = sc.read_particles(real_data / "grains" / f"{name}.dump.gz")
    labels, core = sc.grain_communities(atoms, seed=0), atoms.columns["core"] == 1
    labels[np.bincount(labels)[labels] == 1] = -1
    assert adjusted_rand_score(atoms.columns["planted"][core], labels[core]) >= target
    assert labels.max() <= atoms.columns["planted"].max()


def test_a_2d_glass_has_no_lattice(real_data):
    glass = next(iter(sc.read_trajectory(real_data / "glass" / "binary2d_triclinic.atom")))
    assert sum(grain_sizes(sc.grain_communities(glass, seed=0))) < 0.01 * len(glass)


def test_a_simulated_glass_has_no_grain(real_data):
    for frame in sc.read_trajectory(real_data / "glass" / "ka3d_1000_multiframe.atom"):
        assert not grain_sizes(sc.grain_communities(frame, seed=0))


@pytest.mark.parametrize("name", ["granular/packing7428.csv", "grains/colloid_trackpy.csv"])
def test_seeds_agree_on_real_packings(real_data, name):
    particles = sc.read_particles(real_data / name)
    first, *others = (sc.grain_communities(particles, seed=seed) for seed in range(3))
    assert min(adjusted_rand_score(first, other) for other in others) >= 0.98


def test_faulted_slabs_of_compressed_copper_are_no_grains(real_data):
    copper = np.load(real_data / "crystals" / "copper_compressed.npz")
    labels = sc.grain_communities(copper["positions"], box=copper["box"], seed=0)
    assert len(grain_sizes(labels)) == 2


@pytest.mark.parametrize("seed", range(10))
def test_a_quench_is_split_into_its_twins_with_a_warning(real_data, seed):
    quench = np.load(real_data / "crystals" / "quench.npz")
    with pytest.warns(sc.UnstablePartitionWarning, match="another seed"):
        labels = sc.grain_communities(quench["positions"], box=quench["box"], seed=seed)
    known = quench["labels"] >= 0
    assert adjusted_rand_score(quench["labels"][known], labels[known]) >= 0.85
