"""How well planted groups are recovered as noise rises, beside igraph's Leiden."""

import math

import numpy as np
import peers
from harness import table
from scipy.sparse import csr_array

import nx_spatialcomm as sc

DENSITY = 0.5


def measures(noise, seed):
    A = sc.generators.planted_partition(16, 32, DENSITY, noise, seed=seed, create_using=csr_array)
    gamma = math.log((1 - noise) / (1 - DENSITY)) / math.log(DENSITY / noise)
    g, diagram = peers.as_igraph(A), sc.phase_diagram(A, [gamma], [0], seed=seed)
    found = {
        "igraph": peers.igraph_leiden(g, gamma)(),
        "igraph, until stable": peers.igraph_leiden(g, gamma, -1)(),
        "Ours": sc.potts_communities(A, gamma, seed=seed),
        "Ours, effort 8": sc.potts_communities(A, gamma, effort=8, seed=seed),
        "Ours, no resolution": sc.potts_communities(A, seed=seed),
    }
    accuracy = {name: sc.compare_partitions(p, A.group).nmi for name, p in found.items()}
    replicas = {"Replica NMI": diagram["nmi"], "Susceptibility": diagram["susceptibility"]}
    return replicas | accuracy


def run():
    rows = []
    for noise in (0.05, 0.1, 0.13, 0.16, 0.19, 0.22, 0.3):
        runs = [measures(noise, seed) for seed in range(10)]
        means = {name: f"{np.mean([run[name] for run in runs]):.3f}" for name in runs[0]}
        rows.append({"Noise": noise} | means)
    return table(rows)


BENCHMARKS = {
    "accuracy": run,
}
