"""Grains: accuracy, time and memory beside OVITO's template matching and grain segmentation."""

import shutil

import metals
import numpy as np
from harness import DATA, duration, in_new_process, peak_bytes, table, timed
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc

SAMPLES = {
    "cu_300K": "Cu, 300 K",
    "cu_1000K": "Cu, 1000 K",
    "cu_textured": "Cu, low-angle boundaries",
    "fe_600K": "Fe, 600 K",
    "mg_300K": "Mg, 300 K",
    "si_600K": "Si, 600 K",
    "lj2d_warm": "Lennard-Jones, 2D",
    "cu_nuclei": "Cu, nuclei in a melt",
}
#: Element, kelvin and strain. None of these was looked at while the constants were chosen.
HELD_OUT = [("Au", 850, 0), ("W", 2500, 0), ("Zr", 600, 0.05), ("Ge", 900, 0), ("Al", 500, 0.06)]
SEEDS = range(5)


def ovito_grains(positions, box, diamond=False, adopt_orphans=True):
    """The lowest label is what OVITO leaves in no grain."""
    from ovito.data import DataCollection
    from ovito.modifiers import GrainSegmentationModifier
    from ovito.modifiers import PolyhedralTemplateMatchingModifier as Matching

    data = DataCollection()
    data.create_particles(count=len(positions)).create_property("Position", data=positions)
    data.create_cell(np.c_[box.cell.T, box.origin], box.periodic)
    matching = Matching(output_orientation=True)
    for kind in (Matching.Type.CUBIC_DIAMOND, Matching.Type.HEX_DIAMOND):
        matching.structures[kind].enabled = diamond
    data.apply(matching)
    data.apply(GrainSegmentationModifier(orphan_adoption=adopt_orphans))
    return np.array(data.particles["Grain"]) + 1


def _score(planted, labels, core):
    """ARI on the core atoms, with all that are alone as one class."""
    labels = np.where(np.bincount(labels)[labels] > 1, labels, -1)
    return adjusted_rand_score(planted[core], labels[core])


def _accuracy_row(name, atoms, planted, core):
    scores = [_score(planted, sc.grain_communities(atoms, seed=seed), core) for seed in SEEDS]
    peer = "2D"
    if atoms.positions.shape[1] == 3:
        options = name.startswith(("Si", "Ge")), planted.min() >= 0
        labels = in_new_process(ovito_grains, atoms.positions, atoms.box, *options)
        peer = f"{_score(planted, labels, core):.3f}"
    ours = f"{np.median(scores):.3f} ({min(scores):.3f})"
    return {"Sample": name, "Atoms": f"{len(atoms):,}", "Ours": ours, "OVITO": peer}


def accuracy():
    if not DATA.is_dir() or not shutil.which("lmp"):
        return None
    rows = []
    for file, name in SAMPLES.items():
        atoms = sc.read_particles(DATA / "grains" / f"{file}.dump.gz")
        rows.append(_accuracy_row(name, atoms, atoms.columns["planted"], atoms.columns["core"] > 0))
    for seed, (element, kelvin, strain) in enumerate(HELD_OUT, start=10):
        name = f"{element}, {kelvin} K{f', pulled {strain:.0%}' if strain else ''} *"
        rows.append(_accuracy_row(name, *metals.polycrystal(element, kelvin, strain, seed=seed)))
    return table(rows)


def _tiled(copies):
    """A relaxed gold polycrystal, repeated along each axis, with its atoms in random order."""
    atoms, *_ = metals.polycrystal("Au", 300, n=40_000, grains=8, seed=20)
    shifts = np.indices(copies).reshape(3, -1).T @ atoms.box.cell
    positions = (shifts[:, None] + atoms.positions).reshape(-1, 3)
    box = sc.Box(atoms.box.cell * np.array(copies)[:, None], origin=atoms.box.origin)
    return positions[np.random.default_rng(0).permutation(len(positions))], box


def _measure(ours, copies):
    positions, box = _tiled(copies)
    find = (lambda: sc.grain_communities(positions, box=box, seed=0)) if ours else None
    seconds, labels = timed(find or (lambda: ovito_grains(positions, box)), 3 if ours else 1)
    return len(positions), seconds, peak_bytes(), np.count_nonzero(np.bincount(labels) > 1)


def speed():
    if not shutil.which("lmp"):
        return None
    rows = []
    for copies in [(1, 1, 1), (3, 3, 3), (6, 6, 7)]:
        count, seconds, peak, grains = in_new_process(_measure, True, copies)
        row = {"Atoms": f"{count:,}", "Time": duration(seconds), "Memory": f"{peak / 1e9:.2f} GB"}
        row |= {"Per atom": duration(seconds / count), "Grains": grains}
        peer = {"OVITO": "not run", "Its grains": "", "Sooner by": ""}
        if count < 2e6:
            _, theirs, _, grains = in_new_process(_measure, False, copies)
            peer = dict(
                zip(peer, [duration(theirs), grains, f"{theirs / seconds:.1f}×"], strict=True)
            )
        rows.append(row | peer)
    return table(rows)


def interfaces():
    """The call with no parameters on each kind of input, for 100,000 discs."""
    import igraph
    import networkx as nx

    rows = []
    for name, kind in [("SciPy", csr_array), ("igraph", igraph.Graph), ("NetworkX", nx.Graph)]:
        G = sc.generators.polycrystal(
            100_000, 60, noise=0.05, seams="closed", seed=1, create_using=kind
        )
        seconds, _ = timed(lambda G=G: sc.grain_communities(G))
        rows.append({"Input": name, "Time": duration(seconds)})
    return table(rows)


BENCHMARKS = {
    "grains-accuracy": accuracy,
    "grains-speed": speed,
    "grains-interfaces": interfaces,
}
