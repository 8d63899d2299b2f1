"""The grains of metals, compounds and sheets, beside OVITO's."""

import shutil
import warnings

import annealing
import numpy as np
import structures
from grains import ovito_grains
from harness import DATA, in_new_process, spread, table
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc

METALS = {
    "cu_300K": "Cu, 300 K",
    "cu_1000K": "Cu, 1000 K",
    "cu_textured": "Cu, low-angle boundaries",
    "cu_nuclei": "Cu, nuclei in a melt",
    "fe_600K": "Fe, 600 K",
    "mg_300K": "Mg, 300 K",
    "si_600K": "Si, 600 K",
    "lj2d_warm": "Lennard-Jones, 2D",
}
HELD_OUT = {"corundum", "kurdjumov_sachs", "laves_c15", "tin"}
#: The structure, kelvin, strain, and whether it was held out.
ANNEALED = [
    ("GaN", 1500, 0, False),
    ("4H SiC", 2000, 0, False),
    ("quartz", 900, 0, False),
    ("3C SiC", 2200, 0, True),
    ("cristobalite", 700, 0, True),
    ("W", 2500, 0, True),
    ("Zr", 600, 0.05, True),
]
BUILT = ["anatase", "pyrite", "α uranium", "bismuth", "MgZn2", "zircon"]
SEEDS = range(3)

METHOD = """## Grains

The score is the adjusted Rand index with the planted grains, on the atoms that are about two
spacings or more from any other grain, with all that are in no grain as one class. Ours is the
default call: the median (and worst) of three seeds, and one seed with the species hidden. OVITO
runs template matching and grain segmentation at its defaults. It is scored with and without its
diamond and graphene templates, and the better is shown; in the melt it adopts no orphans.

Samples with a temperature were relaxed and heated in LAMMPS. The rest are Voronoi polycrystals with
4% noise. `quench` is a Lennard-Jones liquid that froze into faulted twins; it is scored on the
atoms to which OVITO gave a grain once the energy had been minimised. Samples marked * played no
part in making the method or choosing its constants. The smallest planted grains of a heated sample
may have been consumed.
"""


def samples():
    """Yield each name, the atoms, their planted grains, and which atoms are scored."""
    for file, name in METALS.items():
        atoms = sc.read_particles(DATA / "grains" / f"{file}.dump.gz")
        yield name, atoms, atoms.columns["planted"], atoms.columns["core"] > 0
    for path in sorted((DATA / "crystals").glob("*.npz")):
        if "labels" in (stored := dict(np.load(path))):
            types, labels = stored.get("species"), stored["labels"]
            atoms = sc.Particles(stored["positions"], types=types, box=sc.Box(stored["box"]))
            name = f"`{path.stem}`{' *' * (path.stem in HELD_OUT)}"
            yield name, atoms, labels, stored.get("core", labels >= 0)
    for name, kelvin, strain, held_out in ANNEALED if shutil.which("lmp") else []:
        pulled = f", pulled {strain:.0%}" if strain else ""
        yield (
            f"{name}, {kelvin} K{pulled}{' *' * held_out}",
            *annealing.polycrystal(name, kelvin, strain),
        )
    for name in BUILT:
        yield f"{name} *", *structures.polycrystal(name, 12_000)


def _score(labels, planted, core):
    labels = np.where(np.bincount(labels)[labels] > 1, labels, -1)
    return adjusted_rand_score(planted[core], labels[core])


def _peer(cases):
    scores = []
    for _, atoms, planted, core in cases:
        best, adopt = None, planted[core].min() >= 0
        for diamond in (False, True) if atoms.positions.shape[1] == 3 else ():
            if best is None or best < 0.9995:
                labels = ovito_grains(atoms.positions, atoms.box, diamond, adopt)
                best = max(best or 0, _score(labels, planted, core))
        scores.append("2D" if best is None else f"{best:.3f}")
    return scores


def section():
    warnings.simplefilter("ignore", sc.UnstablePartitionWarning)
    cases, rows = list(samples()), []
    for (name, atoms, *truth), peer in zip(cases, in_new_process(_peer, cases), strict=True):
        runs = [sc.grain_communities(atoms, seed=seed) for seed in SEEDS]
        found, planted = np.count_nonzero(np.bincount(runs[0]) > 1), int(truth[0].max()) + 1
        row = {"Sample": name, "Atoms": f"{len(atoms):,}", "Grains": f"{found} of {planted}"}
        row["Ours"] = spread([_score(labels, *truth) for labels in runs], "{:.3f}")
        hidden = ""
        if atoms.types is not None and len(set(atoms.types)) > 1:
            hidden = f"{_score(sc.grain_communities(atoms, species=0, seed=0), *truth):.3f}"
        rows.append(row | {"Without species": hidden, "OVITO": peer})
    return f"{METHOD}\n{table(rows)}"
