from itertools import combinations, permutations

import ase.build
import ase.io
import numpy as np
import pytest
from ase.calculators.lj import LennardJones
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc

SPACING = 2 ** (1 / 6)


def lennard_jones(r, epsilon=1, sigma=1):
    return 4 * epsilon * ((sigma / r) ** 12 - (sigma / r) ** 6)


def pair_energies_of(G):
    return {(u, v): -G.graph["missing_weight"] - w for u, v, w in G.edges(data="weight")}


@pytest.fixture
def mixture():
    rng = np.random.default_rng(0)
    sites = 1.1 * np.indices((5, 5, 5)).reshape(3, -1).T + rng.normal(0, 0.08, (125, 3))
    return sc.Particles(sites, types=rng.choice([1, 2], 125, p=[0.8, 0.2]), box=sc.Box([5.5] * 3))


def test_kob_andersen_equals_the_dense_formula(mixture):
    expected = {}
    for i, j in combinations(range(125), 2):
        kind = mixture.types[i] + mixture.types[j] - 2
        epsilon, sigma = (1, 1.5, 0.5)[kind], (1, 0.8, 0.88)[kind]
        r = np.linalg.norm((mixture.positions[i] - mixture.positions[j] + 2.75) % 5.5 - 2.75)
        if r <= 2.5 * sigma:
            expected[i, j] = lennard_jones(r, epsilon, sigma)
    for types in (mixture.types, np.where(mixture.types == 1, "P", "Ni"), 2 - mixture.types):
        G = sc.potential_graph(mixture, "kob-andersen", types=types)
        assert pair_energies_of(G) == pytest.approx(expected)
    bond = -6 * G.graph["missing_weight"]
    assert bond == pytest.approx(np.mean([v for v in expected.values() if v < bond / 2]))


def test_the_default_background_does_not_follow_the_cutoff():
    atoms = ase.build.bulk("Ar", a=1.59).repeat(9)
    atoms.rattle(0.05, seed=1)
    graphs = [sc.potential_graph(atoms, cutoff=d, create_using=csr_array) for d in (1.5, 2.5, 4)]
    assert [A.missing_weight for A in graphs] == pytest.approx([graphs[0].missing_weight] * 3, 0.01)


def test_a_function_reaches_the_first_shell_by_default():
    atoms = ase.build.bulk("Ar", a=1.59).repeat(5)
    assert {degree for _, degree in sc.potential_graph(atoms, lennard_jones).degree} == {12}


def test_triplets_end_at_the_three_body_cutoff():
    corner = [[0, 0], [1, 0], [0, 1]]
    G = sc.potential_graph(
        corner,
        lambda r: 0 * r,
        cutoff=2,
        background=0,
        three_body=lambda a, b, c: 1 + 0 * c,
        three_body_cutoff=1.2,
    )
    assert pair_energies_of(G) == {(0, 1): 0.5, (0, 2): 0.5, (1, 2): 0}


def test_lennard_jones_equals_ase_in_a_triclinic_cell():
    atoms = ase.build.bulk("Ar", a=5.3).repeat(6)
    atoms.rattle(0.1, seed=1)
    atoms.calc = LennardJones(epsilon=0.01, sigma=3.4, rc=8.5)
    energies = pair_energies_of(sc.potential_graph(atoms, epsilon=0.01, sigma=3.4))
    shift = len(energies) * lennard_jones(8.5, 0.01, 3.4)
    assert sum(energies.values()) - shift == pytest.approx(atoms.get_potential_energy())


def test_functions_and_tables_give_the_named_potential(mixture):
    epsilon = {(1, 1): 1, (2, 1): 2, (2, 2): 4}
    expected = pair_energies_of(sc.potential_graph(mixture, epsilon=epsilon))
    r = np.linspace(0.6, 2.5, 20_000)
    tables = {pair: (r, lennard_jones(r, depth)) for pair, depth in epsilon.items()}
    for G in (
        sc.potential_graph(mixture, lambda r, a, b: lennard_jones(r, a * b), cutoff=2.5),
        sc.potential_graph(mixture, tables),
    ):
        assert pair_energies_of(G) == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_three_body_energies_are_shared_between_the_two_bonds():
    positions = np.random.default_rng(0).uniform(0, 3, (12, 3))
    G = sc.potential_graph(
        positions, lambda r: 0 * r, cutoff=2, background=0, three_body=lambda a, b, c: a * b * c**2
    )
    expected = dict.fromkeys(G.edges, 0.0)
    for i in G:
        for j, k in permutations(G[i], 2):
            a, b = positions[[j, k]] - positions[i]
            expected[min(i, j), max(i, j)] += (a @ b) ** 2 / np.sqrt((a @ a) * (b @ b)) / 2
    assert pair_energies_of(G) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cutoff": 3}, "half the box, 2.75"),
        ({"potential": np.exp, "cutoff": 2}, "no two atoms attract"),
        ({"potential": lambda r: np.log(r - 1), "cutoff": 2}, "energy of atoms"),
        ({"potential": {(1, 1): ([0, 2], [-1, 0])}}, r"species \(1, 2\)"),
        ({"potential": ([1.05, 2], [-1, 0])}, "table starts at"),
        ({"potential": np.exp, "cutoff": 2, "epsilon": 2}, "epsilon applies to a named"),
        ({"potential": ([0, 2], [-1, 0]), "sigma": 2}, "sigma applies to a named"),
        ({"three_body_cutoff": 1}, "without three_body"),
        ({"potential": "morse"}, "morse"),
        ({"background": 0.1}, "background must be at most 0"),
    ],
)
def test_faults_are_named(mixture, options, cause):
    with pytest.raises(ValueError, match=cause):
        sc.potential_graph(mixture, **options)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("periodic", [True, False])
