"""Run the benchmarks of time and memory, and write their tables into the manual.

python tests/benchmarks/run.py [TABLE ...]

Each module beside this one names its tables in `BENCHMARKS`. One that takes very long is named in
`ON_REQUEST` instead, and runs only when asked for.
"""

import os
import platform
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from harness import write_tables

PACKAGES = (
    "numpy scipy networkx igraph leidenalg graspologic-native networkit ovito ase scikit-image"
)


def machine():
    packages = ", ".join(f"{name} {version(name)}" for name in PACKAGES.split())
    system = f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores"
    return f"{system}, Python {platform.python_version()}; {packages}.\n"


def declared(listing):
    paths = sorted(Path(__file__).parent.glob("*.py"))
    tables = [getattr(import_module(path.stem), listing, {}) for path in paths]
    return {name: make for table in tables for name, make in table.items()}


if __name__ == "__main__":
    usual = {"machine": machine} | declared("BENCHMARKS")
    write_tables(usual | declared("ON_REQUEST"), sys.argv[1:] or usual)
