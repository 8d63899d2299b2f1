"""Gravity communities: accuracy beside the dense solve and Leiden, size, and false alarms."""

import random
import warnings

import igraph
import numpy as np
from harness import duration, in_new_process, peak_bytes, table, timed
from scipy.sparse import csr_array, triu
from scipy.spatial.distance import cdist

import nx_spatialcomm as sc
from nx_spatialcomm.analyse.gravity import Observations
from nx_spatialcomm.convert import wrap

warnings.filterwarnings("ignore", "two seeds give")


def agreement(labels, A):
    return igraph.compare_communities(list(labels), A.group.tolist(), "adjusted_rand")


def dense_solve(A, seed):
    """Give the solver every pair's A − P, with the effort that gravity_communities takes."""
    model = Observations.of(wrap(A), "weight", "fitted", None, None, None).fit()
    P = np.outer(*model.masses.T) * model.decay(cdist(A.pos, A.pos))
    return sc.potts_communities(
        csr_array(A.toarray() - P), 1, missing_weight=0, effort=4, seed=seed
    )


def leiden(A, seed):
    random.seed(seed)
    upper = triu(A).tocoo()
    g = igraph.Graph(A.shape[0], np.column_stack([upper.row, upper.col]))
    return g.community_leiden("modularity", upper.data.tolist()).membership


METHODS = {
    "Modularity Leiden": leiden,
    "Ours": lambda A, seed: sc.gravity_communities(A, seed=seed),
    'Ours, "strength"': lambda A, seed: sc.gravity_communities(A, importance="strength", seed=seed),
    "Dense solve": dense_solve,
}


def mean_agreements(graphs, methods):
    return {
        name: f"{np.mean([agreement(METHODS[name](A, i), A) for i, A in enumerate(graphs)]):.3f}"
        for name in methods
    }


def planted(n, mixing, seed, trips=30):
    return sc.generators.gravity_flows(n, 3, mixing, trips, seed=seed, create_using=csr_array)


def mixing():
    return table(
        [
            {"Mixing": rate} | mean_agreements([planted(2000, rate, i) for i in range(3)], METHODS)
            for rate in (0.1, 0.2, 0.3, 0.4, 0.5)
        ]
    )


def one_size(n):
    A = planted(n, 0.2, seed=0)
    seconds, labels = timed(lambda: sc.gravity_communities(A, seed=0), repeats=1)
    row = {"Nodes": f"{n:,}", "Edges": f"{A.nnz // 2:,}", "Time": duration(seconds)}
    row |= {"Peak memory": f"{peak_bytes() / 1e9:.1f} GB", "ARI": f"{agreement(labels, A):.3f}"}
    return row | {"Dense solve": f"{agreement(dense_solve(A, 0), A):.3f}" if n <= 5000 else "–"}


def size():
    return table([in_new_process(one_size, n) for n in (1000, 5000, 100_000)])


#: What real flows may look like, given their means.
NOISES = {
    "Counts": lambda rng, means: rng.poisson(means),
    "Counts, in bursts": lambda rng, means: rng.negative_binomial(1, 1 / (1 + 3 * means)),
    "Amounts, log-normal": lambda rng, means: means * rng.lognormal(0, 0.6, means.shape),
    "Present or absent": lambda rng, means: rng.poisson(means) > 0,
}


def towns(noise, mixing, seed, n=250):
    """Return directed flows among places that cluster in towns, with an exponential decay."""
    rng = np.random.default_rng([seed, n])
    places = rng.random((10, 2))[rng.integers(10, size=n)] + rng.normal(0, 0.04, (n, 2))
    sizes, groups = rng.lognormal(0, 0.7, n), rng.integers(3, size=n)
    means = np.outer(sizes, sizes) * np.exp(-cdist(places, places) / 0.15) * (1 - np.eye(n))
    means *= np.where(groups[:, None] == groups, 1, mixing)
    A = csr_array(noise(rng, means * 30 * n / means.sum()).astype(float))
    A.pos, A.group = places, groups
    return A


def chance():
    rows = []
    for name, noise in NOISES.items():
        for importance in ("fitted", "strength"):
            row = {"Flows": name, "Importance": importance}
            for heading, rate, count in [("z, no groups", 1, 8), ("z, groups", 0.2, 3)]:
                scores, found = [], []
                for seed in range(count):
                    A, options = towns(noise, rate, seed), {"importance": importance, "seed": seed}
                    labels = sc.gravity_communities(A, **options)
                    scores.append(sc.gravity_significance(A, labels, draws=8, **options).z_score)
                    found.append(agreement(labels, A))
                row[heading] = f"{min(scores):.1f} to {max(scores):.1f}"
            rows.append(row | {"ARI": f"{np.mean(found):.2f}"})
    return table(rows)


BENCHMARKS = {
    "gravity-mixing": mixing,
    "gravity-size": size,
    "gravity-chance": chance,
}
