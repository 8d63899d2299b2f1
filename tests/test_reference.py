"""`help()` on each public function tells all that a caller needs, in numpydoc's form."""

import inspect
import re
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate

import nx_spatialcomm as sc
from nx_spatialcomm.core.docstrings import shares_parameters

FUNCTIONS = {
    f"{module.__name__}.{name}": function
    for module in (sc, sc.generators)
    for name in module.__all__
    if inspect.isfunction(function := getattr(module, name))
}
METHODS = [
    name
    for name in FUNCTIONS
    if re.search(r"(?<!draw)(?<!track)_communities$|\.(force_chains|segment_image)$", name)
]
#: numpydoc's checks of: the sections' names and order; a summary; every parameter, in order, with a
#: type and a description; what is returned; and examples.
CHECKS = {
    *("GL06", "GL07", "GL08", "SS01"),
    *("PR01", "PR02", "PR03", "PR04", "PR07", "PR10"),
    *("RT01", "RT03", "YD01", "EX01"),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_documented_in_full(name):
    assert [error for error in validate(name)["errors"] if error[0] in CHECKS] == []
    assert not re.search(r"[Aa]s\s+in\s+:func:|[Tt]he\s+review", FUNCTIONS[name].__doc__)
    signature = inspect.signature(FUNCTIONS[name])
    assert len(str(signature)) < 100 + 55 * len(signature.parameters)


@pytest.mark.parametrize("name", METHODS)
def test_a_method_has_its_formula_its_relatives_and_its_sources(name):
    sections = NumpyDocString(FUNCTIONS[name].__doc__)
    assert "=" in " ".join(sections["Extended Summary"] + sections["Notes"])
    assert sections["See Also"]
    assert sections["References"]


def test_the_manual_lists_every_public_name():
    listed = (Path(__file__).parents[1] / "docs" / "api.rst").read_text(encoding="utf-8")
    assert set(sc.__all__) - set(re.findall(r"\w+", listed)) == set()


def test_shared_text_comes_from_the_first_source_that_has_it():
    @shares_parameters("size : int\n    First.", "size : int\n    Second.\nseed : int\n    Own.")
    def function(size, seed, workers, name):
        """Do it.

        Parameters
        ----------
        size, seed, workers
        name : str
            Kept.
        """

    described = {p.name: p.desc[0] for p in NumpyDocString(function.__doc__)["Parameters"]}
    assert described.pop("workers").startswith("The number of threads")
    assert described == {"size": "First.", "seed": "Own.", "name": "Kept."}
