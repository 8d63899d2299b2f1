"""The short cuts that read igraph graphs, against igraph's public calls."""

import igraph
import numpy as np
import pytest
from scipy.sparse import coo_array

from nx_spatialcomm import convert
from nx_spatialcomm._kernels.objects import listed_edges, stored_edges
from nx_spatialcomm.convert import igraph_source
from nx_spatialcomm.core.graph import Edges, from_edges


@pytest.mark.skipif(
    not igraph_source._has_known_layout(), reason="this igraph takes the public call"
)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("edges", [0, 1, 500])
def test_the_struct_holds_the_edge_list(directed, edges):
    g = igraph.Graph(40, np.random.default_rng(0).integers(40, size=(edges, 2)).tolist(), directed)
    for edit in (
        lambda: None,
        lambda: g.delete_vertices([3, 7]),
        lambda: g.add_edges([(9, 2), (2, 9), (5, 5)]),
        lambda: g.delete_edges([0]),
        g.to_undirected,
    ):
        edit()
        for read in (stored_edges, listed_edges):
            assert list(zip(*read(g), strict=True)) == g.get_edgelist()


@pytest.mark.parametrize("name", ["__igraph_version__", "INTEGER_SIZE"])
def test_another_core_takes_the_public_call(monkeypatch, name):
    monkeypatch.setattr(igraph._igraph, name, 32)
    monkeypatch.delattr(igraph_source, "stored_edges")
    edges = convert.wrap(igraph.Graph([(0, 1), (2, 1)])).edges()
    assert (edges.first.tolist(), edges.second.tolist()) == ([0, 1], [1, 2])


@pytest.mark.parametrize("workers", [1, 3, 7])
def test_rows_are_the_same_on_any_number_of_threads(workers):
    rng = np.random.default_rng(0)
    first, second = rng.integers(3000, size=(2, 250_000), dtype=np.int32)
    weights = rng.integers(1, 9, len(first)) * 1.0
    graph = from_edges(Edges(3000, first, second, weights), workers)
    A = coo_array((weights * (first != second), (first, second))).tocsr()
    A = (A + A.T).sorted_indices()
    assert all(map(np.array_equal, graph[:3], (A.indptr, A.indices, A.data)))
