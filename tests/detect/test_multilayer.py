"""Communities across layers, against Mucha et al.'s formula written out densely."""

import igraph
import networkx as nx
import numpy as np
import pytest
from oracles import all_partitions
from scipy.sparse import block_diag, csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc
from nx_spatialcomm.convert import Frame
from nx_spatialcomm.convert.layers import match_layers, wrap_layers
from nx_spatialcomm.potts import models
from nx_spatialcomm.potts.multislice import Multislice, stacked

MODELS = {"absolute": 0.4, "constant": 0.3, "modularity": 1.1}


def random_layers(seed, nodes=14, layers=4, directed=False):
    """Signed and weighted, and each without another two of the nodes."""
    rng, graphs = np.random.default_rng(seed), []
    for layer in range(layers):
        G = nx.gnp_random_graph(nodes - 2, 0.3, seed=10 * seed + layer, directed=directed)
        nx.set_edge_attributes(G, {edge: rng.normal(1, 0.8) for edge in G.edges}, "weight")
        graphs.append(nx.relabel_nodes(G, dict(enumerate(rng.permutation(nodes).tolist()))))
    return graphs


def dense_costs(graphs, model, coupling, ordered):
    """What each pair of copies pays to share a community, and whether it attracts."""
    gamma, blocks, attracts = MODELS[model], [], []
    for G in graphs:
        A = nx.to_numpy_array(G)
        positive = np.maximum(A, 0)
        costs = {
            "absolute": np.where(A > 0, -A, gamma * np.where(A < 0, -A, 1)),
            "constant": gamma - A,
            "modularity": gamma * np.outer(positive.sum(1), positive.sum(0)) / (positive.sum() or 1)
            - A,
        }[model]
        blocks.append((costs + costs.T) / 2)
        attracts.append(positive + positive.T)
    layer, node = np.transpose([(t, v) for t, G in enumerate(graphs) for v in G])
    apart = np.abs(layer[:, None] - layer)
    linked = (node[:, None] == node) & (apart == 1 if ordered else apart > 0)
    costs = block_diag(blocks).toarray() - coupling * linked
    np.fill_diagonal(costs, 0)
    return costs, (block_diag(attracts).toarray() > 0) | linked


def dense_energy(costs, labels):
    return costs[labels[:, None] == labels].sum() / 2


def solve(graphs, model, **options):
    found = sc.multilayer_communities(graphs, MODELS[model], model=model, **options)
    assert [list(labels) for labels in found] == [list(G) for G in graphs]
    return np.array([label for labels in found for label in labels.values()])


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("directed", [False, True])
def test_the_result_is_a_local_minimum_of_the_dense_energy(model, ordered, directed):
    for seed, coupling in enumerate([0.1, 0.5, 2]):
        graphs = random_layers(seed, directed=directed)
        costs, attracts = dense_costs(graphs, model, coupling, ordered)
        labels = solve(graphs, model, coupling=coupling, ordered=ordered, seed=seed)

        sources = wrap_layers(graphs)
        layers = match_layers(sources)
        built = [models.build(model, Frame(source, source.graph()), None) for source in sources]
        whole = stacked(built, layers.links(coupling, ordered))
        energy = Multislice.of(whole, layers.labels(), MODELS[model]).energy(labels)
        assert energy == pytest.approx(dense_energy(costs, labels))

        members = np.eye(labels.max() + 2)[labels]  # the last community is empty
        to_join = costs @ members
        assert (to_join >= to_join[np.arange(len(labels)), labels][:, None] - 1e-9).all()
        assert np.triu(members.T @ to_join, 1).min() > -1e-9
        assert connected_components(attracts & (labels[:, None] == labels))[0] == labels.max() + 1


@pytest.mark.parametrize("model", MODELS)
def test_tiny_layers_reach_the_lowest_energy_of_all_partitions(model):
    partitions = np.array(list(all_partitions(8)))
    same = partitions[:, :, None] == partitions[:, None]
    for seed in range(8):
        graphs = random_layers(seed, nodes=6, layers=2)
        costs, _ = dense_costs(graphs, model, 0.5, True)
        found = dense_energy(costs, solve(graphs, model, coupling=0.5, seed=seed))
        assert found == pytest.approx((same * costs).sum(axis=(1, 2)).min() / 2)


