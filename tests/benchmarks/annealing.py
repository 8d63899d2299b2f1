"""Fresh polycrystals, relaxed and heated in LAMMPS, which must be on the path as `lmp`."""

import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import structures

import nx_spatialcomm as sc

POTENTIALS = os.environ.get("LAMMPS_POTENTIALS", "/usr/share/lammps/potentials")
CACHE = Path(tempfile.gettempdir(), "nx-spatialcomm-annealed")

#: For each of `structures`, the pair style, the potential's file, and the time step in ps.
MODELS = {
    "Al": ("eam/fs", "Al_mm.eam.fs", 0.004),
    "Au": ("eam", "Au_u3.eam", 0.006),
    "W": ("eam/alloy", "W_zhou.eam.alloy", 0.004),
    "Zr": ("eam/fs", "Zr_mm.eam.fs", 0.006),
    "Ge": ("tersoff", "Ge.tersoff", 0.004),
    "GaN": ("tersoff", "GaN.tersoff", 0.0015),
    "4H SiC": ("tersoff", "SiC_Erhart-Albe.tersoff", 0.001),
    "3C SiC": ("tersoff", "SiC_Erhart-Albe.tersoff", 0.001),
    "cristobalite": ("tersoff", "SiO.tersoff", 0.0015),
    "quartz": ("tersoff", "SiO.tersoff", 0.0015),
}

SCRIPT = """
units metal
read_data start.data
pair_style {style}
pair_coeff * * {potential}
neighbor 1 bin
neigh_modify delay 0
minimize 0 0 25 40
timestep {step}
velocity all create {kelvin} 1
fix heat all npt temp {kelvin} {kelvin} $(25 * dt) iso 0 0 $(125 * dt)
run 300
unfix heat
fix heat all nvt temp {kelvin} {kelvin} $(25 * dt)
fix pull all deform 1 x scale {stretch} y volume z volume
run {pulling_steps}
write_dump all custom end.dump id x y z modify sort id format float %.3f
"""


def polycrystal(name, kelvin, strain=0.0, n=8000, grains=4, seed=1):
    """Return the atoms, the grain that each started in, and whether it is clear of the others."""
    from ase import Atoms

    style, file, step = MODELS[name]
    start = structures.polycrystal(name, n, grains, noise=0, seed=seed)
    elements = list(structures.STRUCTURES[name][2])
    folder = CACHE / f"{name}-{kelvin}-{strain}-{n}-{grains}-{seed}"
    if not (folder / "end.dump").exists():
        folder.mkdir(parents=True, exist_ok=True)
        atoms = Atoms(start.atoms.types, start.atoms.positions, cell=start.atoms.box.cell, pbc=True)
        atoms.write(folder / "start.data", "lammps-data", specorder=elements, masses=True)
        script = SCRIPT.format(
            style=style,
            potential=f"{POTENTIALS}/{file} {'' if style == 'eam' else ' '.join(elements)}",
            step=step,
            kelvin=kelvin,
            stretch=1 + strain,
            pulling_steps=int(6000 * strain),
        )
        subprocess.run(["lmp", "-screen", "none"], input=script, text=True, cwd=folder, check=True)
    atoms = replace(sc.read_particles(folder / "end.dump"), types=start.atoms.types)
    return structures.planted(atoms, start.grains)


def tiled(atoms, copies):
    """Repeat a periodic sample along each axis, with its atoms in random order."""
    shifts = np.indices(copies).reshape(3, -1).T @ atoms.box.cell
    order = np.random.default_rng(0).permutation(len(shifts) * len(atoms))
    positions = (shifts[:, None] + atoms.positions).reshape(-1, 3)[order]
    box = sc.Box(atoms.box.cell * np.array(copies)[:, None], origin=atoms.box.origin)
    return sc.Particles(positions, types=np.tile(atoms.types, len(shifts))[order], box=box)
