"""How the cost of a trajectory grows with its frames."""

import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np
from harness import duration, in_new_process, peak_bytes, table, timed
from scipy.sparse import csr_array

import nx_spatialcomm as sc
from nx_spatialcomm.cli import main

DISCS, LENGTHS = 5000, (40, 400)


def frames(count):
    """A warm polycrystal, of which each frame lacks another hundredth."""
    crystal = sc.generators.polycrystal(DISCS, 10, seed=1, create_using=csr_array)
    rng = np.random.default_rng(1)
    for _ in range(count):
        ids = np.flatnonzero(rng.random(len(crystal.pos)) > 0.01)
        yield sc.Particles(crystal.pos[ids] + rng.normal(0, 0.02, (len(ids), 2)), ids=ids)


def tracking():
    """Detection beside tracking, in memory."""
    methods = {
        "grains": lambda particles: sc.grain_communities(particles, seed=1),
        "Potts at γ = 0.001": lambda particles: sc.potts_communities(
            sc.contact_graph(particles, cutoff=1.2, create_using=csr_array), 0.001, seed=1
        ),
    }
    return table(
        [
            _tracking_row(name, method, count)
            for name, method in methods.items()
            for count in LENGTHS
        ]
    )


def _tracking_row(name, method, count):
    samples = list(frames(count))
    detection, partitions = timed(lambda: list(map(method, samples)), repeats=1)
    matching, _ = timed(lambda: sc.track_communities(partitions, nodes=samples))
    return {
        "Method": name,
        "Frames": count,
        "Detection per frame": duration(detection / count),
        "Tracking per frame": duration(matching / count),
        "Tracking / detection": f"{matching / detection:.1%}",
    }


def streaming():
    """`detect --all-frames`, from a dump to CSV files."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for count in LENGTHS:
            _write_dump(Path(folder, "in.dump"), count)
            seconds, peak = in_new_process(_detect, folder)
            rows.append(
                {
                    "Frames": count,
                    "Time": duration(seconds),
                    "Per frame": duration(seconds / count),
                    "Peak memory": f"{peak / 1e6:.0f} MB",
                }
            )
    return table(rows)


def _write_dump(path, count):
    with path.open("w") as file:
        for step, particles in enumerate(frames(count)):
            file.write(f"ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n{len(particles)}\n")
            file.write("ITEM: BOX BOUNDS ff ff pp\n-99 99\n-99 99\n-1 1\nITEM: ATOMS id x y\n")
            np.savetxt(file, np.column_stack([particles.ids, particles.positions]), "%d %.6g %.6g")


def _detect(folder):
    line = "detect in.dump --all-frames --seed 1 -o out.csv --events events.csv"
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        seconds, status = timed(lambda: main(line.split()), repeats=1)
    assert status == 0
    return seconds, peak_bytes()


BENCHMARKS = {
    "tracking": tracking,
    "streaming": streaming,
}
