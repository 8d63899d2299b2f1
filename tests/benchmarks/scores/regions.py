"""Regions of real maps and layers of real tissue, beside the usual methods."""

from functools import partial

import geopandas
import numpy as np
import pandas as pd
import pygeoda
from harness import DATA, table
from libpysal.graph import Graph
from measurements import explained, smooth_map, ward
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import nx_spatialcomm as sc

SEEDS = range(5)
MAPS = {"mexico": 5, "columbus": 6, "north_carolina": 6}
SLICES = {"cortex": ("151673", "151674"), "starmap": ("BZ5", "BZ9")}
LINKAGES = ("firstorder-singlelinkage", "fullorder-averagelinkage", "fullorder-wardlinkage")
TEXT = """## Regions and tissue

`feature_communities` is given the number of regions and nothing else. Each of its figures is the
mean of five seeds. The three maps were in view when the search was designed.

On three maps from libpysal, the score is the share of variance explained, with standardised
columns and queen contiguity. Ward's method is scikit-learn's. The others are pygeoda's, with the
best of three linkages for REDCAP, and for AZP the best of its greedy, annealed and tabu searches.

{maps}
These lattices of 3,025 nodes are generated, with five smooth features and added noise. The last
column is the variance left unexplained, over that which Ward's method leaves.

{fields}
On the same lattice with eight planted regions, a method can explain more than the truth does only
by following the noise. The default keeps borders smooth there, and `resolution=0` does not. Each
cell has the adjusted Rand index (ARI), and then the variance explained.

{planted}
Tissue is scored by ARI with its layers, with `connected=False`. The cortex is human (Maynard et
al., 2021) and has its authors' labels. The STARmap slices are of mouse cortex (Wang et al., 2018)
and have the labels of BASS. Each has 20 principal components. The peers are scikit-learn's, on
features averaged over six neighbours: four times for a Gaussian mixture with one covariance, and
twice for connected Ward. No slice is held out. 151674 and BZ9 were at first, and scored 0.45 and
0.54; the method was then revised with all four in view, so expect less on others.

{tissue}"""


def ours(sample, X, count, **options):
    return [
        sc.feature_communities(sample, X, n_communities=count, seed=s, **options) for s in SEEDS
    ]


def map_row(name, count):
    places = geopandas.read_file(DATA / "regions" / f"{name}.gpkg")
    columns = places.drop(columns=["geometry", "BIR74"], errors="ignore")
    X = ((columns - columns.mean()) / columns.std(ddof=0)).to_numpy()
    given = count, pygeoda.queen_weights(pygeoda.open(places)), X.T.tolist()
    searches = pygeoda.azp_greedy, pygeoda.azp_sa, partial(pygeoda.azp_tabu, tabu_length=10)
    peers = {
        "Ward": [ward(Graph.build_contiguity(places, rook=False).sparse, X, count)],
        "SKATER": [pygeoda.skater(*given)["Clusters"]],
        "REDCAP": [pygeoda.redcap(*given, linkage)["Clusters"] for linkage in LINKAGES],
        "AZP": [search(*given)["Clusters"] for search in searches],
    }
    scores = [explained(X, labels) for labels in ours(places, list(columns), count)]
    row = {
        "Map": name.replace("_", " ").title(),
        "Regions": count,
        "Ours": f"{np.mean(scores):.3f}",
    }
    return row | {
        peer: f"{max(explained(X, labels) for labels in found):.3f}"
        for peer, found in peers.items()
    }


def field_row(noise, count):
    A, X = smooth_map(55, noise, seed=1)
    score = np.mean([explained(X, labels) for labels in ours(A, X, count)])
    peer = explained(X, ward(A, X, count))
    row = {"Noise": noise, "Regions": count, "Ours": f"{score:.3f}", "Ward": f"{peer:.3f}"}
    return row | {"Unexplained": f"{(1 - score) / (1 - peer):.2f}"}


def planted_row(noise):
    (A, _), rng = smooth_map(55), np.random.default_rng(1)
    truth = KDTree(55 * rng.random((8, 2))).query(np.indices((55, 55)).reshape(2, -1).T)[1]
    X = rng.normal(size=(8, 3))[truth] + rng.normal(0, noise, (len(truth), 3))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    found = {
        "Ours": ours(A, X, 8),
        "`resolution=0`": ours(A, X, 8, resolution=0),
        "Ward": [ward(A, X, 8)],
    }
    row = {"Noise": noise, "The truth explains": f"{explained(X, truth):.3f}"}
    for name, partitions in found.items():
        scores = [(adjusted_rand_score(truth, p), explained(X, p)) for p in partitions]
        row[name] = "{:.2f}; {:.3f}".format(*np.mean(scores, axis=0))
    return row


def slice_scores(name):
    cells = pd.read_csv(DATA / "tissue" / f"{name}.csv.gz")
    points, X = cells[["x", "y"]].to_numpy(), cells.filter(like="pc").to_numpy()
    count, A = cells.layer.nunique(), sc.neighbour_graph(points, k=6, create_using=sparse.csr_array)
    A = sparse.csr_array(A) + sparse.eye_array(len(X))
    average = A / A.sum(axis=1)[:, None]
    twice = average @ (average @ X)
    mixtures = [GaussianMixture(count, covariance_type="tied", random_state=s) for s in SEEDS]
    found = {
        "Ours": ours(points, X, count, connected=False),
        "Mixture": [mixture.fit_predict(average @ (average @ twice)) for mixture in mixtures],
        "Ward": [ward(A, twice, count)],
    }
    return {
        method: np.mean([adjusted_rand_score(cells.layer, labels) for labels in partitions])
        for method, partitions in found.items()
    }


def tissue_rows():
    for kind, names in SLICES.items():
        scores = pd.DataFrame({name: slice_scores(f"{kind}_{name}") for name in names}).T
        scores.loc["Mean"] = scores.mean()
        for name, row in scores.iterrows():
            tissue = {"cortex": "Cortex", "starmap": "STARmap"}[kind]
            yield {"Tissue": tissue, "Slice": name} | row.map("{:.2f}".format).to_dict()


def section():
    return TEXT.format(
        maps=table([map_row(*case) for case in MAPS.items()]),
        fields=table([field_row(*case) for case in [(0, 10), (0.5, 10), (0.5, 40), (1, 10)]]),
        planted=table([planted_row(noise) for noise in (0.5, 1, 2)]),
        tissue=table([*tissue_rows()]),
    )