def test_an_ideal_gas_has_no_correlation(dimensions, periodic):
    rng, box = np.random.default_rng(0), sc.Box([6] * dimensions, periodic)
    frames = (
        sc.Particles(rng.uniform(0, 6, (600, dimensions)), types=np.arange(600) % 3 > 0, box=box)
        for _ in range(20)
    )
    correlations = sc.pair_correlation(frames, cutoff=2, bins=3)
    assert len(correlations) == 3
    assert np.array([g for _, g in correlations.values()]) == pytest.approx(1, abs=0.05)


def test_correlation_weights_bind_the_shells_of_a_lattice():
    sites = np.random.default_rng(0).normal(1.1 * np.indices((5, 5, 5)).reshape(3, -1).T, 0.03)
    G = sc.correlation_graph(sites, box=[5.5] * 3)
    assert G.has_edge(0, 4)  # across the box
    assert np.mean([G[v][v + 1]["weight"] > 0 for v in range(125) if v % 5 < 4]) > 0.8
    measured = sc.correlation_graph([[0, 0], [1, 0], [1.2, 0]], ([0.5, 1.5], [4, 2]), background=-1)
    assert pair_energies_of(measured) == pytest.approx({(0, 1): -2, (0, 2): -1.6, (1, 2): 1})
    assert measured.graph["missing_weight"] == 1


def test_vacancies_lie_on_boundaries_more_often_than_chance():
    lattice = sc.generators.hexagonal_lattice(50, 50, periodic=True, create_using=csr_array)
    vacant = np.random.default_rng(1).random(2500) < 0.03
    box = sc.Box(SPACING * sc.Box(lattice.box).cell)
    A = sc.potential_graph(SPACING * lattice.pos[~vacant], box=box, create_using=csr_array)
    labels = np.full(2500, -1)
    labels[~vacant] = sc.potts_communities(A, 0.2, effort=4, seed=1)
    on_boundary = np.array(
        [len(set(row) - {-1}) > 1 for row in labels[lattice.indices].reshape(-1, 6)]
    )
    assert on_boundary[vacant].mean() > 1.3 * on_boundary[~vacant].mean()


def test_the_scan_of_a_polycrystal_passes_through_its_grains():
    crystal = sc.generators.polycrystal(3000, 6, radius=SPACING / 2, seed=1, create_using=csr_array)
    scan = sc.resolution_scan(sc.potential_graph(crystal.pos, create_using=csr_array), seed=1)
    partitions = (scan.at(gamma).communities for gamma in scan.resolutions)
    assert max(adjusted_rand_score(crystal.grain, labels) for labels in partitions) > 0.99


def test_ase_opens_the_extended_xyz(mixture, tmp_path):
    ids = 7 * np.arange(125)
    particles = sc.Particles(mixture.positions, None, ids, mixture.types, mixture.box)
    for kind in (None, csr_array):
        G = sc.potential_graph(particles, "kob-andersen", create_using=kind)
        sc.write_xyz(tmp_path / "out.xyz", G, ids % 4)
        atoms = ase.io.read(tmp_path / "out.xyz")
        assert atoms.arrays["community"].tolist() == (ids % 4).tolist()
        assert atoms.arrays["id"].tolist() == ids.tolist()
        assert atoms.positions == pytest.approx(mixture.positions, abs=1e-7)
        assert atoms.cell.lengths() == pytest.approx(5.5)


def test_the_box_of_a_pair_correlation_may_be_given_apart(mixture):
    own = sc.pair_correlation(sc.Particles(mixture.positions, box=mixture.box), cutoff=2)
    np.testing.assert_equal(sc.pair_correlation(mixture.positions, cutoff=2, box=mixture.box), own)
