"""The default call on networks with known groups, beside igraph."""

import random
import warnings

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from harness import DATA, table
from scipy.sparse import csr_array, triu
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import scale

import nx_spatialcomm as sc

SEEDS = range(8)
TUNING = "cora databases eu-core karate news_2cl1 news_5cl1 polblogs sp_school_day_1"
HELD_OUT = "dolphins football networking news_3cl1 polbooks"


def labelled(G, groups):
    A = G if isinstance(G, csr_array) else nx.to_scipy_sparse_array(G, dtype=float)
    return csr_array((A.data, A.indices, A.indptr)), pd.factorize(np.array(list(groups)))[0]


def recorded(names):
    graphs = {name: sc.read_graph(DATA / f"networks/{name}.graphml.gz") for name in names.split()}
    return {name: labelled(G, dict(G.nodes(data="group")).values()) for name, G in graphs.items()}


def of_other_kinds():
    """Weighted and bipartite networks, and graphs of the ten nearest neighbours in real tables."""
    karate, davis = nx.karate_club_graph(), nx.davis_southern_women_graph()
    found = {
        "karate, weighted": labelled(karate, dict(karate.nodes(data="club")).values()),
        # The two groups of Freeman's consensus (2003). The events have none.
        "southern women": (labelled(davis, [])[0], np.repeat([0, 1, -1], [9, 9, 14])),
    }
    for name in ("digits", "iris", "wine", "breast_cancer"):
        rows, groups = getattr(datasets, f"load_{name}")(return_X_y=True)
        near = kneighbors_graph(scale(rows), 10)
        found[name.replace("_", " ")] = labelled(csr_array(near.maximum(near.T)), groups)
    return found


def lfr(mixing):
    import networkit

    networkit.setSeed(1, False)
    networkit.setNumberOfThreads(1)
    generator = networkit.generators.LFRGenerator(1000)
    generator.generatePowerlawDegreeSequence(20, 50, -2)
    generator.generatePowerlawCommunitySizeSequence(20, 100, -1)
    generator.setMu(mixing)
    G = nx.empty_graph(1000)
    G.add_edges_from(generator.generate().iterEdges())
    return labelled(G, generator.getPartition().getVector())


def blocks(sizes, inside, between):
    G = nx.random_partition_graph(sizes, inside, between, seed=1)
    return labelled(G, np.repeat(range(len(sizes)), sizes))


def planted():
    hierarchy = sc.read_graph(DATA / "benchmarks/rn_hierarchy256.gml")
    levels = pd.read_csv(DATA / "benchmarks/rn_hierarchy256_labels.csv")
    crystal = sc.generators.polycrystal(3000, 8, seed=1, create_using=csr_array)
    grids = nx.disjoint_union(nx.grid_2d_graph(20, 20), nx.grid_2d_graph(15, 15))
    return {
        **{f"LFR, mixing {mixing}": lfr(mixing) for mixing in (0.1, 0.3, 0.5)},
        "blocks of 400 to 12": blocks([400, 100, 50, 25, 12], 0.3, 0.01),
        "two sparse blocks": blocks([500, 500], 0.016, 0.003),
        "Ronhovde and Nussinov's hierarchy": labelled(hierarchy, levels.iloc[:, -1]),
        "ring of 300 cliques": labelled(nx.ring_of_cliques(300, 4), np.arange(1200) // 4),
        "polycrystal, no positions": labelled(crystal, crystal.grain),
        "two separate lattices": labelled(grids, np.repeat([0, 1], [400, 225])),
    }


def mean_ari(find, groups, seeds=SEEDS):
    scores, known = [], groups >= 0
    for seed in seeds:
        random.seed(seed)  # which igraph draws from
        with warnings.catch_warnings(action="ignore", category=sc.UnstablePartitionWarning):
            scores.append(adjusted_rand_score(groups[known], np.asarray(find(seed))[known]))
    return np.mean(scores)


def scores(A, groups):
    upper, number = triu(A).tocoo(), groups.max() + 1
    g, weights = igraph.Graph(A.shape[0], np.column_stack(upper.coords)), upper.data.tolist()
    counted = {"n_communities": number, "min_size": 2}
    calls = {
        "Ours": (lambda seed: sc.potts_communities(A, seed=seed), SEEDS),
        "Leiden": (lambda _: g.community_leiden("modularity", weights).membership, SEEDS),
        "Infomap": (lambda _: g.community_infomap(weights).membership, [0]),
        "Ours, given the number": (lambda s: sc.potts_communities(A, seed=s, **counted), SEEDS),
    }
    found = {name: mean_ari(find, groups, seeds) for name, (find, seeds) in calls.items()}
    walktrap = g.community_walktrap(weights)
    cut = max(number, len(g.connected_components()))
    found["Walktrap, given it"] = mean_ari(
        lambda _: walktrap.as_clustering(cut).membership, groups, [0]
    )
    return found


def shown(rows):
    return table(
        [
            {"Graph": name} | {column: f"{score:.2f}" for column, score in row.items()}
            for name, row in rows.items()
        ]
    )


def mean(rows):
    return pd.DataFrame(rows.values()).mean().to_dict()


def section():
    tuning, held_out, others, made = (
        {name: scores(*graph) for name, graph in graphs.items()}
        for graphs in (recorded(TUNING), recorded(HELD_OUT), of_other_kinds(), planted())
    )
    summary = {
        "8 networks that the rule was tuned on": mean(tuning),
        "5 held out": mean(held_out),
        "**All 13**": mean(tuning | held_out),
        "6 of other kinds, held out": mean(others),
    }
    return f"""## Networks

The score is the adjusted Rand index with the groups that each network's authors recorded, which its
structure explains only in part. Ours is `potts_communities(G)`, and then with `n_communities`. Each
is a mean over {len(SEEDS)} seeds, as is igraph's Leiden for modularity. Its Infomap is the best
of ten trials. The 13 networks are from Ivashkin's collection `community-graphs`.

{shown(summary)}
The rule was tuned on these:

{shown(tuning)}
These played no part in it. The last four link each row of a table from scikit-learn to its ten
nearest.

{shown(held_out | others)}
These have planted groups, and were also used in tuning:

{shown(made)}"""
