"""Which particles touch, when the positions are exact, rounded or measured."""

import re

import numpy as np
import pytest
from scipy.sparse import csr_array

import nx_spatialcomm as sc

pytestmark = pytest.mark.filterwarnings("error")


def contacts(positions, radii=0.5, **options):
    return sc.contact_graph(positions, radii, create_using=csr_array, **options)


def written(values, form):
    return np.char.mod(form, values).astype(float)


def errors(found, truth):
    """Return the contacts that were missed or made up, as a share of the true ones."""
    return (found != truth).nnz / truth.nnz


ROUNDINGS = {
    "float32": lambda x: x.astype(np.float32),
    "%g": lambda x: written(x, "%g"),
    "%.8f": lambda x: written(x, "%.8f"),
    "%.4f": lambda x: written(x, "%.4f"),
    "scaled": lambda x: written(x / 77.7, "%g") * 77.7,
}


@pytest.mark.parametrize("rounded", ROUNDINGS.values(), ids=ROUNDINGS)
@pytest.mark.parametrize("seed", range(3))
def test_rounding_loses_no_contact(rounded, seed):
    for A in (
        sc.generators.polycrystal(600, 3, radius=0.5, seed=seed, create_using=csr_array),
        sc.generators.fcc_lattice(3 + seed, radius=0.5, create_using=csr_array),
    ):
        truth = contacts(A.pos, tolerance=1e-9)
        assert errors(contacts(rounded(A.pos)), truth) < 0.002
        assert errors(contacts(rounded(A.pos), None, cutoff=1), truth) < 0.002


FRAMES = [(1, 0), (1, -17.3), (10, 0), (1e-6 / 3, 1e-3), (7.7, 1e4)]


@pytest.mark.parametrize("steps", [10, 13.7, 30, 100, 1000, 1e5])
def test_a_rounded_lattice_keeps_every_contact_with_any_origin_and_unit(steps):
    for A in (
        sc.generators.hexagonal_lattice(40, 40, radius=0.5, create_using=csr_array),
        sc.generators.fcc_lattice(4, radius=0.5, create_using=csr_array),
    ):
        for unit, origin in FRAMES:
            seen = np.rint(A.pos * steps) / steps * unit + origin
            assert errors(contacts(seen, unit / 2), A) == 0
            assert errors(contacts(seen, None, cutoff=unit), A) == 0


@pytest.mark.parametrize(("noise", "steps"), [(0, 20), (0, 1000), (0.01, 1e9), (0.02, 15)])
def test_the_contacts_of_a_packing_do_not_depend_on_origin_or_unit(noise, steps):
    A = sc.generators.jammed_packing(
        200, [0.5, 0.7] * 100, 0.86, tolerance=0.05, seed=1, create_using=csr_array
    )
    seen = np.rint(np.random.default_rng(0).normal(A.pos, noise) * steps) / steps
    first, *others = (
        contacts(seen * unit + origin, A.radius * unit, box=sc.Box(A.box).cell * unit)
        for unit, origin in FRAMES
    )
    assert first.multiply(A).nnz > 0.97 * A.nnz
    assert all(errors(other, first) == 0 for other in others)


def test_a_drowned_peak_is_warned_of_with_a_tolerance_that_mends_it():
    A = sc.generators.jammed_packing(
        400, 0.5, 0.645, dimensions=3, tolerance=0.05, seed=0, create_using=csr_array
    )
    seen = np.random.default_rng(0).normal(A.pos, 0.05)
    with pytest.warns(UserWarning, match="half of the contacts are lost") as caught:
        contacts(seen, box=A.box)
    tolerance = float(re.search(r"such as ([\d.]+)", str(caught[0].message))[1])
    assert contacts(seen, box=A.box, tolerance=tolerance).multiply(A).nnz > 0.85 * A.nnz