def test_coupling_runs_from_independent_layers_to_one_partition():
    graphs = [nx.gnp_random_graph(30, 0.2, seed=seed) for seed in range(3)]
    free, tied = (sc.multilayer_communities(graphs, 0.5, coupling=w, seed=1) for w in (0, 100))
    assert set(free[0].values()).isdisjoint(free[1].values())
    assert tied[0] == tied[1] == tied[2]


def test_only_unordered_layers_couple_across_a_gap():
    graphs = [nx.complete_graph(4), nx.Graph(), nx.complete_graph(4)]
    for ordered in (True, False):
        first, empty, last = sc.multilayer_communities(graphs, 0.5, ordered=ordered)
        assert empty == {}
        assert (first == last) != ordered


def test_equal_layers_get_one_partition():
    for seed in range(8):
        points = np.random.default_rng(seed).random((300, 2)) * 10
        A = sc.contact_graph(points, 0.5, create_using=csr_array)
        found = sc.multilayer_communities([A] * 10, 0.3, coupling=0.25, seed=seed)
        assert (np.array(found) == found[0]).all()


@pytest.mark.filterwarnings("ignore::nx_spatialcomm.UnstablePartitionWarning")
@pytest.mark.parametrize("ordered", [True, False])
def test_by_default_layers_reveal_groups_that_each_alone_is_too_sparse_for(ordered):
    graphs = [nx.planted_partition_graph(4, 25, 0.2, 0.03, seed=seed) for seed in range(6)]

    def score(**options):
        found = sc.multilayer_communities(graphs, ordered=ordered, seed=1, **options)
        return np.mean([adjusted_rand_score([v // 25 for v in c], [*c.values()]) for c in found])

    assert score() > max(0.9, score(coupling=0) + 0.05)


def test_each_library_and_any_number_of_threads_give_the_same():
    graphs = [nx.random_geometric_graph(1500, 0.04, seed=seed) for seed in range(3)]
    matrices = [nx.to_scipy_sparse_array(G) for G in graphs]
    expected = np.array(sc.multilayer_communities(matrices, 0.1, seed=1, workers=1))
    for given in (graphs, [igraph.Graph(1500, list(G.edges)) for G in graphs]):
        found = sc.multilayer_communities(iter(given), 0.1, seed=1, workers=3)
        assert [list(labels.values()) for labels in found] == expected.tolist()
    dense = np.array([nx.to_numpy_array(nx.barbell_graph(3, 0))] * 2)
    assert np.array(sc.multilayer_communities(dense, 0.5)).tolist() == [[0, 0, 0, 1, 1, 1]] * 2


def test_named_vertices_are_matched_by_name():
    graphs = [igraph.Graph.TupleList(edges) for edges in (["ab", "cd"], ["dc", "ba"])]
    assert sc.multilayer_communities(graphs, 0.5) == [{"a": 0, "b": 0, "c": 1, "d": 1}] * 2
    graphs[1].vs["name"] = list("aabc")
    with pytest.raises(ValueError, match="'a' appears more than once in graph 1"):
        sc.multilayer_communities(graphs, 0.5)


def test_faulty_and_empty_input():
    assert sc.multilayer_communities([nx.Graph()], 1) == [{}]
    assert sc.multilayer_communities([nx.empty_graph(2)] * 2, 1) == [{0: 0, 1: 1}] * 2
    with pytest.raises(ValueError, match="empty"):
        sc.multilayer_communities([])
    with pytest.raises(ValueError, match="coupling"):
        sc.multilayer_communities([nx.path_graph(3)], 1, coupling=-1)
    with pytest.raises(ValueError, match="coupling all layers"):
        sc.multilayer_communities([nx.empty_graph(500)] * 4000, 1, ordered=False)
