"""From files and positions to graphs and scores, at a million particles."""

import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import ase.io
import numpy as np
from harness import duration, in_new_process, peak_bytes, table, timed
from inputs import diluted_sites, warm_fcc
from scipy.sparse import csr_array
from scipy.spatial import KDTree

import nx_spatialcomm as sc
from nx_spatialcomm.space.nearest import nearest_neighbours
from nx_spatialcomm.space.neighbours import neighbour_pairs

PARTICLES = 1_000_000

# What a user of igraph would write for the same job.
IGRAPH_SCRIPT = """
import sys, igraph, pandas, scipy.spatial
table = pandas.read_csv(sys.argv[1])
pairs = scipy.spatial.KDTree(table[["x", "y"]]).query_pairs(1.001, output_type="ndarray")
found = igraph.Graph(len(table), pairs).community_leiden("CPM", resolution=0.01 / 1.01)
table.assign(community=found.membership).to_csv(sys.argv[2])
"""


def row(job, seconds, peer, theirs):
    return {
        "Job": job,
        "Time": duration(seconds),
        "Peer": peer,
        "Faster by": f"{theirs / seconds:.1f}×",
    }


def neighbour_rows(name, positions, cutoff):
    def tree(**options):
        return KDTree(positions, **options).query_pairs(cutoff, output_type="ndarray")

    theirs = min(
        timed(tree, 1)[0], timed(partial(tree, balanced_tree=False, compact_nodes=False))[0]
    )
    seconds, A = timed(partial(sc.contact_graph, positions, cutoff / 2, create_using=csr_array))
    scoring, _ = timed(partial(sc.geometric_modularity, A, sc.potts_communities(A, 0.01, seed=0)))
    yield row(f"`contact_graph`, {name}", seconds, "KD-tree", theirs)
    yield row(f"`geometric_modularity`, {name}", scoring, "KD-tree", theirs)


def dump_row(folder):
    rng, path = np.random.default_rng(0), folder / "atoms.dump"
    header = f"ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n{PARTICLES}\nITEM: BOX BOUNDS pp pp pp\n"
    header += "0 100\n" * 3 + "ITEM: ATOMS id type x y z"
    columns = [
        rng.permutation(PARTICLES) + 1,
        np.ones(PARTICLES),
        *rng.uniform(0, 100, (3, PARTICLES)),
    ]
    np.savetxt(path, np.transpose(columns), "%d %d %g %g %g", header=header, comments="")
    theirs, _ = timed(partial(ase.io.read, path, format="lammps-dump-text"), 2)
    return row(
        "`read_particles`, a dump", timed(partial(sc.read_particles, path))[0], "ASE", theirs
    )


def command_row(folder):
    path, output = folder / "discs.csv", folder / "out.csv"
    np.savetxt(path, diluted_sites(PARTICLES), "%.4f", ",", header="x,y", comments="")
    detect = ["-m", "nx_spatialcomm", "detect", path, "--cutoff", "1.001", "--resolution", "0.01"]
    seconds, theirs = (
        timed(
            partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True), 1
        )[0]
        for words in ([*detect, "-o", output], ["-c", IGRAPH_SCRIPT, path, output])
    )
    return row("`nx-spatialcomm detect`, CSV to CSV", seconds, "pandas, KD-tree and igraph", theirs)


def builders():
    spheres = np.random.default_rng(0).permutation(warm_fcc(PARTICLES))
    rows = [
        *neighbour_rows("2D", diluted_sites(PARTICLES), 1.001),
        *neighbour_rows("3D", spheres, 1.05),
    ]
    with tempfile.TemporaryDirectory() as folder:
        return table([*rows, dump_row(Path(folder)), command_row(Path(folder))])


def _potential_row(atoms):
    positions = 1.12 * warm_fcc(atoms)
    before = peak_bytes()
    seconds, A = timed(partial(sc.potential_graph, positions, create_using=csr_array), 1)
    return {
        "Atoms": f"{len(positions):,}",
        "Pairs": f"{A.nnz // 2:,}",
        "Time": duration(seconds),
        "Peak memory per pair": f"{(peak_bytes() - before) / (A.nnz // 2):.0f} bytes",
    }


def potentials():
    return table([in_new_process(_potential_row, atoms) for atoms in (PARTICLES // 4, PARTICLES)])


def measures():
    rows = []
    for lattice, count, periodic in [
        ("fcc", 76_500, True),
        ("fcc", 765_000, True),
        ("fcc", 765_000, False),
        ("triangular", PARTICLES, True),
    ]:
        shape = {"lattice": lattice, "noise": 0.05, "periodic": periodic}
        A = sc.generators.polycrystal(count, count // 7500, seed=1, create_using=csr_array, **shape)
        atoms = sc.Particles(A.pos, box=sc.Box(A.box) if periodic else None)
        search, grains = timed(partial(sc.grain_communities, atoms, seed=1), 2)
        seconds, _ = timed(partial(sc.community_table, atoms, grains), 2)
        rows.append(
            {
                "Polycrystal": f"{lattice}, {'periodic' if periodic else 'with a free surface'}",
                "Atoms": f"{len(atoms):,}",
                "`community_table`": duration(seconds),
                "`grain_communities`": duration(search),
            }
        )
    return table(rows)


def clustered_shells():
    rows = []
    for count in (100_000, 1_000_000):
        rng = np.random.default_rng(0)
        positions = rng.normal(size=(count, 3)) * rng.lognormal(0, 2, (count, 1))
        shells, A = timed(partial(sc.neighbour_graph, positions, create_using=csr_array), 1)
        nearest, _ = timed(partial(nearest_neighbours, positions, 12), 1)
        theirs, _ = timed(lambda x=positions: KDTree(x).query(x, 13, workers=-1), 1)
        rows.append(
            {
                "Clustered points": f"{count:,}",
                "`neighbour_graph`": duration(shells),
                "Mean degree": f"{A.nnz / count:.1f}",
                "The 12 nearest": duration(nearest),
                "SciPy's KD-tree": duration(theirs),
            }
        )
    return table(rows)


def periodic_search():
    positions, box = np.random.default_rng(0).random((8000, 3)), sc.Box([1, 1, 1])
    cases = {
        "8,000 particles, cutoff 0.45 L": 0.225,
        "8,000 particles, one of radius 0.6 L": np.r_[0.6, np.full(7999, 0.05)],
    }
    rows = []
    for name, reach in cases.items():
        seconds, _ = timed(lambda reach=reach: neighbour_pairs(positions, reach, box))
        tracemalloc.start()
        size = sum(part.nbytes for part in neighbour_pairs(positions, reach, box))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        row = {"Case": name, "Time": duration(seconds), "The pairs": f"{size / 1e6:.0f} MB"}
        rows.append(row | {"Peak, over that": f"{peak / size:.1f}×"})
    return table(rows)


BENCHMARKS = {
    "builders": builders,
    "periodic-search": periodic_search,
    "potentials": potentials,
    "measures": measures,
    "clustered-shells": clustered_shells,
}
