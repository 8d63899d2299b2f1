"""`contact_graph` against the contacts that simulators list, as positions get worse."""

import warnings

import numpy as np
from harness import DATA, table
from scipy.sparse import csr_array

import nx_spatialcomm as sc

SEEDS = 5
#: What is done to positions, in diameters, from a random origin.
CONDITIONS = {
    "As written": None,
    "Rounded to 1/1000 of a diameter": lambda x, rng: x.round(3),
    "Whole pixels, 30 to a diameter": lambda x, rng: np.rint(30 * x) / 30,
    "Noise of 1% of a diameter": lambda x, rng: rng.normal(x, 0.01),
    "Noise of 5% of a diameter": lambda x, rng: rng.normal(x, 0.05),
}
TOLERANCES = np.r_[0, np.geomspace(1e-4, 0.25, 24)]
INTRODUCTION = """## Contacts

`contact_graph` with no options is scored against the simulator's own list of contacts, by F1: the
harmonic mean of the shares of true contacts found and of found contacts that are true. The
positions are taken as written, and then moved to a random origin and rounded or blurred; those rows
are means of {seeds} seeds. The peer is the plain rule with no tolerance: a distance of at most
R_i + R_j. The last column is the best that any one tolerance can do, chosen with the answer in
hand. Both samples were held out when the rules for rounded positions and for the warning were set.

"""


def samples():
    folder = DATA / "granular"
    spheres = sc.read_particles(folder / "liggghts_compress4000.liggghts")
    yield "LIGGGHTS, 415 spheres", spheres, folder / "liggghts_pair4000.txt"
    discs = sc.read_particles(folder / "shear_atoms.dump.gz", 16)
    yield "LAMMPS, 3,025 sheared discs", discs, folder / "shear_pairs.dump.gz"


def scores(particles, positions, truth):
    """Return F1 by default, with no tolerance and with the best, and the number of warnings."""

    def f1(tolerance):
        found = sc.contact_graph(
            positions,
            particles.radii,
            tolerance=tolerance,
            box=particles.box,
            create_using=csr_array,
        )
        return 2 * found.multiply(truth).nnz / (found.nnz + truth.nnz)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return f1(None), f1(0), max(map(f1, TOLERANCES)), len(caught)


def section():
    rows = []
    for name, particles, path in samples():
        truth = sc.read_contacts(path, particles, create_using=csr_array)
        truth.data[:] = 1
        diameter = 2 * particles.radii.mean()
        for condition, spoil in CONDITIONS.items():
            results = []
            for rng in map(np.random.default_rng, range(SEEDS if spoil else 1)):
                seen = particles.positions
                if spoil:
                    seen = diameter * spoil(seen / diameter + rng.random(seen.shape[1]), rng)
                results.append(scores(particles, seen, truth))
            ours, plain, best, warned = np.mean(results, axis=0)
            rows.append(
                {
                    "Sample": name,
                    "Positions": condition,
                    "Default": f"{ours:.3f}",
                    "Warned": f"{warned:.0%}",
                    "No tolerance": f"{plain:.3f}",
                    "Best tolerance": f"{best:.3f}",
                }
            )
    return INTRODUCTION.format(seeds=SEEDS) + table(rows)
