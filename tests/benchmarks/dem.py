"""Particle-steps per second, beside LAMMPS on the same packing and one core."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import table, timed
from scipy.sparse import csr_array

import nx_spatialcomm as sc
from nx_spatialcomm.core import tasks
from nx_spatialcomm.generators.dem import ContactLaw, Simulation

STEPS = 3000
RADIUS = 0.01

# LAMMPS could pull to the centre only through slow per-atom formulas. To time it at its best, a
# frozen rim keeps the packing under load instead.
SCRIPT = """
dimension 2
units si
atom_style sphere
boundary f f p
newton off
comm_modify vel yes
read_data packing.data
set group all mass {mass}
pair_style gran/hooke/history {stiffness} NULL {damping} NULL 0.02 1
pair_coeff * *
neighbor 0.007 bin
neigh_modify delay 0 every 10 check yes
region inside sphere 0 0 0 0.87
group inside region inside
fix move inside nve/sphere disc
fix flat all enforce2d
timestep {time_step}
run {steps}
"""


def lammps_rate(simulation):
    """Return the rate of its main loop, without start-up."""
    positions, mass = simulation.bodies.positions, simulation.bodies.masses[0]
    atoms = [f"{i + 1} 1 {2 * RADIUS} 2500 {x} {y} 0" for i, (x, y) in enumerate(positions)]
    header = f"packing\n\n{len(atoms)} atoms\n1 atom types\n"
    bounds = "-1.2 1.2 xlo xhi\n-1.2 1.2 ylo yhi\n-0.05 0.05 zlo zhi\n\nAtoms # sphere\n\n"
    script = SCRIPT.format(
        mass=mass,
        stiffness=simulation.law.stiffness,
        damping=simulation.neighbours.damping[0] / (mass / 2),
        time_step=simulation.time_step,
        steps=STEPS,
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "packing.data").write_text(header + bounds + "\n".join(atoms) + "\n")
        Path(folder, "in.packing").write_text(script)
        command = ["lmp", "-in", "in.packing", "-log", "none"]
        log = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return len(atoms) * STEPS / float(re.search(r"Loop time of (\S+)", log)[1])


def run():
    seconds, packing = timed(
        lambda: sc.generators.centripetal_packing(seed=1, create_using=csr_array), repeats=1
    )
    law = ContactLaw("linear", packing.force.sum() / packing.overlap.sum(), 0.5, 0.02)
    simulation = Simulation(packing.pos, packing.radius, law, 0, gravity=9.81)
    theirs = [lammps_rate(simulation) for _ in range(3)] if shutil.which("lmp") else []
    ours, _ = timed(lambda: tasks.run(lambda team: simulation.run(STEPS, team), work=0))
    rate = len(packing.pos) * STEPS / ours
    row = {
        "Default packing": f"{seconds:.1f} s",
        "Deepest overlap": f"{packing.overlap.max() / (2 * RADIUS):.1%}",
        "Particle-steps per second": f"{rate:.2g}",
        "LAMMPS": f"{max(theirs):.2g}" if theirs else "not installed",
        "Ratio": f"{rate / max(theirs):.1f}×" if theirs else "",
    }
    return table([row])


BENCHMARKS = {
    "dem": run,
}
