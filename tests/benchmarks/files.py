"""Reading files: beside their usual readers, and against the number of frames."""

import tempfile
from functools import partial
from pathlib import Path

import ase.build
import ase.io
import mdtraj
import networkx as nx
import numpy as np
import pandas as pd
from harness import duration, table, timed
from scipy.sparse import csr_array

import nx_spatialcomm as sc

ROWS = 1_000_000


def tables():
    """A million rows should take at most 1.5 times as long as in `pandas.read_csv`."""
    rng = np.random.default_rng(0)
    full = pd.DataFrame(rng.uniform(0, 1000, (ROWS, 4)), columns=["x", "y", "z", "radius"])
    short = full.round(4).assign(id=rng.permutation(ROWS), type=rng.choice(["Cu", "Zr"], ROWS))
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, data in {
            "x, y, radius; every digit": full[["x", "y", "radius"]],
            "id, x, y, z, radius": short.drop(columns="type"),
            "the same, with a type in words": short,
        }.items():
            data.to_csv(path := Path(folder, "particles.csv"), index=False)
            ours, theirs = (timed(partial(f, path))[0] for f in (sc.read_particles, pd.read_csv))
            times = {"`read_particles`": duration(ours), "`pandas.read_csv`": duration(theirs)}
            rows.append({"A million rows": name, **times, "Ratio": f"{ours / theirs:.2f}"})
    return table(rows)


def formats():
    """Each format beside the library that people would otherwise read it with."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for cells in (13, 29):  # GRO numbers only 99,999 atoms
            atoms = ase.build.bulk("Cu", cubic=True) * cells
            xyz, gro, xtc, edges = (f"{folder}/a.{e}" for e in ("xyz", "gro", "xtc", "edgelist"))
            for path in (xyz, gro):
                ase.io.write(path, atoms)
            (loaded := mdtraj.load(gro)).save(xtc)
            G = nx.gnm_random_graph(len(atoms) // 5, len(atoms), seed=1)
            nx.set_edge_attributes(G, 1.5, "weight")
            nx.write_weighted_edgelist(G, edges)
            for name, path, read, peer, theirs in [
                ("Extended XYZ", xyz, sc.read_particles, "ASE", ase.io.read),
                ("GRO", gro, sc.read_particles, "ASE", ase.io.read),
                ("XTC", xtc, sc.read_particles, "MDTraj", partial(mdtraj.load, top=loaded.top)),
                ("Edge list", edges, sc.read_graph, "NetworkX", nx.read_weighted_edgelist),
            ]:
                ours, other = (duration(timed(partial(f, path))[0]) for f in (read, theirs))
                size = f"{len(atoms):,}"
                rows.append(
                    {"Format": name, "Rows": size, "Ours": ours, "Peer": f"{peer}: {other}"}
                )
    return table(rows)


def _dump(kind, names, rows, frames):
    text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    body = f"ITEM: NUMBER OF {kind}\n{len(rows)}\nITEM: {kind} {names}\n{text}"
    return "".join(f"ITEM: TIMESTEP\n{100 * frame}\n{body}" for frame in range(frames))


def contact_frames():
    """Ten times the frames should take ten times as long."""
    atoms = [(i + 1, i % 40, i // 40, 0.5) for i in range(1600)]
    pairs = [(i + 1, i + 41, 0, -1.5 - i) for i in range(1560)]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        particles, contacts = Path(folder, "atoms"), Path(folder, "pairs")

        def read():
            trajectory = sc.read_trajectory(particles)
            return sum(1 for _ in sc.read_contacts(contacts, trajectory, create_using=csr_array))

        for frames in (40, 400):
            particles.write_text(_dump("ATOMS", "id x y radius", atoms, frames))
            contacts.write_text(_dump("ENTRIES", "c[1] c[2] c[3] c[4]", pairs, frames))
            seconds, count = timed(read)
            rows.append({"Frames": count, "Time a frame": duration(seconds / count)})
    return table(rows)


BENCHMARKS = {
    "tables": tables,
    "formats": formats,
    "contact-frames": contact_frames,
}
