import math
from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array

import nx_spatialcomm as sc
from nx_spatialcomm.core import tasks
from nx_spatialcomm.generators import packings
from nx_spatialcomm.generators.dem import ContactLaw, Simulation, masses_of

RADIUS = 0.01


def advance(simulation, steps):
    tasks.run(lambda team: simulation.run(steps, team), work=0)


def collide(law, dimensions, speed=0.1, sideways=0.0):
    """Return two equal particles after they meet, and how long they were in contact."""
    positions = np.zeros((2, dimensions))
    positions[1, 0] = 2 * RADIUS
    simulation = Simulation(positions, np.full(2, RADIUS), law, 1e-3 * RADIUS)
    simulation.time_step /= 100
    simulation.bodies.velocities[:, :2] = np.outer([0.5, -0.5], [speed, sideways])
    advance(simulation, 2)
    while np.linalg.norm(np.diff(simulation.bodies.positions, axis=0)) < 2 * RADIUS:
        advance(simulation, 1)
    return simulation.bodies, simulation.steps * simulation.time_step


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("restitution", [1.0, 0.8, 0.4])
def test_linear_collision_time_and_restitution(dimensions, restitution):
    bodies, duration = collide(ContactLaw("linear", 1e7, restitution, 0), dimensions)
    expected = math.hypot(math.pi, math.log(restitution)) * math.sqrt(bodies.masses[0] / 2 / 1e7)
    assert duration == pytest.approx(expected, rel=0.01)
    assert np.diff(bodies.velocities[:, 0]) / 0.1 == pytest.approx(restitution, rel=0.01)


@pytest.mark.parametrize("speed", [0.05, 0.5])
def test_hertz_collision_time_and_restitution(speed):
    bodies, duration = collide(ContactLaw("hertz", 1e10, 1, 0), 3, speed)
    deepest = (1.25 * bodies.masses[0] / 2 * speed**2 / (1e10 * math.sqrt(RADIUS / 2))) ** 0.4
    assert duration == pytest.approx(2.9433 * deepest / speed, rel=0.01)
    bodies, _ = collide(ContactLaw("hertz", 1e10, 0.6, 0), 3, speed)
    assert np.diff(bodies.velocities[:, 0]) / speed == pytest.approx(0.6, rel=0.01)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_sliding_contact_is_at_the_coulomb_limit(dimensions):
    bodies, _ = collide(ContactLaw("linear", 1e10, 1, 0.2), dimensions, sideways=0.5)
    normal, tangential = np.array([0.05, 0.25]) - bodies.velocities[0, :2]
    assert tangential / normal == pytest.approx(0.2, rel=0.02)
    torque_impulse = np.linalg.norm(bodies.spins[0]) * bodies.inertias[0]
    assert torque_impulse == pytest.approx(RADIUS * bodies.masses[0] * tangential, rel=0.02)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(
    "law", [ContactLaw("linear", 1e5, 0.6, 0.5), ContactLaw("hertz", 1e8, 0.6, 0.5)]
)
def test_momentum_and_angular_momentum_are_conserved(dimensions, law):
    rng = np.random.default_rng(0)
    positions = 2.5 * RADIUS * (np.indices([4] * dimensions).reshape(dimensions, -1).T - 1.5)
    radii = RADIUS * rng.uniform(0.8, 1.2, len(positions))
    simulation = Simulation(positions, radii, law, 0.1 * RADIUS)
    b = simulation.bodies
    b.velocities[:] = rng.normal(0, 0.2, positions.shape) - 10 * positions

    def momenta():
        x, p = (np.pad(v, [(0, 0), (0, 3 - dimensions)]) for v in (b.positions, b.velocities))
        p = p * b.masses[:, None]
        spin = np.pad(b.inertias @ b.spins, (3 - b.spins.shape[1], 0))
        return [*p.sum(axis=0), *(np.cross(x, p).sum(axis=0) + spin)]

    before, energy = momenta(), simulation.kinetic_energy()
    advance(simulation, 2000)
    assert momenta() == pytest.approx(before, abs=1e-12)
    assert abs(b.spins).max() > 1
    assert simulation.kinetic_energy() < 0.8 * energy


