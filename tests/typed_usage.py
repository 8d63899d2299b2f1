"""What an editor knows of each result. It is checked by mypy, and never run.

Each `type: ignore` marks a call that must be refused, since strict mypy reports unused ones.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias, assert_type

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

import nx_spatialcomm as sc

Graph: TypeAlias = "nx.Graph[Any]"
Sets: TypeAlias = list[set[Any]]
Labels: TypeAlias = NDArray[np.int32]
Floats: TypeAlias = NDArray[np.float64]


def of_networkx(G: "nx.DiGraph[str]") -> None:
    assert_type(sc.potts_communities(G, 0.1, seed=1), Sets)
    assert_type(sc.geometric_communities(G), Sets)
    assert_type(sc.node_confidence(G, 0.1), dict[Any, float])
    assert_type(sc.resolution_scan(G).best().communities, Sets)
    assert_type(sc.resolution_scan([G, G]).levels()[0].communities, Sets)
    assert_type(sc.force_chains(G, None, weight="normal"), Sets)
    assert_type(sc.gravity_communities(G=G, importance="population"), Sets)
    assert_type(sc.grain_communities(G, pos=("x", "y")), Sets)
    assert_type(sc.neighbour_graph(G, k=3), Graph)
    assert_type(sc.multilayer_communities([G, G], 0.1), list[dict[Any, int]])
    assert_type(sc.orientation_graph(G, create_using=igraph.Graph), igraph.Graph)


def of_igraph(g: igraph.Graph) -> None:
    assert_type(sc.potts_communities(g, 0.1, seed=1), igraph.VertexClustering)
    assert_type(sc.geometric_communities(g), igraph.VertexClustering)
    assert_type(sc.node_confidence(g, 0.1), list[float])
    assert_type(sc.resolution_scan(g).best().communities, igraph.VertexClustering)
    assert_type(sc.resolution_scan([g, g]).levels()[0].communities, igraph.VertexClustering)
    assert_type(sc.force_chains(g), igraph.VertexClustering)
    assert_type(sc.gravity_communities(g, weight=[1.0, 2.0]), igraph.VertexClustering)
    assert_type(sc.grain_communities(g), igraph.VertexClustering)
    assert_type(sc.neighbour_graph(g), igraph.Graph)


def of_matrices(A: "csr_array[np.float64]", dense: Floats) -> None:
    assert_type(sc.potts_communities(A, 0.1, seed=1), Labels)
    assert_type(sc.geometric_communities(A), Labels)
    assert_type(sc.node_confidence(A, 0.1), Floats)
    assert_type(sc.resolution_scan(A).best().communities, Labels)
    assert_type(sc.resolution_scan([A, A]).levels()[0].communities, Labels)
    assert_type(sc.force_chains(A), Labels)
    assert_type(sc.gravity_communities(dense, pos=dense), Labels)
    assert_type(sc.grain_communities(A), Labels)
    assert_type(sc.multilayer_communities([A, A]), list[Labels])
    assert_type(sc.orientation_graph(A), csr_array)


def of_particles(particles: sc.Particles, table: pd.DataFrame, positions: Floats) -> None:
    assert_type(sc.grain_communities(particles), Labels)
    assert_type(sc.grain_communities(table), Labels)
    assert_type(sc.grain_communities(positions, box=[10, 10]), Labels)
    assert_type(sc.neighbour_graph([(0, 0), (0, 1)]), Graph)
    assert_type(sc.read_contacts("contacts.dump", particles), Graph)
    assert_type(sc.read_contacts("contacts.dump", [particles]), Iterator[Graph])


def by_default(particles: sc.Particles, G: Graph) -> None:
    assert_type(sc.read_graph("edges.csv"), Graph)
    assert_type(sc.contact_graph(particles), Graph)
    assert_type(sc.potential_graph(particles, lambda r: r**-12), Graph)
    assert_type(sc.correlation_graph(particles, sc.pair_correlation([particles])), Graph)
    assert_type(sc.space_time_graph([G, G]), Graph)
    assert_type(sc.generators.hexagonal_lattice(3, 3), Graph)
    assert_type(sc.generators.jammed_packing(100, create_using=None), Graph)


def by_create_using(particles: sc.Particles, G: Graph) -> None:
    kind = igraph.Graph
    assert_type(sc.contact_graph(particles, create_using=kind), igraph.Graph)
    assert_type(sc.potential_graph(particles, create_using=kind), igraph.Graph)
    assert_type(sc.correlation_graph(particles, create_using=kind), igraph.Graph)
    assert_type(sc.space_time_graph([G], create_using=kind), igraph.Graph)
    assert_type(sc.read_contacts("contacts.dump", particles, create_using=kind), igraph.Graph)
    assert_type(sc.generators.polycrystal(100, 2, create_using=kind), igraph.Graph)
    assert_type(sc.image_graph(np.eye(9), create_using=kind), igraph.Graph)
    assert_type(sc.generators.gravity_flows(100, create_using=kind), igraph.Graph)


def in_one_expression(particles: sc.Particles) -> None:
    assert_type(sc.force_chains(sc.contact_graph(particles)), Sets)
    assert_type(sc.force_chains(sc.contact_graph(particles, create_using=csr_array)), Labels)
    assert_type(sc.force_chains(sc.neighbour_graph(particles, create_using=csr_array)), Labels)
    assert_type(sc.grain_communities(sc.generators.polycrystal(100, 2)), Sets)
    g = sc.force_chains(sc.contact_graph(particles, create_using=igraph.Graph))
    assert_type(g, igraph.VertexClustering)


def mistakes(G: Graph, particles: sc.Particles) -> None:
    sc.force_chains(particles)  # type: ignore[call-overload]
    sc.potts_communities(G, replicas=2)  # type: ignore[call-overload]
    sc.grain_communities(G, min_size="large")  # type: ignore[call-overload]
    sc.contact_graph(particles, create_using=dict)  # type: ignore[type-var]
