import igraph
import networkx as nx
import numpy as np
import pytest
from matplotlib import pyplot
from scipy.sparse import csr_array

import nx_spatialcomm as sc


@pytest.mark.parametrize("resolution", [0.01, 0.5, 1e3])
def test_touching_communities_differ_in_colour(resolution):
    A = sc.generators.hexagonal_lattice(
        30, 30, periodic=True, vacancies=0.1, create_using=csr_array
    )
    labels = sc.potts_communities(A, resolution, seed=1)
    colours = sc.draw_communities(A, labels).collections[-1].get_facecolors()
    rows, columns = A.nonzero()
    alike = (colours[rows] == colours[columns]).all(axis=1)
    assert np.array_equal(alike, labels[rows] == labels[columns])


def test_the_palette_never_runs_out():
    colours = sc.draw_communities(nx.complete_graph(60), range(60)).collections[-1].get_facecolors()
    assert len(np.unique(colours, axis=0)) == 60


def test_spheres_are_drawn_in_3d_or_on_the_given_axes():
    G = sc.generators.fcc_lattice(2)
    assert sc.draw_communities(G, [set(G)]).name == "3d"
    ax = pyplot.figure().add_subplot()
    assert sc.draw_communities(G, [set(G)], ax) is ax
    assert len(ax.collections[-1].get_offsets()) == 32


def test_scan_and_phase_diagram_plots():
    G = nx.ring_of_cliques(6, 5)
    figure = sc.resolution_scan(G, seed=1).plot()
    assert [text.get_text() for text in figure.axes[0].texts] == ["6"]
    figure = sc.phase_diagram(G, [0, 1], [0, 1, 9], replicas=2, trials=2, seed=1).plot()
    figure.canvas.draw()
    assert sum(len(marks.get_offsets()) for marks in figure.axes[0].collections) == 6


def test_igraph_code_works_on_our_results():
    g = igraph.Graph.Famous("Zachary")
    clustering = sc.potts_communities(g, 0.1, seed=1)
    ax = pyplot.figure().add_subplot()
    igraph.plot(clustering, target=ax, mark_groups=True)
    assert ax.artists
    assert igraph.compare_communities(clustering, clustering.membership, "nmi") == 1
