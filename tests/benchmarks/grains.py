"""Grains: time and memory beside OVITO's template matching and grain segmentation."""

import shutil

import annealing
import numpy as np
import structures
from harness import duration, in_new_process, peak_bytes, table, timed
from scipy.sparse import csr_array

import nx_spatialcomm as sc

#: How to make each sample, and how often it is repeated along each axis.
TILED = {
    "Al, 800 K": (lambda: annealing.polycrystal("Al", 800, n=15_900, grains=6), (5, 5, 2)),
    "Al, 800 K, small": (lambda: annealing.polycrystal("Al", 800, n=15_900, grains=6), (5, 1, 1)),
    "GaN, 1500 K": (lambda: annealing.polycrystal("GaN", 1500), (5, 5, 5)),
    "Rutile": (lambda: structures.polycrystal("rutile", 26_000, 5), (5, 4, 2)),
}


def ovito_grains(positions, box, diamond=False, adopt_orphans=True):
    """The lowest label is what OVITO leaves in no grain."""
    from ovito.data import DataCollection
    from ovito.modifiers import GrainSegmentationModifier
    from ovito.modifiers import PolyhedralTemplateMatchingModifier as Matching

    data = DataCollection()
    data.create_particles(count=len(positions)).create_property("Position", data=positions)
    if box is None:
        box = sc.Box(np.ptp(positions, axis=0), False, positions.min(axis=0))
    data.create_cell(np.c_[box.cell.T, box.origin], box.periodic)
    matching = Matching(output_orientation=True)
    for kind in (Matching.Type.CUBIC_DIAMOND, Matching.Type.HEX_DIAMOND, Matching.Type.GRAPHENE):
        matching.structures[kind].enabled = diamond
    data.apply(matching)
    data.apply(GrainSegmentationModifier(orphan_adoption=adopt_orphans))
    return np.array(data.particles["Grain"]) + 1


def _measure(ours, name):
    make, copies = TILED[name]
    atoms = annealing.tiled(make().atoms, copies)
    if ours:
        seconds, _ = timed(lambda: sc.grain_communities(atoms, seed=0), 3 if "Al" in name else 1)
    else:
        seconds, _ = timed(lambda: ovito_grains(atoms.positions, atoms.box), 1)
    return len(atoms), seconds, peak_bytes()


def speed():
    if not shutil.which("lmp"):
        return None
    rows = []
    for name in TILED:
        count, seconds, peak = in_new_process(_measure, True, name)
        row = {"Sample": name, "Atoms": f"{count:,}", "Time": duration(seconds)}
        row |= {"Memory": f"{peak / 1e9:.2f} GB", "OVITO": "not run", "Sooner by": ""}
        if name.startswith("Al"):
            theirs = in_new_process(_measure, False, name)[1]
            row |= {"OVITO": duration(theirs), "Sooner by": f"{theirs / seconds:.1f}×"}
        rows.append(row)
    return table(rows)


def interfaces():
    """The call with no parameters on each kind of input, for discs in grains of 1,700."""
    import igraph
    import networkx as nx

    rows = []
    for name, kind in [("SciPy", csr_array), ("igraph", igraph.Graph), ("NetworkX", nx.Graph)]:
        rows.append({"Input": name})
        for count in (10_000, 100_000):
            shape = {"noise": 0.05, "seams": "closed", "seed": 1, "create_using": kind}
            G = sc.generators.polycrystal(count, count // 1700, **shape)
            rows[-1][f"{count:,} discs"] = duration(timed(lambda G=G: sc.grain_communities(G))[0])
    return table(rows)


BENCHMARKS = {"grains-speed": speed, "grains-interfaces": interfaces}
