"""Positions on the sphere: how they are recognised, measured and mapped."""

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from geopandas import GeoDataFrame, GeoSeries
from oracles import EARTH_RADIUS, great_circles
from pyproj import CRS

import nx_spatialcomm as sc
from nx_spatialcomm.convert import find_geometry, read_geometry, wrap
from nx_spatialcomm.space.nearby import pairs_within
from nx_spatialcomm.space.sphere import Geographic

#: The corners of a patch on the date line, of a cap on each pole, and of the whole Earth.
REGIONS = {
    "date line": ([175, -20], [185, -12]),
    "north pole": ([-180, 84], [180, 90]),
    "south pole": ([0, -90], [360, -70]),
    "world": ([-180, -90], [180, 90]),
}


def scattered(region, count=120):
    return np.random.default_rng(0).uniform(*REGIONS[region], (count, 2))


def pair(crs=None, **columns):
    G = nx.path_graph(2)
    G.graph.update({"crs": crs} if crs else {})
    for name, values in columns.items():
        nx.set_node_attributes(G, dict(enumerate(values)), name)
    return G


def length(G, **keywords):
    return read_geometry(wrap(G), **keywords).distances(np.array([0]), np.array([1]))[0]


LON, LAT, ONE_DEGREE = [179.5, -179.5], [0, 0], EARTH_RADIUS * np.pi / 180


@pytest.mark.parametrize(
    ("G", "keywords"),
    [
        (pair(lon=LON, lat=LAT), {}),
        (pair(Longitude=["179.5", "-179.5"], Latitude=LAT, x=[0, 5], y=[0, 0]), {}),
        (igraph.Graph([(0, 1)], vertex_attrs={"lng": LON, "lat": LAT}), {}),
        (pair("epsg:4326", x=LON, y=LAT, z=[10, 900]), {}),
        (pair({"init": "EPSG:4326"}, x=LON, y=LAT), {"pos": ("x", "y")}),
        *(
            (pair(crs, x=LON, y=LAT), {})
            for crs in ("EPSG:4283", 4674, CRS(4267), "EPSG:4326+5773")
        ),
        (pair("{'init': 'epsg:4326'}", x=LON, y=LAT), {}),
        (pair(), {"pos": GeoDataFrame(geometry=GeoSeries.from_xy(LON, LAT), crs=4283)}),
        (pair("+proj=longlat +datum=WGS84", x=LON, y=LAT), {}),
        (pair(x=LON, y=LAT), {"box": "geographic"}),
        (pair(lon=LON, lat=LAT), {"pos": ("lat", "lon")}),
        (pair(), {"pos": pd.DataFrame({"latitude": LAT, "longitude": LON})}),
    ],
)
def test_degrees_are_recognised(G, keywords):
    assert length(G, **keywords) == pytest.approx(ONE_DEGREE)


@pytest.mark.parametrize(
    ("G", "keywords"),
    [
        (pair(x=LON, y=LAT), {}),
        (pair(), {"pos": pd.DataFrame({"id": [1, 7], "y": LAT, "x": LON})}),
        (pair(lon=LON, lat=LAT), {"box": "flat"}),
        (pair("epsg:4326", x=LON, y=LAT), {"box": "flat"}),
        (pair("EPSG:32633", x=[0, 359], y=LAT, lon=LON, lat=LAT), {}),
        (pair(CRS("EPSG:32633").to_wkt(), x=LON, y=LAT), {}),
        (pair(CRS("EPSG:25832+5783").to_wkt(), x=LON, y=LAT), {}),
        (pair("epsg:4326"), {"pos": GeoSeries.from_xy(LON, LAT, crs=3857)}),
        (pair("no such system", x=LON, y=LAT), {"box": "flat"}),
        (pair(x=LON, y=LAT, lon=[1], lat=[1]), {}),
        (pair(lon=[1, 2], lat=LAT), {"pos": {0: (0, 0), 1: (359, 0)}}),
    ],
)
def test_other_positions_stay_flat(G, keywords):
    assert length(G, **keywords) == 359


