"""Timing and tables for the benchmarks."""

import gc
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

#: Third-party files, which cannot be redistributed. Benchmarks that need them are skipped without.
DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
DOCS = Path(__file__).resolve().parents[2] / "docs"
TABLES, FIGURES = DOCS / "measured", DOCS / "figures"


def timed(call, repeats=3):
    """Return the shortest time of a call, and its last result."""
    times = []
    for _ in range(repeats):
        gc.collect()
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def in_new_process(function, *arguments):
    """Run where nothing else has raised the peak memory."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{scale * seconds:.3g} {unit}"


def spread(values, form="{:.1f}×"):
    """Return the median, with the worst case beside it."""
    return f"{form.format(np.median(values))} ({form.format(min(values))})"


def table(rows):
    lines = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def write_tables(makers, names, prefix=""):
    for name in names:
        text = makers[name]()
        print(f"{name}\n{text or 'skipped: its data files are absent'}", flush=True)
        if text:
            (TABLES / f"{prefix}{name}.md").write_text(text, encoding="utf-8")
