"""Features from tables, GeoDataFrames, AnnData and geographic files, and the maps of them."""

import anndata
import geopandas
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy import sparse

import nx_spatialcomm as sc
from nx_spatialcomm.cli import main
from nx_spatialcomm.space.geodata import read_geodata

X, Y = np.indices((5, 4)).reshape(2, -1)
EAST = (X > 2) * 1
INCOME = 10 + 5 * EAST + np.random.default_rng(0).random(20)


def halves(sample, features, **options):
    return sc.feature_communities(sample, features, n_communities=2, seed=0, **options).tolist()


def districts(crs=4283):
    columns = {
        "income": INCOME,
        "r": -INCOME,
        "people": 100 + X,
        "name": [f"d{i}" for i in range(20)],
    }
    squares = shapely.box(140 + X, Y - 30, 141 + X, Y - 29)
    return geopandas.GeoDataFrame(columns, geometry=squares, crs=crs, index=range(119, 99, -1))


def test_polygons_points_and_tables_give_a_column():
    table = districts()
    points = table.set_geometry(shapely.points(X, Y)).rename_geometry("centre")
    plain = pd.DataFrame(table.drop(columns="geometry")).assign(x=X, y=Y)
    for sample in (table, points, plain):
        assert halves(sample, ["income", "r"]) == EAST.tolist()
    shuffled = table[["income"]].sample(frac=1, random_state=0)
    for features in (shuffled, shuffled.income, table[["income"]].reset_index(drop=True)):
        assert halves(table, features, min_size=800, size="people") == EAST.tolist()


def test_polygons_are_adjacent_only_where_they_touch():
    shapes = [shapely.box(0, 0, 9, 2), shapely.box(3, 2, 4, 3), shapely.box(4.1, 2.1, 5, 3)]
    table = geopandas.GeoDataFrame({"value": [0, 9, 9]}, geometry=shapes)
    assert halves(table, "value") == [0, 0, 1]


def test_distant_clusters_of_points_are_joined_to_the_nearest():
    rng = np.random.default_rng(0)
    points = np.repeat([[0, 0], [10, 0], [25, 0], [45, 0]], 9, axis=0) + rng.random((36, 2))
    assert halves(points, np.repeat([0, 5, 5, 5], 9)) == [1] * 9 + [0] * 27


def test_a_shape_across_the_date_line_has_its_centroid_there():
    parts = shapely.MultiPolygon([shapely.box(179, 0, 180, 2), shapely.box(-180, 0, -177, 2)])
    assert read_geodata(geopandas.GeoSeries([parts], crs=4326)).positions.tolist() == [[-179, 1]]


def test_an_anndata_gives_its_positions_and_any_named_values():
    counts = sparse.csr_matrix(np.c_[Y > 1, 7 * EAST].astype(np.float32))
    cells = anndata.AnnData(counts, obsm={"spatial": np.c_[X, Y], "X_pca": INCOME[:, None]})
    cells.var_names, cells.obs["depth"], cells.layers["log"] = ["a", "b"], INCOME, counts
    for name in ("X_pca", "depth", "b", ["depth", "b"]):
        assert halves(cells, name) == EAST.tolist()
    assert halves(cells, "X", standardise=False) == halves(cells, "log", standardise=False)
    assert halves(cells, "X", standardise=False) == EAST.tolist()
    with pytest.raises(ValueError, match="no values named 'pca'; they have 'X', 'X_pca'"):
        halves(cells, "pca")
    del cells.obsm["spatial"]
    with pytest.raises(ValueError, match=r"positions in obsm\['spatial'\]"):
        halves(cells, "X")


def test_rows_find_their_nodes_by_name():
    G = nx.path_graph([2, 0, 3, 1])
    for features in ({0: 0, 1: 9, 2: 0, 3: 0}, pd.DataFrame({"a": [0, 9, 0, 0]})):
        assert sc.feature_communities(G, features, n_communities=2) == [{0, 2, 3}, {1}]


