"""Graphs from files, and places for their nodes."""

import json
from argparse import Namespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sample_files import CLEAN
from scipy import io, sparse

import nx_spatialcomm as sc
from nx_spatialcomm.cli.inputs import weight_note
from nx_spatialcomm.io.readers import holds_graph

TRIANGLE = "5,6\n6,7\n7,5\n"


def weights(G):
    return {frozenset((u, v)): weight for u, v, weight in G.edges(data="weight", default=1)}


def test_graph_files_are_known_by_their_contents(saved):
    G = nx.Graph([("a", "b", {"weight": 2.5}), ("b", "c", {"weight": 1.0})])
    for text in (
        "\n".join(nx.generate_gml(G)),
        "\n".join(nx.generate_graphml(G)),
        "\n".join(nx.generate_edgelist(G)),
        "a b 2.5\nb c 1\n",
        "a b 2.5\nb a 2.5\nc b 1\nb c 1\n",
        "a b 2\nb c 1\nb a .5\n",
        "source,target,weight\na,b,1.25\na,b,1.25\nb,c,1\n",
        "Contacts\nSource;Target;Weight\na;b;2,5\nb;c;1\n",
        "trips,to_zone,from_zone\n2.5,a,b\n1,b,c\n",
    ):
        assert holds_graph(saved(text, "graph.gml"))
        assert weights(sc.read_graph(saved(text, "graph.gml"))) == weights(G)


@pytest.mark.parametrize(
    "text",
    [
        ",i,j\n0,5,6\n1,6,7\n2,7,5\n",
        '"u" "v"\n"1" 5 6\n"2" 6 7\n"3" 7 5\n',
        "name,bus0,bus1,kind\n1,5,6,cable\n2,6,7,overhead\n3,7,5,cable\n",
        "x1,x2,id1,id2\n0,1,5,6\n1,2,6,7\n2,0,7,5\n",
        "# Nodes: 3\n# FromNodeId\tToNodeId\n" + TRIANGLE.replace(",", "\t"),
        "Node 1,Node 2\n" + TRIANGLE,
        "person_a,person_b\n" + TRIANGLE,
    ],
)
def test_the_ends_are_taken_by_name(saved, text):
    assert holds_graph(saved(text))
    assert weights(sc.read_graph(saved(text))) == weights(nx.cycle_graph([5, 6, 7]))


@pytest.mark.parametrize(
    ("text", "nodes", "edges"),
    [
        ("wall 1\nwall 2\nwall 3\n1 2\n2 3\n", 4, 5),
        ("wall floor\nwall 1\n1 2\n2 3\n3 4\n4 5\n", 7, 6),
        ("% sym weighted\n% 4 4\n1 2 1\n2 3 1\n3 4 1\n4 1 2\n", 4, 4),
        ("%sym\n1 2\n#2 9\n2 3 # a note\n3 4\n", 4, 3),
        ("n0 n1\nn2 n3\n", 4, 2),
        ("a b\nc d\n", 4, 2),
        ("1 2\n2 3\n", 3, 2),
        ("#tag #other\n#tag #third\n", 3, 2),
        ("person_a,person_b\nAnn,Bob\nBob,Cy\nCy,Ann\n", 3, 3),
        ("New York,Los Angeles\nNew York,San Jose\n", 3, 2),
    ],
)
def test_every_row_of_a_list_is_an_edge(saved, text, nodes, edges):
    G = sc.read_graph(saved(text, "graph.edges"))
    assert (len(G), G.number_of_edges()) == (nodes, edges)


@pytest.mark.parametrize(
    "edges",
    [
        "ant bee/bee cow/from to/cow ant",
        "p q/q r/u v",
        "from to/ant bee",
        "u v/p q/i j",
        "ant bee/source target/bee cow",
        "1 2/u v/2 3/3 4",
        "hub 1/u v/1 2/2 3/3 4",
        "ant bee/1 2/2 3/3 4",
        "ant bee 1/from to 2/bee cow 3",
        "ant,bee/from,to/cow,doe",
    ],
)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.edgelist", {}),
        ("a.txt", {"format": "edges"}),
        ("a.txt", {"columns": "source=0,target=1"}),
    ],
)
def test_no_edge_is_taken_for_a_header(saved, edges, name, options):
    if edges.startswith("ant bee/1") and "columns" in options:
        edges = edges.replace("/", "/bee 1/", 1)  # alone above numbers, it is the header to replace
    G = sc.read_graph(saved(edges.replace("/", "\n"), name), **options)
    rows = [row.replace(",", " ").split() for row in edges.split("/")]
    assert {frozenset(map(str, edge)) for edge in G.edges} == {frozenset(row[:2]) for row in rows}


