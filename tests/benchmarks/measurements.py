"""Regions of similar measurements: time and memory beside scikit-learn's connected Ward."""

import contextlib
import io
import tempfile
import warnings
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from harness import duration, in_new_process, peak_bytes, table, timed
from scipy import sparse
from scipy.ndimage import gaussian_filter
from sklearn.cluster import AgglomerativeClustering

import nx_spatialcomm as sc
from nx_spatialcomm.cli import main

REGIONS = 20
warnings.filterwarnings("ignore", "no scale stands out")


def smooth_map(side, noise=0.5, seed=0):
    """Return a square lattice, and five standardised features that are smooth but for noise."""
    rng = np.random.default_rng(seed)
    field = gaussian_filter(rng.normal(size=(side, side, 5)), (side / 15, side / 15, 0))
    X = (field / field.std(axis=(0, 1)) + rng.normal(0, noise, field.shape)).reshape(-1, 5)
    path = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(side, side))
    return sparse.csr_array(sparse.kronsum(path, path)), (X - X.mean(axis=0)) / X.std(axis=0)


def explained(X, labels):
    """The share of the variance of standardised columns that the regions' means explain."""
    return pd.DataFrame(X).groupby(np.asarray(labels)).transform("mean").var(ddof=0).mean()


def ward(A, X, count):
    return AgglomerativeClustering(count, connectivity=A).fit_predict(X)


def one_size(side):
    A, X = smooth_map(side)
    seconds, labels = timed(lambda: sc.feature_communities(A, X, n_communities=REGIONS, seed=0), 1)
    row = {"Nodes": f"{len(X):,}", "Time": duration(seconds)}
    row |= {
        "Peak memory": f"{peak_bytes() / 1e9:.1f} GB",
        "Explained": f"{explained(X, labels):.3f}",
    }
    if side >= 1000:
        return row | {"Ward's time": "–", "Ward explains": "–"}
    seconds, labels = timed(lambda: ward(A, X, REGIONS), 1)
    return row | {"Ward's time": duration(seconds), "Ward explains": f"{explained(X, labels):.3f}"}


def size():
    return table([in_new_process(one_size, side) for side in (100, 317, 1000)])


def command(path, *options):
    with contextlib.redirect_stdout(io.StringIO()):
        main(["detect", str(path), "--features", "a,b,c,e,f", "--seed", "0", *options])


def through_each(side, folder):
    A, X = smooth_map(side)
    points = np.indices((side, side)).reshape(2, -1).T
    path = Path(folder, "map.csv")
    pd.DataFrame(np.c_[points, X], columns=[*"xyabcef"]).to_csv(path, index=False)
    G = nx.from_scipy_sparse_array(A)
    samples = {"NetworkX": G, "igraph": igraph.Graph(list(G.edges)), "SciPy": A, "Points": points}
    calls = {
        "No parameters": ({}, []),
        f"{REGIONS} regions": ({"n_communities": REGIONS}, ["--n-communities", str(REGIONS)]),
        "7 classes": (
            {"n_communities": 7, "connected": False},
            ["--n-communities=7", "--recurring"],
        ),
    }
    for call, (keywords, options) in calls.items():
        row = {"Nodes": f"{len(X):,}", "Call": call}
        for name, sample in samples.items():
            seconds, _ = timed(
                lambda s=sample, k=keywords: sc.feature_communities(s, X, seed=0, **k), 1
            )
            row[name] = duration(seconds)
        yield row | {"`detect`": duration(timed(lambda o=options: command(path, *o), 1)[0])}


def interfaces():
    with tempfile.TemporaryDirectory() as folder:
        return table([row for side in (71, 224) for row in through_each(side, folder)])


BENCHMARKS = {"features-size": size, "features-interfaces": interfaces}