@pytest.mark.parametrize(("dimensions", "contact"), [(2, "linear"), (3, "hertz")])
def test_the_reported_forces_balance_the_pull(dimensions, contact):
    radii = np.linspace(0.008, 0.012, 150)
    A = sc.generators.centripetal_packing(
        150,
        radii,
        dimensions=dimensions,
        contact=contact,
        friction=0,
        seed=1,
        create_using=csr_array,
    )
    weights = 9.81 * masses_of(radii, dimensions)
    net = -weights[:, None] * A.pos / np.linalg.norm(A.pos, axis=1, keepdims=True)
    contacts = A.force.tocoo()
    normals = A.pos[contacts.row] - A.pos[contacts.col]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    np.add.at(net, contacts.row, contacts.data[:, None] * normals)
    assert np.sort(np.linalg.norm(net, axis=1))[-2] < 0.02 * weights.mean()


def test_equal_discs_crystallise_with_small_overlaps():
    G = sc.generators.centripetal_packing(1500, seed=1)
    assert np.bincount([degree for _, degree in G.degree]).argmax() == 6
    assert max(overlap for *_, overlap in G.edges(data="overlap")) < 0.03 * 2 * RADIUS


def test_particles_that_pack_well_are_pressed_until_they_jam():
    radii = np.repeat([1, 0.15], [14, 120])  # the small ones hide between the large
    pack = partial(sc.generators.jammed_packing, 134, radii, tolerance=0.1)
    with pytest.raises(ValueError, match=r"do not jam at a packing fraction of 0\.9"):  # noqa: PT012
        for seed in range(40):  # about one start in four stays loose
            pack(0.9, seed=seed)
    G = pack(seed=seed)
    assert math.pi * (radii**2).sum() / sc.Box(G.graph["box"]).volume > 0.91
    assert G.number_of_edges() >= 28


def test_a_run_that_does_not_settle_says_so():
    with pytest.raises(RuntimeError, match="did not settle"):
        sc.generators.centripetal_packing(100, max_steps=200)
    with pytest.raises(RuntimeError, match="did not settle in 100 steps"):
        sc.generators.jammed_packing(100, max_steps=100)


PACKINGS = {
    "centripetal": partial(sc.generators.centripetal_packing, 12, seed=1),
    "jammed": partial(sc.generators.jammed_packing, 30, seed=1),
}


@pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
@pytest.mark.parametrize("contact", ["linear", "hertz"])
def test_a_packing_obeys_the_contact_law_that_is_asked_for(pack, contact, monkeypatch):
    laws = []
    monkeypatch.setattr(packings, "ContactLaw", lambda *law: laws.append(law) or ContactLaw(*law))
    G = pack(contact=contact, stiffness=3e6, restitution=0.3, friction=0.1, tolerance=0.1)
    assert laws == [(contact, 3e6, 0.3, 0.1)]
    forces, overlaps = np.array([(d["force"], d["overlap"]) for *_, d in G.edges(data=True)]).T
    hertz = np.sqrt(RADIUS / 2 * overlaps) if contact == "hertz" else 1
    assert forces == pytest.approx(3e6 * overlaps * hertz)


@pytest.mark.parametrize("name", PACKINGS)
def test_tolerance_bounds_the_net_force_on_every_particle(name):
    A = PACKINGS[name](friction=0, tolerance=1e-6, create_using=csr_array)
    contacts, net, scale = A.force.tocoo(), 0 * A.pos, A.force.data.mean()
    normals = A.pos[contacts.row] - A.pos[contacts.col]
    if name == "jammed":
        normals = sc.Box(A.box).minimum_image(normals)
    else:
        scale = 9.81 * masses_of(A.radius, 2).mean()
        net = -scale * A.pos / np.linalg.norm(A.pos, axis=1, keepdims=True).clip(RADIUS)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    np.add.at(net, contacts.row, contacts.data[:, None] * normals)
    assert np.linalg.norm(net, axis=1).max() < 2e-6 * scale