def test_rows_like_the_data_are_no_title(saved):
    assert sc.read_graph(saved("ant bee\nfrom to\nbee cow\n")).number_of_edges() == 3


@pytest.mark.parametrize(
    "text",
    [
        "source target\na b\n",
        "from,to\na,b\n",
        "Exported,2024\nfrom,to\na,b\n",
        "u v\n1 2\n",
        "from to w\na b 1\n",
    ],
)
def test_a_plain_header_is_one_in_a_stated_list_too(saved, text):
    assert sc.read_graph(saved(text), format="edges").number_of_edges() == 1


@pytest.mark.parametrize(
    ("names", "cells", "weight"),
    [
        ("Ton", "7", 7),
        ("Volume,mode", "7,rail", 7),
        ("year,passengers,distanceKm", "2020,7,50", 7),
        ("lanes,flow", "2,7", 7),
        ("length_m", "7", None),
        ("force,overlap", "7,0.1", None),
        ("lanes,voltage", "2,7", None),
    ],
)
def test_the_one_column_that_may_be_a_weight_is_one(saved, names, cells, weight):
    path = saved(f"origin,destination,{names}\na,b,{cells}\n")
    assert sc.read_graph(path)["a"]["b"].get("weight") == weight
    assert "weight" not in sc.read_graph(path, columns="weight=none")["a"]["b"]


@pytest.mark.parametrize("write", [nx.generate_gml, nx.generate_graphml, nx.generate_edgelist])
@pytest.mark.parametrize(("name", "total"), [("value", 7), ("tonnes", 7), ("force", 2)])
def test_the_one_attribute_that_may_be_a_weight_is_one(saved, write, name, total):
    G = nx.Graph([("a", "b", {name: 2}), ("b", "c", {name: 5})])
    assert sc.read_graph(saved("\n".join(write(G)))).size("weight") == total


def test_the_defaults_of_graphml(saved):
    G = nx.Graph([(0, 1), (1, 2, {"weight": 2.0})], edge_default={"weight": 5.0})
    G.graph["node_default"], G.nodes[0]["radius"] = {"radius": 0.5}, 1.0
    G = sc.read_graph(saved("\n".join(nx.generate_graphml(G))))
    assert (G.size("weight"), [r for _, r in G.nodes(data="radius")]) == (7, [1, 0.5, 0.5])


def test_the_positions_of_gexf(tmp_path):
    G = nx.path_graph("ab")
    for x, data in enumerate(G.nodes.values()):
        data["viz"] = {"position": {"x": x, "y": 2.0, "z": 0.0}}
    nx.write_gexf(G, tmp_path / "a.gexf")
    placed = sc.read_graph(tmp_path / "a.gexf").nodes["b"]
    assert (placed["x"], placed["y"], "z" in placed) == (1, 2, False)


def test_places_from_geojson(saved):
    pytest.importorskip("geopandas")
    points = [
        {
            "type": "Feature",
            "properties": {"code": code},
            "geometry": {"type": "Point", "coordinates": [lon, 60]},
        }
        for code, lon in [("01", 5), ("02", 10)]
    ]
    places = saved(json.dumps({"type": "FeatureCollection", "features": points}), "a.geojson")
    placed = sc.read_graph(saved("from,to\n02,01\n"), places).nodes["02"]
    assert (placed["lon"], placed["lat"], placed["geometry"].x) == (10, 60, 10)
    assert sc.read_particles(places, columns="id=code").ids.tolist() == ["01", "02"]


