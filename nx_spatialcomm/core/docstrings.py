"""Describe a parameter once, and have `help()` show that text in every function that takes it."""

import inspect
import re
from collections.abc import Callable
from typing import TypeVar

Documented = TypeVar("Documented", bound=object)

_COMMON = """
G : NetworkX graph, igraph.Graph, or sparse or dense matrix
    It may be weighted, signed, directed or a multigraph.
communities : partition
    Sets of nodes, a ``VertexClustering``, a label for each node, or a node-to-label dict.
weight : str or None
    The edge attribute that holds the weights; an edge without it weighs 1. With None, all do.
    For an igraph graph it may also be a sequence of weights.
missing_weight : float, optional
    What a missing edge costs in the absolute model, before γ. By default the graph's attribute
    of this name, or 1.
effort : int
    How long to anneal. Time grows about in proportion, and the energy falls.
seed : int, NumPy generator or random.Random, optional
    Fixes the result, whatever the number of threads.
workers : int, optional
    The number of threads; by default, one for each core.
pos : str, tuple of str, dict, array or igraph Layout, optional
    The positions of a graph's nodes. By default the node attributes ``lon`` and ``lat``, or
    ``pos``, or ``x``, ``y`` and ``z``.
radius : str, float, dict or array, optional
    The nodes' radii; by default the node attribute ``radius``. Two nodes are near each other
    within 1.05 times the sum of their radii.
cutoff : float, optional
    One distance within which any two nodes are near; by default the graph attribute ``cutoff``.
    With neither radii nor a cutoff, it is 1.05 times the median length of an edge.
box : Box, array_like, "geographic" or "flat", optional
    The periodic box; by default the sample's own. With "geographic", positions are longitude and
    latitude in degrees, and lengths are in kilometres.
create_using : type, optional
    The kind of graph to return: ``networkx.Graph`` (the default), ``igraph.Graph``, or
    ``scipy.sparse.csr_array``, which is the quickest and smallest.
"""
_SECTION = re.compile(r"^Parameters\n-+\n(.*?)(?=\n\n|\Z)", re.MULTILINE | re.DOTALL)
_DESCRIBED = re.compile(r"^(\w+)(?: : .*)?(?:\n {4}.*)+", re.MULTILINE)
_BARE_NAMES = re.compile(r"^\w+(?:, \w+)*$(?!\n {4})", re.MULTILINE)


def shares_parameters(*sources: object) -> Callable[[Documented], Documented]:
    """Fill in each line of a docstring's Parameters that only lists names, such as `seed, workers`.

    The text is that of the first of `sources` to describe the name, or else the common one. A
    source is a documented function, or a string of such descriptions.
    """

    def fill(function: Documented) -> Documented:
        if function.__doc__ is None:  # under `python -OO`
            return function
        texts = [_COMMON, *map(_parameters, reversed(sources))]
        known = {entry[1]: entry[0] for text in texts for entry in _DESCRIBED.finditer(text)}
        brief = _parameters(function)
        full = _BARE_NAMES.sub(lambda line: "\n".join(known[n] for n in line[0].split(", ")), brief)
        function.__doc__ = inspect.cleandoc(function.__doc__).replace(brief, full, 1)
        return function

    return fill


def _parameters(source: object) -> str:
    if isinstance(source, str):
        return source
    section = _SECTION.search(inspect.cleandoc(source.__doc__ or ""))
    return section[1] if section else ""
