import igraph
import networkx as nx
import numpy as np
import pytest
from matplotlib import pyplot
from scipy.sparse import csr_array
from scipy.spatial.transform import Rotation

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


def colours_of(*arguments, **options):
    return sc.draw_communities(*arguments, **options).collections[-1].get_facecolors()[:, :3]


def test_lone_and_untracked_particles_are_grey():
    colours = colours_of(np.indices((4, 2)).reshape(2, -1).T, [0, 0, 1, 2, -1, -1, 7, 7])
    assert (np.ptp(colours, axis=1) == 0).tolist() == [False] * 2 + [True] * 4 + [False] * 2


def test_a_label_keeps_its_colour():
    G = nx.path_graph(5)
    before, after = (
        colours_of(G, labels, colour="label") for labels in ([40, 40, 40, 7, 7], [7, 7, 7, 9, 9])
    )
    assert (before[4] == after[0]).all()
    assert (before[0] != after[0]).any()


@pytest.mark.parametrize("dimensions", [2, 3])
def test_crystals_that_are_turned_alike_are_coloured_alike(dimensions):
    lattice = (
        sc.generators.square_lattice(6, 6, create_using=csr_array)
        if dimensions == 2
        else sc.generators.fcc_lattice(3, create_using=csr_array)
    )
    turns = Rotation.from_euler("z", [[10], [100], [35]], degrees=True).as_matrix()[
        :, :dimensions, :dimensions
    ]
    positions = np.vstack(
        [lattice.pos @ turn + 20 * np.eye(dimensions)[0] * i for i, turn in enumerate(turns)]
    )
    labels = np.repeat(range(3), len(lattice.pos))
    ax = pyplot.figure().add_subplot()
    sc.draw_communities(positions, labels, ax, colour="orientation", direction="x")
    marks = ax.collections[-1]
    along_x = marks.get_facecolors()[np.argsort(marks.get_offsets()[:, 0])]
    first, equivalent, other = along_x[:: len(lattice.pos)]
    assert first == pytest.approx(equivalent, abs=0.01)
    assert abs(first - other).max() > 0.1


def test_a_section_shows_the_particles_that_a_plane_cuts():
    sites = np.indices((4, 5, 6)).reshape(3, -1).T
    ax = sc.draw_communities(sites, sites[:, 0], section=("y", 1), radius=0.5)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x", "z")
    assert (
        sorted(ax.collections[-1].get_offsets().tolist())
        == sites[sites[:, 1] == 1][:, ::2].tolist()
    )
    for section, cause in [(("z", 99), "spans 0 to 5"), ("w", "section must be")]:
        with pytest.raises(ValueError, match=cause):
            sc.draw_communities(sites, sites[:, 0], section=section)
    large = np.indices((18, 18, 18)).reshape(3, -1).T
    assert len(colours_of(large, large[:, 0])) == 2 * 18 * 18
    assert sc.draw_communities(large, large[:, 0], section=False).name == "3d"


def test_contacts_are_as_wide_as_their_forces():
    G = nx.cycle_graph(3)
    nx.set_edge_attributes(G, {(0, 1): 1, (0, 2): 4, (1, 2): 2}, "load")
    place = {"pos": [(0.5, 1), (1.5, 1), (2.5, 1)], "radius": 0.5, "box": [3, 3]}
    lines = sc.draw_communities(G, [{0, 2}, {1}], force="load", **place).collections[-1]
    widths = np.array(lines.get_linewidths())
    assert widths[:3] / widths[0] == pytest.approx([1, 4, 2])
    assert (lines.get_colors()[:3, 3] == 1).tolist() == [False, True, False]
    assert np.ptp(lines.get_segments(), axis=1).max() == 0.5  # none runs across the box
    with pytest.raises(ValueError, match="'force'"):
        sc.draw_communities(G, [set(G)], force=True, **place)


@pytest.mark.parametrize("places", [[(179.5, 0), (-179.5, 0)], [(0, 89.5), (180, 89.5)]])
def test_a_map_is_whole_at_the_date_line_and_the_poles(places):
    ax = sc.draw_communities(nx.path_graph(2), [0, 0], pos=places, box="geographic")
    first, second = ax.collections[-1].get_offsets()
    assert np.linalg.norm(first - second) == pytest.approx(111.2, 1e-3)
    assert any("°" in text.get_text() for text in ax.texts)


def test_particles_are_drawn_to_the_radius_that_is_given():
    ax = sc.draw_communities(np.eye(3, 2), [0, 0, 1], radius=[0.1, 0.2, 0.3])
    assert ax.collections[-1].get_widths() == pytest.approx([0.2, 0.4, 0.6])


def test_links_are_drawn_only_where_nodes_have_no_size():
    G, pos = nx.path_graph(3), np.eye(3, 2)
    links, _ = sc.draw_communities(G, [0, 0, 1], pos=pos).collections
    assert len(links.get_segments()) == 2 * G.number_of_edges()  # a half from each end
    assert len(sc.draw_communities(G, [0, 0, 1], pos=pos, radius=0.5).collections) == 1


def test_a_single_layer_is_seen_from_above():
    layer = np.indices((5, 5, 1)).reshape(3, -1).T
    assert sc.draw_communities(layer, layer[:, 0], radius=0.5).name != "3d"


def test_an_inverse_pole_figure_is_red_green_and_blue_at_its_corners():
    crystal = sc.generators.fcc_lattice(4, create_using=csr_array).pos
    for direction, colour in zip([(0, -1, 0), (1, 1, 0), (1, -1, 1)], np.eye(3), strict=True):
        ax = pyplot.figure().add_subplot()
        sc.draw_communities(
            crystal, [0] * len(crystal), ax, colour="orientation", direction=direction
        )
        assert ax.collections[-1].get_facecolors()[0, :3] == pytest.approx(colour, abs=0.01)
        assert ax.child_axes[0].get_title().startswith("cubic")
    with pytest.raises(ValueError, match="direction must be"):
        sc.draw_communities(crystal, [0] * len(crystal), colour="orientation", direction="up")
