"""The time of the grains' tables, beside that of finding the grains."""

import numpy as np
import structures
from annealing import tiled
from harness import duration, table, timed
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import nx_spatialcomm as sc


def made_map(side, grains, noise=0.5, step=None, seed=0):
    """Return a cubic map of Voronoi grains, and each point's grain.

    Grains are turned at random, or else so that most neighbours are about `step` degrees apart.
    """
    from orix.crystal_map import CrystalMap, PhaseList
    from orix.quaternion import Rotation as OrixRotation

    rng = np.random.default_rng(seed)
    y, x = np.indices((side, side), float).reshape(2, -1)
    planted = KDTree(side * rng.random((grains, 2))).query(np.c_[x, y])[1]
    turns = Rotation.random(grains, rng)
    if step:
        lattice = np.indices([int(np.ceil(grains ** (1 / 3)))] * 3).reshape(3, -1).T[:grains]
        turns = turns[0] * Rotation.from_rotvec(step * lattice, degrees=True)
    errors = Rotation.from_rotvec(rng.normal(0, noise, (len(x), 3)), degrees=True)
    quaternions = (turns[planted] * errors).inv().as_quat(scalar_first=True)
    phases = PhaseList(space_groups=[225])
    return CrystalMap(OrixRotation(quaternions), x=x, y=y, phase_list=phases), planted


def _samples():
    import igraph
    import networkx as nx

    metal = structures.polycrystal("Al", 16_000, grains=6).atoms
    oxide = structures.polycrystal("rutile", 16_000, grains=6).atoms
    for name, atoms in [("Aluminium", metal), ("Rutile", oxide)]:
        for copies in [(3, 2, 1), (5, 4, 3)]:
            yield name, len(atoms) * np.prod(copies), tiled(atoms, copies)
    for name, kind in [("SciPy", csr_array), ("igraph", igraph.Graph), ("NetworkX", nx.Graph)]:
        shape = {"noise": 0.05, "seams": "closed", "seed": 1, "create_using": kind}
        yield f"Discs, {name}", 100_000, sc.generators.polycrystal(100_000, 60, **shape)
    for side in (316, 1000):
        yield "EBSD map", side**2, made_map(side, side**2 // 400)[0]


def speed():
    rows = []
    for name, count, sample in _samples():
        repeats = 1 if count > 500_000 else 2
        seconds, grains = timed(lambda s=sample: sc.grain_communities(s, seed=0), repeats)
        row = {"Sample": name, "Nodes": f"{count:,}", "`grain_communities`": duration(seconds)}
        for measure in (sc.grain_table, sc.grain_boundaries):
            seconds, _ = timed(lambda m=measure, s=sample, g=grains: m(s, g), repeats)
            row[f"`{measure.__name__}`"] = duration(seconds)
        rows.append(row)
    return table(rows)


BENCHMARKS = {"lattices-speed": speed}
