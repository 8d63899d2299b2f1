"""A planted graph of up to 40 million nodes and a billion edges: time, memory and recovery.

Groups have 10 to 25 nodes, linked with probability 0.95, and each node has 38 links of noise. The
nodes are in shuffled order. Rows are written straight into a boolean CSR matrix, since a list of
the edges would not fit beside it.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from harness import duration, in_new_process, peak_bytes, table, timed
from scipy.sparse import csr_array

import nx_spatialcomm as sc
from nx_spatialcomm.core.partition import community_count, contingency

SMALLEST, LARGEST, DENSITY, NOISE = 10, 25, 0.95, 38
GAMMA = 0.5
ROWS_AT_ONCE, THREADS = 4096, 2


def shuffle_and_inverse(count, rng):
    order = rng.permutation(np.arange(count, dtype=np.int32))
    rank = np.empty_like(order)
    rank[order] = np.arange(count)
    return order, rank


class Planted:
    """Any row can be drawn alone, and agrees with the rows of its neighbours."""

    def __init__(self, count):
        rng = np.random.default_rng(0)
        ends = np.cumsum(rng.integers(SMALLEST, LARGEST + 1, count // SMALLEST))
        self.bounds = np.r_[0, ends[ends <= count - SMALLEST], count].astype(np.int32)
        sizes = np.diff(self.bounds)
        self.count, self.mates = count, np.arange(sizes.max(), dtype=np.int32)
        # A group is a run of places, and the nodes take their places at random.
        self.node, self.place = shuffle_and_inverse(count, rng)
        self.group = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[self.place]
        # Noise links node v to target[v + shift], for each of a few shifts.
        self.target, self.source = shuffle_and_inverse(count, rng)
        self.shifts = rng.choice(count, NOISE // 2, replace=False).astype(np.int32)

    def rows(self, start):
        """Return the degrees and the columns of a run of rows."""
        nodes = np.arange(start, min(start + ROWS_AT_ONCE, self.count), dtype=np.int32)[:, None]
        own, group = self.place[nodes], self.group[nodes]
        places = self.bounds[group] + self.mates
        coin = (places * own ^ (places + own)).view(np.uint32) * np.uint32(0x9E3779B1)
        linked = (places < self.bounds[group + 1]) & (coin < DENSITY * 2**32)
        columns = np.hstack(
            [
                np.where(linked, self.node.take(places, mode="clip"), nodes),
                self.target.take(nodes + self.shifts, mode="wrap"),
                (self.source[nodes] - self.shifts) % self.count,
            ]
        )
        columns.sort(axis=1)
        kept = columns != nodes
        kept[:, 1:] &= columns[:, 1:] != columns[:, :-1]
        return kept.sum(axis=1), columns[kept]

    def matrix(self):
        indptr = np.zeros(self.count + 1, np.int64)
        indices = np.empty(self.count * (len(self.mates) + NOISE), np.int32)  # untouched is free
        starts = range(0, self.count, ROWS_AT_ONCE)
        with ThreadPoolExecutor(THREADS) as pool:
            for first in range(0, len(starts), 8 * THREADS):
                batch = starts[first : first + 8 * THREADS]
                for start, (degrees, columns) in zip(
                    batch, pool.map(self.rows, batch), strict=True
                ):
                    indptr[start + 1 :][: len(degrees)] = indptr[start] + np.cumsum(degrees)
                    indices[indptr[start] :][: len(columns)] = columns
        # From 2**31 entries on, SciPy's constructor would widen the indices with the offsets.
        indptr = indptr.astype(np.int32) if indptr[-1] < 2**31 else indptr
        A = csr_array((self.count, self.count), dtype=bool)
        A.indptr, A.indices, A.data = indptr, indices[: indptr[-1]], np.ones(indptr[-1], bool)
        return A


def planted_graph(count):
    planted = Planted(count)
    return planted.matrix(), planted.group


def solved(count):
    at_start = peak_bytes()
    making, (A, groups) = timed(lambda: planted_graph(count), 1)
    seconds, labels = timed(partial(sc.potts_communities, A, GAMMA, seed=0), 1)
    memory, edges = peak_bytes() - at_start, len(A.indices) // 2
    del A
    group, community, shared = contingency(groups, labels)
    exact = (shared == np.bincount(groups)[group]) & (shared == np.bincount(labels)[community])
    return {
        "Nodes": f"{count:,}",
        "Edges": f"{edges:,}",
        "Making it": duration(making),
        "Solving it": duration(seconds),
        "Peak memory": f"{memory / 1e9:.2f} GB, {memory / edges:.1f} bytes an edge",
        "Groups found exactly": f"{exact.sum():,} of {community_count(groups):,}",
    }


def planted(*counts):
    return lambda: table([in_new_process(solved, count) for count in counts])


BENCHMARKS = {"planted": planted(100_000, 1_000_000)}
ON_REQUEST = {"billion": planted(40_000_000)}
