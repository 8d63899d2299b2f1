"""Score each default call on real data with known answers, and write the manual's Accuracy page.

python tests/benchmarks/scoreboard.py [SECTION ...]
"""

import pkgutil
import sys
from importlib import import_module

import scores
from harness import DATA, write_tables

if __name__ == "__main__":
    if not DATA.is_dir():
        sys.exit(f"The scoreboard needs the third-party files in {DATA}")
    names = sys.argv[1:] or [module.name for module in pkgutil.iter_modules(scores.__path__)]
    sections = {name: import_module(f"scores.{name}").section for name in names}
    write_tables(sections, names, prefix="accuracy-")