def test_a_large_sample_is_judged_by_patches():
    A = sc.generators.hexagonal_lattice(200, 200, radius=0.5, create_using=csr_array)
    assert errors(contacts(written(A.pos, "%g")), A) == 0


def test_a_few_particles_are_taken_at_their_word():
    assert contacts([[0, 0], [1, 0], [0.5, 0.866026]]).nnz == 6
    assert contacts([[0, 0], [1, 0], [2.001, 0]]).nnz == 2
    assert contacts([[0, 0], [1, 0], [2.001, 0]], tolerance=0.002).nnz == 4


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("dimensions", "contact"), [(2, "linear"), (3, "hertz")])
def test_simulated_contacts_stay_exact_and_measured_ones_are_found(seed, dimensions, contact):
    fraction = 0.86 if dimensions == 2 else 0.67
    A = sc.generators.jammed_packing(
        150,
        [0.5, 0.7] * 75,
        fraction,
        dimensions=dimensions,
        contact=contact,
        tolerance=0.05,
        seed=seed,
        create_using=csr_array,
    )
    for shift in (0, 1000):
        assert errors(contacts(A.pos + shift, A.radius, box=A.box), A) == 0
    seen = A.pos + np.random.default_rng(seed).normal(0, 0.004, A.pos.shape)
    assert errors(contacts(seen, 0.96 * A.radius, box=A.box, tolerance=0), A) > 0.8
    assert errors(contacts(seen, 0.96 * A.radius, box=A.box), A) < 0.15


@pytest.mark.parametrize("seed", range(4))
def test_the_low_peak_of_a_noisy_3d_packing_is_found(seed):
    A = sc.generators.jammed_packing(
        400, 0.5, 0.645, dimensions=3, tolerance=0.05, seed=seed, create_using=csr_array
    )
    seen = A.pos + np.random.default_rng(seed).normal(0, 0.025, A.pos.shape)
    assert contacts(seen, box=A.box).multiply(A).nnz > 0.95 * A.nnz


def test_real_spaces_are_no_contacts():
    lattice = sc.generators.hexagonal_lattice(20, 20, radius=0.5, create_using=csr_array).pos
    assert not contacts(written(1.02 * lattice, "%g")).nnz
    assert not contacts(1.01 * np.indices((20, 20)).reshape(2, -1).T).nnz
    assert not contacts([1.01, 1.1] * np.indices((20, 20)).reshape(2, -1).T).nnz
    for seed in range(10):
        gas = np.random.default_rng(seed).uniform(0, 20, (400, 2))
        assert errors(contacts(gas), contacts(gas, tolerance=0)) == 0


def test_a_photoelastic_frame_and_our_own_output(real_data):
    path = real_data / "granular/pegs_particle_positions.txt"
    assert contacts(sc.read_particles(path, columns="frame,id,x,y,r,edge"), None).nnz == 2 * 52
    assert contacts(sc.read_particles(real_data / "stored-0.1/domains.xyz"), None).nnz == 2 * 1064


@pytest.mark.parametrize("kind", [None, csr_array])
def test_the_graph_remembers_its_cutoff(kind):
    crystal = sc.generators.polycrystal(300, 2, radius=0.5, seed=1, create_using=csr_array)
    G = sc.contact_graph(crystal.pos, cutoff=1.3, create_using=kind)
    scan = sc.resolution_scan(G, [0.1], seed=1)
    assert scan.default_ranking == "geometric_modularity"
    told = sc.resolution_scan(G, [0.1], seed=1, cutoff=1.3)
    assert scan["geometric_modularity"] == told["geometric_modularity"]


def test_particles_without_radii_join_their_first_shell():
    crystal = sc.generators.fcc_lattice(4, periodic=True, create_using=csr_array)
    hot = crystal.pos + np.random.default_rng(0).normal(0, 0.02, crystal.pos.shape)
    found = contacts(hot, None, box=crystal.box)
    assert errors(found, crystal) == 0
    assert 1.1 < found.cutoff < 1.3