@pytest.mark.parametrize(
    ("G", "message"),
    [
        (pair(lon=[35, 36], lat=[80, 139.7]), "latitude of node 1 is 139.7.*swapped"),
        (pair("epsg:4326", x=[4e5, 5e5], y=[6e6, 6e6]), "longitude of node 0.*not degrees"),
        (pair(lon=[1], lat=[1]), "position of node 1"),
        (pair("no such system", x=LON, y=LAT), "cannot resolve the crs 'no such system'"),
        (pair("EPSG:4807", x=LON, y=LAT), "angles in grad"),
    ],
)
def test_faulty_degrees_are_refused(G, message):
    with pytest.raises(ValueError, match=message):
        length(G)


@pytest.mark.parametrize(
    "G",
    [
        pair(pos=np.eye(2, 4)),
        pair(x=np.eye(2, 3), y=[0, 1]),
        pair(pos=[3, 4]),
        pair(lon=[1], lat=[1]),
    ],
)
def test_attributes_that_are_no_positions_block_only_what_needs_positions(G):
    assert find_geometry(wrap(G)) is None
    with pytest.raises(ValueError, match="position"):
        find_geometry(wrap(G), cutoff=1)


def test_a_graph_remembers_its_cutoff_unless_told_otherwise():
    G = pair(x=[0, 1], y=[0, 0])
    G.graph["cutoff"] = 2
    cutoffs = [
        read_geometry(wrap(G), **given).cutoff for given in ({}, {"cutoff": 3}, {"radius": 1})
    ]
    assert cutoffs == [2, 3, None]


@pytest.mark.parametrize("region", REGIONS)
def test_pairs_are_those_of_brute_force(region):
    d = great_circles(degrees := scattered(region))
    uneven = np.random.default_rng(1).random(len(d)) * np.median(d)
    for reach in (np.median(d) / 4, uneven, 20_000.0):
        first, second, found = pairs_within(Geographic(degrees), reach)
        limits = np.add.outer(*np.broadcast_to(reach, (2, len(d))))
        assert len(first) == np.triu(d <= limits, 1).sum()
        assert (d <= limits)[first, second].all()
        assert found == pytest.approx(d[first, second])


@pytest.mark.parametrize("cutoff", [None, 150])
@pytest.mark.parametrize("region", ["date line", "north pole"])
def test_geometric_modularity_is_the_dense_formula(region, cutoff):
    d = great_circles(degrees := scattered(region))
    G = nx.from_numpy_array((d > 0) & (d < 200) & (np.add.outer(*[range(len(d))] * 2) % 3 > 0))
    A, labels = nx.to_numpy_array(G) > 0, np.arange(len(d)) % 2
    s = np.add.outer(A.sum(0), A.sum(0)) / 2 - A.sum(0).mean()
    J = np.where(A, s, -abs(s) * (d < (cutoff or 1.05 * np.median(d[A]))))
    expected = np.triu(J * (2 * (labels[:, None] == labels) - 1), 1).sum() / G.size()
    q = sc.geometric_modularity(G, labels, pos=degrees, cutoff=cutoff, box="geographic")
    assert q == pytest.approx(expected)


def test_centroids_at_the_date_line_and_the_pole():
    placed = Geographic(np.array([[179.5, 0], [-179.5, 0], [0, 89], [120, 89], [240, 89]]))
    centres, offsets = placed.centroids(np.array([0, 0, 1, 1, 1]))
    assert [abs(centres[0, 0]), *centres[:, 1]] == pytest.approx([180, 0, 90])
    assert offsets / ONE_DEGREE == pytest.approx([0.5, 0.5, 1, 1, 1])


@pytest.mark.parametrize("region", ["date line", "north pole", "south pole"])
def test_a_map_keeps_distances(region):
    page, lines = Geographic(degrees := scattered(region)).page()
    flat = np.linalg.norm(page.positions[:, None] - page.positions, axis=-1)
    assert flat == pytest.approx(great_circles(degrees), rel=0.03)
    assert "180°" in lines
    assert all(np.isfinite(line).all() for line in lines.values())


def test_a_map_of_the_world_has_north_up_and_east_to_the_right():
    page, lines = Geographic(
        np.array([[-74, 41], [0, 51], [140, 36], [151, -34], [-47, -24.0]])
    ).page()
    x, y = page.positions.T
    assert {"0°", "0°N"} <= lines.keys()
    assert x[0] < x[1] < x[2]
    assert (np.sign(y) == [1, 1, 1, -1, -1]).all()
