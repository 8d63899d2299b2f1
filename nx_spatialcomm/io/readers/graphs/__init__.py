"""Read graphs from files of any supported format."""

from __future__ import annotations

from os import PathLike

from ....convert.types import NetworkXGraph
from ....space.columns import coordinates
from ....space.particles import Particles
from .. import formats
from ..files import FilePath, blaming, either_format, fault, refuse_options
from ..tables.columns import ColumnNames, end_columns
from ..tables.layout import numeric_columns
from .edge_lists import from_edge_list, read_networkx_list
from .markup import read_markup
from .matrices import from_matrix, is_matrix, read_sparse, refuse_doubtful_matrix
from .places import place, read_places
from .weights import with_weights

#: Which columns hold numbers, in a list of edges that cannot be one of positions.
_SURELY_EDGES = [(False, False), (False, True), (True, False), (False, False, True)]


def read_graph(
    path: FilePath,
    particles: Particles | FilePath | None = None,
    *,
    columns: ColumnNames | None = None,
    format: str | None = None,
    directed: bool | None = None,
) -> NetworkXGraph:
    """Read a NetworkX graph.

    Parameters
    ----------
    path : str or path
        GML, GraphML, a table of edges, an adjacency matrix, Matrix Market, or another of the
        :doc:`formats </files>`.
    particles : Particles, DataFrame, str or path, optional
        Places for the nodes, or a file of them. They are matched by id or name if they have one,
        and otherwise by order. Their other columns become attributes of the nodes.
    columns : sequence of str, dict or str, optional
        For a table of edges: where ``source``, ``target`` and ``weight`` are, by name or by index
        from 0, as in ``"source=A,target=B"``; or a name for each column in order. By default the
        weight is the column with such a name, or else the one column of numbers that is not a
        length, a time or a label. ``weight=none`` says that there is none.
    format : str, optional
        What the file is, such as ``"edges"`` or ``"matrix"``. By default this follows from its
        signature, its name or its header.
    directed : bool, optional
        For a list of edges or a matrix. By default a list is undirected unless it says otherwise,
        as Gephi's does, and a matrix is directed unless it is symmetric.

    Returns
    -------
    networkx.Graph
        Parallel edges in a list add up. If they have more than a weight, they make a multigraph.

    See Also
    --------
    read_particles, read_contacts

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("freight.csv").write_text("from,to,tonnes\\nOslo,Bergen,90\\n")
    >>> list(sc.read_graph("freight.csv").edges(data="weight"))
    [('Oslo', 'Bergen', 90.0)]
    """
    G, ordered = _read(formats.identify(path, format, columns, "edges"), directed)
    if isinstance(particles, str | PathLike):
        particles = read_places(particles)
    if particles is not None:
        with blaming(path, "the graph of these places"):
            G = place(G, particles, ordered)
    return G


def holds_graph(path: FilePath) -> bool:
    """Whether a file holds a graph and not particles, by its format, its columns or its header."""
    file = formats.identify(path)
    if file.table is None or file.format != "table":
        return file.format in formats.GRAPHS
    if file.columns.holds:
        return file.columns.holds == "edges"
    names, rows = file.table.names, file.table.top()
    ends = end_columns(names, rows)
    if coordinates(names):
        if ends and ends.sure:
            raise fault(path, None, f"by its columns, {either_format('edges', 'particles')}")
        return False
    is_list = ends is not None or (not names and numeric_columns(rows) in _SURELY_EDGES)
    return is_list or is_matrix(file.table)


def _read(file: formats.InputFile, directed: bool | None) -> tuple[NetworkXGraph, bool]:
    """Return the graph, and whether the file gives its nodes an order."""
    path, found, given, table = file.path, file.format, file.columns, file.table
    if found in formats.PARTICLES:
        raise fault(path, None, f"this is particles ({found}), not a graph; use read_particles")
    if table is not None and found != "matrix" and (given.is_stated or not is_matrix(table)):
        if not given.is_stated:
            refuse_doubtful_matrix(table)
        return from_edge_list(table, given, directed), False
    refuse_options(path, "any graph but a table of edges", columns=given.argument)
    if table is not None:
        return from_matrix(table, directed), True
    if found in ("networkx", "adjlist"):
        return with_weights(read_networkx_list(path, found == "adjlist", directed)), False
    if found in ("mtx", "sparse"):
        return read_sparse(path, found, directed), True
    refuse_options(path, f"the format {found}, which says so itself", directed=directed)
    return with_weights(read_markup(path, found)), True