@pytest.mark.parametrize(
    "features",
    [
        [1, None, 1, 8, np.nan, 8],
        np.array(["1", "", "1", "8", " ", "8.0"]),
        [(1, 0), None, (1, 0), (8, None), None, (8, 0)],
        pd.Series([1, pd.NA, 1, 8, pd.NA, 8], dtype="Int64"),
        np.ma.masked_equal([1, -999, 1, 8, -999, 8], -999),
    ],
)
def test_missing_values_play_no_part(features):
    found = sc.feature_communities(nx.path_graph(6), features, n_communities=2)
    assert found == [{0, 1, 2}, {3, 4, 5}]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ("name", "the feature 'name' of node 119 is 'd0'.*get_dummies"),
        (districts(), "the feature 'name' of node 119"),
        ("wealth", "no values named 'wealth'; they have 'geometry', 'income'"),
        (np.where(X == 4, np.inf, 1), "features of node 103 is inf"),
        (INCOME * 1j, "must be a finite number"),
        (pd.Series(pd.date_range("2020", periods=20)), "must be a finite number"),
        (np.c_[INCOME, INCOME * np.nan], "column 1 of features has no value"),
        (INCOME[1:], "a row for each of the 20 nodes, not 19"),
        ([[1, 2]] * 19 + [[3]], "node 100 has 1 numbers, not 2"),
        ([], "features is empty"),
        (sparse.csr_array((20, 10**8)), "the limit is"),
    ],
)
def test_faulty_features_name_the_cause(features, message):
    with pytest.raises(ValueError, match=message):
        halves(districts(), features)


def test_a_row_without_a_shape_is_named():
    table = districts()
    table.loc[110, "geometry"] = None
    with pytest.raises(ValueError, match="row 110 has no geometry"):
        halves(table, "income")


def test_polygons_are_filled_but_for_their_holes():
    ring = shapely.Polygon([(0, 0), (9, 0), (9, 9), (0, 9)], [[(3, 3), (6, 3), (6, 6), (3, 6)]])
    table = geopandas.GeoDataFrame(geometry=[ring, shapely.box(9, 0, 12, 9)])
    ax = sc.draw_communities(table, [0, 1])
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1]
    spots = ax.transData.transform([(1, 1), (4.5, 4.5), (10.5, 4)]).astype(int)
    shell, hole, beside = (tuple(pixels[y, x]) for x, y in spots)
    assert hole == (255,) * 4
    assert len({shell, hole, beside}) == 3


@pytest.mark.parametrize("ending", ["geojson", "gpkg", "shp", "csv"])
def test_detect_takes_features_from_a_file(ending, tmp_path, capsys):
    table, path = districts(), tmp_path / f"districts.{ending}"
    if ending == "csv":
        table.drop(columns="geometry").assign(lon=140.5 + X, lat=Y - 29.5).to_csv(path, index=False)
    else:
        table.to_file(path, index=False)
    files = ["-o", tmp_path / "o.csv", "--table", tmp_path / "t.csv"]
    asked = ["--features", "inc*,r", "--min-size", "500", "--size", "people"]
    assert main(list(map(str, ["detect", path, *asked, *files]))) == 0
    assert "2 communities among 20 nodes, which explain 9" in capsys.readouterr().out
    found = pd.read_csv(tmp_path / "o.csv")
    assert (found.community.tolist(), found.lon.tolist()) == (EAST.tolist(), (140.5 + X).tolist())


def test_a_geographic_file_places_a_graph(tmp_path):
    districts().to_file(places := tmp_path / "places.gpkg", index=False)
    (edges := tmp_path / "edges.csv").write_text(
        "source,target\n" + "".join(f"d{i},d{i + 1}\n" for i in range(19))
    )
    asked = ["--features", "income", "-o", tmp_path / "o.csv", "--plot", tmp_path / "map.png"]
    assert main(list(map(str, ["detect", edges, "--positions", places, *asked]))) == 0
    assert pd.read_csv(tmp_path / "o.csv").community.tolist() == EAST.tolist()


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_odd_geographic_files(tmp_path):
    table = districts(None)
    table.set_geometry(table.scale(1e3, 1e3, origin=(0, 0))).to_file(tmp_path / "metres.geojson")
    assert not sc.read_particles(tmp_path / "metres.geojson").geographic
    for layer in "ab":
        table.to_file(tmp_path / "two.gpkg", layer=layer)
    table.to_file(tmp_path / "lone.shp")
    (tmp_path / "lone.shx").unlink()
    (tmp_path / "cut.geojson").write_text('{"type": "FeatureCollection", "features": [{')
    faults = {"two.gpkg": r"not \['a', 'b'\]", "lone.shp": "lone.shx", "cut.geojson": "cut.geojson"}
    for name, message in faults.items():
        with pytest.raises(ValueError, match=message):
            sc.read_particles(tmp_path / name)
