"""Other libraries on the same problem. Each graph is converted before the clock starts.

The absolute Potts model equals CPM at resolution γb, with each stored pair's net coupling raised
by γb. Without weights it is unweighted CPM at γ/(1 + γ), which spares the peers their weights.
"""

import random

import igraph
import numpy as np
from scipy.sparse import triu


def as_igraph(A):
    upper = triu(A).tocoo()
    g = igraph.Graph(A.shape[0], np.column_stack([upper.row, upper.col]))
    if (upper.data != 1).any():
        g.es["weight"], g["missing_weight"] = upper.data.tolist(), A.missing_weight
    return g


def cpm_weights(weights, gamma, missing):
    return np.where(weights > 0, weights, gamma * weights) + gamma * missing


def cpm_problem(g, gamma):
    """Return the weights and the resolution."""
    if "weight" not in g.edge_attributes():
        return None, gamma / (1 + gamma)
    missing = g["missing_weight"]
    return cpm_weights(np.array(g.es["weight"]), gamma, missing).tolist(), gamma * missing


def igraph_leiden(g, gamma, iterations=2):
    weights, resolution = cpm_problem(g, gamma)
    random.seed(0)
    return lambda: g.community_leiden("CPM", weights, resolution, n_iterations=iterations)


def leidenalg_leiden(g, gamma):
    import leidenalg

    weights, resolution = cpm_problem(g, gamma)
    return lambda: leidenalg.find_partition(
        g, leidenalg.CPMVertexPartition, weights=weights, resolution_parameter=resolution, seed=0
    )


def graspologic_leiden(A, gamma):
    from graspologic_native import leiden_csr

    missing = getattr(A, "missing_weight", 1.0)
    weights = cpm_weights(A.data, gamma, missing)
    arrays = A.indptr.astype(np.int64), A.indices.astype(np.int32), weights
    options = {"resolution": gamma * missing, "use_modularity": False, "seed": 0}
    return lambda: leiden_csr(*arrays, A.shape[0], **options)[1]


def networkit_methods(A):
    import networkit

    upper = triu(A).tocoo()
    G = networkit.Graph(A.shape[0])
    G.addEdges((upper.row.astype(np.uint64), upper.col.astype(np.uint64)))
    methods = networkit.community.PLM, networkit.community.ParallelLeiden
    return {method.__name__: lambda m=method: m(G).run().getPartition() for method in methods}


def vieclus_search(A, seconds):
    import vieclus

    arrays = [1] * A.shape[0], A.indptr.tolist(), [1] * A.nnz, A.indices.tolist()
    return lambda: list(vieclus.cluster(*arrays, time_limit=seconds)[1])
