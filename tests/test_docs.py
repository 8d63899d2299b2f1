"""Run the examples of the docstrings, the manual and the README.

As a script, this redraws the figures that the examples save: of the pages named, or of all.
"""

import doctest
import importlib
import os
import pkgutil
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from conftest import DATA

import nx_spatialcomm as sc
from nx_spatialcomm.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
# A comment before a block names the third-party file that it reads.
BLOCK = re.compile(r"(?:<!-- reads (\S+) -->\n)?```(pycon|console|lammps)\n(.*?)```", re.DOTALL)


def failures_in(page):
    runner, names = doctest.DocTestRunner(optionflags=FLAGS), {}
    for needed, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if needed and not (DATA / needed).exists():
            continue
        if needed:
            text = text.replace(f'"{Path(needed).name}"', repr(str(DATA / needed)))
        if language == "lammps":
            if not shutil.which("lmp"):
                pytest.skip("the rest of this page reads what LAMMPS writes, and lmp is missing")
            subprocess.run(["lmp", "-screen", "none"], input=text, text=True, check=True)
        elif language == "console":
            for line in re.findall(r"^\$ nx-spatialcomm (.*)", text, re.MULTILINE):
                assert main(shlex.split(line, comments=True)) == 0
        else:
            example = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
            runner.run(example, clear_globs=False)
            names = example.globs
    return runner.failures


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert failures_in(page) == 0
    for needed, _, _ in BLOCK.findall(page.read_text(encoding="utf-8")):
        if needed and not (DATA / needed).exists():
            pytest.skip(f"the other examples passed, but one needs {needed}")


def test_docstrings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"nx": nx, "np": np, "sc": sc, "scipy": scipy}
    found = pkgutil.walk_packages(sc.__path__, "nx_spatialcomm.")
    modules = [importlib.import_module(m.name) for m in found if "._" not in m.name]
    results = [doctest.testmod(m, extraglobs=names, optionflags=FLAGS) for m in modules]
    assert sum(result.attempted for result in results) > 30
    assert sum(result.failed for result in results) == 0


def test_the_script_of_kishores_experiments(tmp_path):
    script = runpy.run_path(str(ROOT / "docs" / "kishore.py"))
    script["main"](tmp_path, tmp_path, discs=300)
    assert len(list(tmp_path.glob("*.png"))) == 3


if __name__ == "__main__":
    pages = [page for page in PAGES if page.name in sys.argv[1:] or not sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        failures = sum(failures_in(page) for page in pages if "savefig" in page.read_text("utf-8"))
        shown = "".join(page.read_text("utf-8") for page in pages)
        for picture in Path().glob("*.png"):
            if f"figures/{picture}" in shown:
                shutil.copy(picture, ROOT / "docs" / "figures")
        os.chdir(ROOT)
    raise SystemExit(failures)
