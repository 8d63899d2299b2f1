"""Gravity communities on real places and totals, with groups planted in the flows."""

import random
import warnings

import geopandas
import igraph
import numpy as np
import pandas as pd
from harness import DATA, table
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc
from nx_spatialcomm.space.geodata import read_geodata
from nx_spatialcomm.space.sphere import Geographic

SEEDS = range(5)
TEXT = """## Flows

Real flows have no known groups, so three are planted at random among real places. Each place keeps
its real total of flow out and in. Flow falls as the inverse square of distance, is scaled by the
mixing between groups, and scatters log-normally (σ = 0.5) before it is counted. The table has the
mean adjusted Rand index of `gravity_communities` over five plantings. Nothing was tuned on them.
The peer is igraph's Leiden on ordinary modularity, since neither igraph nor NetworkX has a model
of distance.

{planted}
On the real flows, each model is tested against its own level of chance, with five seeds.

{real}"""


def flow_matrix(name, column, places):
    rows = pd.read_csv(DATA / "flows" / name, dtype={"origin": str, "destination": str})
    rows = rows[rows.origin != rows.destination]
    places = places[places.index.isin(rows.origin) & places.index.isin(rows.destination)]
    flows = rows.pivot_table(column, "origin", "destination", "sum")
    flows = flows.reindex(index=places.index, columns=places.index).fillna(0)
    return flows.to_numpy(), places.to_numpy()


def samples():
    counties = geopandas.read_file(DATA / "flows" / "new_york_counties.geojson")
    centres = pd.DataFrame(read_geodata(counties).positions, counties.tile_id)
    airports = pd.read_csv(DATA / "flows" / "us_airports.csv", index_col="iata")
    return {
        "New York's counties": flow_matrix("new_york_commuters.csv", "flow", centres),
        "US airports": flow_matrix("us_flights.csv", "count", airports[["longitude", "latitude"]]),
    }


def planted(flows, degrees, mixing, seed):
    rng, points = np.random.default_rng(seed), Geographic(degrees).points
    groups = rng.permutation(len(flows)) % 3
    means = (10 + cdist(points, points)) ** -2 * np.where(groups[:, None] == groups, 1, mixing)
    means *= rng.lognormal(0, 0.5, means.shape) * (1 - np.eye(len(flows)))
    for _ in range(200):
        means *= (flows.sum(axis=1) / means.sum(axis=1))[:, None]
        means *= flows.sum(axis=0) / means.sum(axis=0)
    return rng.poisson(means).astype(float), groups


def gravity(flows, degrees, seed, **options):
    return sc.gravity_communities(
        csr_array(flows), pos=degrees, box="geographic", seed=seed, **options
    )


def leiden(flows, degrees, seed):
    random.seed(seed)
    g = igraph.Graph.Weighted_Adjacency(flows + flows.T, mode="undirected")
    return g.community_leiden("modularity", "weight", n_iterations=-1).membership


METHODS = {
    "Default (fitted)": gravity,
    '`"strength"`': lambda *given: gravity(*given, importance="strength"),
    "Leiden": leiden,
}


def planted_rows():
    for name, (flows, degrees) in samples().items():
        for mixing in (0.1, 0.2, 0.4):
            cases = [planted(flows, degrees, mixing, seed) for seed in SEEDS]
            row = {"Places": name, "Mixing": mixing}
            for method, solve in METHODS.items():
                scores = [
                    adjusted_rand_score(groups, solve(drawn, degrees, seed))
                    for seed, (drawn, groups) in enumerate(cases)
                ]
                row[method] = f"{np.mean(scores):.2f}"
            yield row


def real_rows():
    for name, (flows, degrees) in samples().items():
        for importance in ("fitted", "strength"):
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                found = [gravity(flows, degrees, seed, importance=importance) for seed in SEEDS]
            model = {"pos": degrees, "box": "geographic", "importance": importance}
            test = sc.gravity_significance(csr_array(flows), found[0], seed=0, **model)
            sizes, alike = np.bincount(found[0]), [adjusted_rand_score(found[0], b) for b in found]
            yield {
                "Flows": name,
                "Importance": importance,
                "Largest group": f"{sizes[0]} of {sizes.sum()}",
                "z": f"{test.z_score:.1f}",
                "ARI between seeds": f"{np.mean(alike[1:]):.2f}",
                "Seeds that warn": len(caught),
            }


def section():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return TEXT.format(planted=table([*planted_rows()]), real=table([*real_rows()]))
