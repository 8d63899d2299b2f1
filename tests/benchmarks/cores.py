"""Project a call's time on more cores than there are, from the time of each block on one.

Blocks go in order to whichever core is free, as in a team. All else counts as serial. Memory
bandwidth is ignored, so the projection is an upper bound. It needs Linux and `nm`.
"""

import heapq
import subprocess
import time
from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from unittest import mock

import numpy as np
import pyximport
from harness import duration, table
from inputs import contacts, diluted, warm_fcc

import nx_spatialcomm as sc
from nx_spatialcomm.core import tasks

CORES = 16
#: Allowed for waking the helpers of one loop and waiting for them.
HANDOVER_SECONDS = 50e-6


@cache
def stopwatch():
    pyximport.install(setup_args={"include_dirs": [str(Path(sc.__file__).parents[1])]})
    import stopwatch

    return stopwatch


@cache
def task_names():
    """Map the address of each function in the loaded kernels to its name."""
    names = {}
    for line in Path("/proc/self/maps").read_text().splitlines():
        span, _, offset, *_, path = line.split()
        if "_kernels" in path and not int(offset, 16):
            for symbol in subprocess.check_output(
                ["nm", "--defined-only", path], text=True
            ).splitlines():
                address, _, name = symbol.split()
                names[int(span.split("-")[0], 16) + int(address, 16)] = name
    return {
        address: "_".join(name.split("_")[-2:]).removesuffix("_block")
        for address, name in names.items()
    }


def timed_loops(call, repeats=1):
    """Return (task, serial time before it, time of each block) for each loop of a seeded call."""
    runs = [_timed_once(call) for _ in range(repeats)]
    return [
        (names[0], min(serial), np.min(blocks, axis=0))
        for names, serial, blocks in (zip(*loop, strict=True) for loop in zip(*runs, strict=True))
    ]


def _timed_once(call):
    loops = stopwatch().LOOPS
    loops.clear()
    with mock.patch.object(tasks, "Team", stopwatch().Stopwatch):
        start = time.process_time()
        call(workers=1)
        end = time.process_time()
    ends = [start, *(times[-1] for _, times in loops)]
    timed = [
        (task_names()[task], times[0] - previous, np.diff(times))
        for (task, times), previous in zip(loops, ends, strict=False)
    ]
    return [*timed, ("return", end - ends[-1], np.zeros(1))]


def projected(loops, cores):
    seconds = 0
    for _, serial, blocks in loops:
        free_at = [0] * cores
        for block in blocks:
            heapq.heapreplace(free_at, free_at[0] + block)
        seconds += serial + max(free_at) + HANDOVER_SECONDS * (min(cores, len(blocks)) > 1)
    return seconds


def phase_table(loops):
    phases, total = defaultdict(list), projected(loops, 1)
    for loop in loops:
        phases[loop[0]].append(loop)
    rows = [
        {
            "Loop": name,
            "In blocks": f"{sum(blocks.sum() for *_, blocks in runs) / total:.1%}",
            "Longest blocks": f"{sum(blocks.max() for *_, blocks in runs) / total:.2%}",
            "Serial before it": f"{sum(serial for _, serial, _ in runs) / total:.2%}",
        }
        for name, runs in phases.items()
        if projected(runs, CORES) > 0.01 * projected(loops, CORES)
    ]
    return table(rows)


def projection(nodes=10_000_000):
    """The speed-up at 16 cores, and the phases of the first case as shares of its time on one."""
    rows, first = [], None
    for name, make, size in [
        ("diluted lattice", diluted, nodes),
        ("3D packing", lambda n: contacts(warm_fcc(n), 1.05), nodes),
    ]:
        A = make(size)
        for gamma in (0.01, 1e-4):
            loops = timed_loops(partial(sc.potts_communities, A, gamma, seed=0))
            first, total = first or loops, projected(loops, 1)
            rows.append(
                {
                    "Graph": name,
                    "Nodes": f"{A.shape[0]:,}",
                    "γ": f"{gamma:g}",
                    "One core": duration(total),
                    "Serial share": f"{sum(serial for _, serial, _ in loops) / total:.1%}",
                    f"Projected at {CORES} cores": f"{total / projected(loops, CORES):.1f}×",
                }
            )
    return f"{table(rows)}\n{phase_table(first)}"


BENCHMARKS = {
    "projection": projection,
}