@pytest.mark.parametrize(
    ("names", "option", "note"),
    [
        ("tonnes", None, "The weights are the edges' 'tonnes'."),
        ("weight", None, "The weights are the edges' 'weight'."),
        ("tonnes", "none", "Every edge weighs 1."),
        ("length", None, "Every edge weighs 1; --weight may name 'length'."),
        ("length", "length", "The weights are the edges' 'length'."),
    ],
)
def test_the_command_line_says_what_the_weight_is(saved, names, option, note):
    G = sc.read_graph(saved(f"from,to,mode,{names}\na,b,rail,7\n"))
    assert weight_note(Namespace(weight=option, potential=None), G) == note


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source,target,weight\naso,", "line 2: target is ''"),
        ("source,target,weight\na,b,1\nb,c,n/a", "line 3: weight is 'n/a'"),
        ("from,to,tonnes\na,b,1\nb,c,about 2\nc,a,3", "line 3: tonnes is 'about 2'"),
        ("who,whom\nAnn,Bob\nBob,Cy\n", "source=who,target=whom.*--columns source,target"),
        ("A1,A2\nB1,B2\nB2,C1\n", "may be a header"),
        ("source,target\n1,2\n#N/A,3\n", "line 3: source is '#N/A'"),
        ("n/a,1,2,3,4\n" + "1,2,3,4,5\n" * 4, "no header|may be a matrix"),
        ("p,q,w\n1,2,3\n", r"\['p', 'q', 'w'\].*--columns"),
        ("a b\nb c 2\nc d 3\n", "line 1: 2 values"),
        ("0.5 1.5\n2.5 1\n4 4\n", "line 1: .*a node is"),
        ("0 1 {}\n2\n", "line 2: an edge needs two nodes"),
        ("0 1 1\n0 0 1\n1 0 0\n", "--format matrix.*--format edges"),
        (",a,b,c\na,0,1,\nb,1,0,1\nc,1,1,0\n", "line 2: c is ''"),
        ("source,target,weight\na,b,\nb,c,1\nc,d,1\n", "line 2: weight is ''"),
        ("graph [ node [ id 0 ] edge [ source 0 target 1 ] ]", "undefined target"),
    ],
)
def test_a_faulty_graph_is_named(saved, text, cause):
    with pytest.raises(ValueError, match=f"table.csv.*{cause}"):
        sc.read_graph(saved(text))


def test_the_user_can_say_what_a_table_is(saved):
    path = saved("who,whom\nAnn,Bob\nBob,Cy\n")
    assert len(sc.read_graph(path, columns="source=who,target=whom")) == 3
    assert len(sc.read_graph(path, columns="source,target")) == 5
    path = saved("source,target,km,lanes\n1,2,5,2\n")
    assert sc.read_graph(path, columns={"weight": "lanes"})[1][2]["weight"] == 2
    path = saved("0 1 1\n0 0 1\n1 0 0\n")
    assert sc.read_graph(path, format="matrix").number_of_edges() == 4
    assert sc.read_graph(path, format="matrix", directed=False)[0][1]["weight"] == 0.5
    assert len(sc.read_graph(path, format="edges")) == 2
    path = saved("source,target,x,y\n1,2,0.5,0.5\n")
    with pytest.raises(ValueError, match=r"--format edges.*--format particles"):
        holds_graph(path)


def test_direction_and_parallel_edges(saved):
    gephi = "Source,Target,Type,Id,Weight\n1,2,Directed,0,1\n2,1,Directed,1,1\n2,3,Directed,2,1\n"
    assert list(sc.read_graph(saved(gephi)).in_degree) == [(1, 1), (2, 1), (3, 1)]
    flows = saved("origin,destination,flow\na,b,4\nb,a,9\na,b,1\nb,c,3\nc,b,3\n")
    assert list(weights(sc.read_graph(flows)).values()) == [14, 6]
    assert sc.read_graph(flows, directed=True)["a"]["b"] == {"flow": 5, "weight": 5}
    lines = sc.read_graph(saved("bus0,bus1,length\n1,2,4.5\n1,2,5.5\n"))
    assert [length for *_, length in lines.edges(data="length")] == [4.5, 5.5]
    edge = "edge [ source 0 target 1 ]\n"
    repeated = saved(f"graph [\nnode [ id 0 ] node [ id 1 ]\n{edge * 2}]")
    assert sc.read_graph(repeated).number_of_edges(0, 1) == 2
    with pytest.raises(ValueError, match=r"--directed. does not apply"):
        sc.read_graph(repeated, directed=True)


def test_what_libraries_write_reads_back(tmp_path):
    G = nx.karate_club_graph()
    A = nx.to_scipy_sparse_array(G)
    for name, write in {
        "a.mtx": lambda path: io.mmwrite(path, A, symmetry="symmetric"),
        "a.npz": lambda path: sparse.save_npz(path, A),
        "a.npy": lambda path: np.save(path, A.toarray()),
        "a.edgelist.gz": lambda path: nx.write_edgelist(G, path),
        "a.txt": lambda path: np.savetxt(path, A.toarray()),
    }.items():
        write(tmp_path / name)
        assert holds_graph(tmp_path / name)
        assert weights(sc.read_graph(tmp_path / name)) == weights(G)
    nx.write_adjlist(G, tmp_path / "a.adjlist")
    assert weights(sc.read_graph(tmp_path / "a.adjlist")).keys() == weights(G).keys()
    nx.write_gexf(G, tmp_path / "a.gexf")
    assert sc.read_graph(tmp_path / "a.gexf").size("weight") == G.size("weight")


@pytest.mark.parametrize("labels", [None, list("abcdef"), [1, 2, 3, 5, 8, 13]])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("ending", ["csv", "txt", "xlsx"])
def test_matrices(tmp_path, labels, index, ending):
    if labels and labels[0] == 1 and not index:
        labels = [f"area{label}" for label in labels]
    values = np.corrcoef(np.random.default_rng(0).normal(size=(6, 9)))
    table, path = pd.DataFrame(values, labels, labels), tmp_path / f"matrix.{ending}"
    if ending == "xlsx":
        table.to_excel(path, index=index)
    else:
        table.to_csv(path, index=index, sep="," if ending == "csv" else " ")
    assert holds_graph(path)
    G = sc.read_graph(path)
    assert (list(G), G.is_directed()) == (list(table), False)
    assert nx.to_numpy_array(G) == pytest.approx(values)


def test_numbered_labels_are_not_the_ends_of_edges(saved):
    table = nx.to_pandas_adjacency(nx.cycle_graph(f"area{i}" for i in range(12)), dtype=int)
    assert sc.read_graph(saved(table.to_csv(index=False))).number_of_edges() == 12


def test_half_a_matrix_without_a_diagonal(saved):
    G = sc.read_graph(saved(",a,b,c\na,inf,,\nb,1,inf,\nc,2,3,nan\n"))
    assert nx.to_numpy_array(G).tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]]


def test_a_matrix_wider_than_any_sample_of_its_text(tmp_path):
    np.savetxt(path := tmp_path / "ring.txt", nx.to_numpy_array(nx.cycle_graph(700)))
    assert sc.read_graph(path).number_of_edges() == 700


def test_correlations_give_their_groups_by_default(tmp_path):
    groups = np.arange(12) // 4
    values = np.where(groups[:, None] == groups, 0.8, 0.1) + 0.2 * np.eye(12)
    np.savetxt(path := tmp_path / "correlations.csv", values, "%g", ",")
    found = sc.potts_communities(sc.read_graph(path), seed=1)
    assert sorted(map(sorted, found)) == np.arange(12).reshape(3, 4).tolist()


@pytest.mark.parametrize("text", ["0.5,1.0", "(0.5, 1)", "[0.5 1. ]", "0.5,1!"])
def test_a_position_as_text(saved, text):
    G = nx.Graph()
    G.add_node("a", pos=text)
    assert sc.read_graph(saved("\n".join(nx.generate_graphml(G)))).nodes["a"]["pos"] == (0.5, 1)


def test_positions_join_a_graph_by_id(saved):
    particles = sc.read_particles(saved(CLEAN))
    G = sc.read_graph(saved("9 3\n", "graph.edges"), particles)
    assert dict(G.nodes(data="x")) == {9: 1000.5, 3: 0.5, 7: 1.5}
    with pytest.raises(ValueError, match="no particle has the id 4"):
        sc.read_graph(saved("9 4\n", "graph.edges"), particles)
    G = sc.read_graph(saved("0 2 0\n2 0 0\n0 0 0\n"), particles)
    assert list(G.edges) == [(3, 7)]


def test_places_are_joined_by_the_column_that_names_the_nodes(saved):
    flows = saved("from,to,trips\nOslo,Bodø,5\n", "flows.csv")
    places = saved("city,Latitude,Longitude,population\nBodø,67.3,14.4,5e4\nOslo,59.9,10.7,7e5\n")
    for given in (places, sc.read_particles(places), pd.read_csv(places)):
        oslo = sc.read_graph(flows, given).nodes["Oslo"]
        assert oslo == {"city": "Oslo", "lon": 10.7, "lat": 59.9, "population": 7e5}
    with pytest.raises(ValueError, match="no column of the places names all the nodes"):
        sc.read_graph(flows, saved("x,y\n0,0\n1,1\n"))


def test_positions_without_ids_follow_the_order_of_a_gml_file(saved):
    G = sc.read_graph(
        saved("\n".join(nx.generate_gml(nx.path_graph("cab"))), "G.gml"), np.eye(3, 2)
    )
    assert dict(G.nodes(data="x")) == {"c": 1, "a": 0, "b": 0}


def test_source_and_target_outrank_other_pairs_of_names(saved):
    G = sc.read_graph(saved("node1,node2,source,target\n1,2,7,8\n2,3,8,9\n"))
    assert list(G.edges) == [(7, 8), (8, 9)]
