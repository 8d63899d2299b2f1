"""The `model` keyword, against the definitions and NetworkX."""

import networkx as nx
import numpy as np
import pytest
from oracles import all_energies, all_partitions, dense_energy
from scipy.sparse import csr_array

import nx_spatialcomm as sc

GROUPS = np.arange(60) // 20


def correlations(seed):
    rng = np.random.default_rng(seed)
    signals = rng.normal(size=(3, 400))[GROUPS] + rng.normal(size=400) + rng.normal(size=(60, 400))
    return np.corrcoef(signals)


def pair_costs(W, model, gamma):
    """The energy of each unordered pair of a matrix with an empty diagonal."""
    positive = W.clip(0)
    null = np.outer(positive.sum(axis=1), positive.sum(axis=0)) / positive.sum()
    costs = gamma * (null if model == "modularity" else 1) - W
    return (costs + costs.T) / 2 * (1 - np.eye(len(W)))


@pytest.mark.parametrize("model", ["constant", "modularity"])
@pytest.mark.parametrize("directed", [False, True])
def test_a_model_is_its_definition_and_is_minimised(model, directed):
    partitions = all_partitions(7)
    for seed in range(5):
        rng = np.random.default_rng(seed)
        W = rng.uniform(-0.5, 2, (7, 7)) * (rng.random((7, 7)) < 0.6) * (1 - np.eye(7))
        W = W if directed else np.triu(W) + np.triu(W).T
        costs, labels = pair_costs(W, model, 0.7), rng.integers(3, size=7)
        energy = sc.potts_energy(csr_array(W), labels, 0.7, model=model)
        assert energy == pytest.approx(dense_energy(costs, labels))
        lowest = pytest.approx(all_energies(costs, partitions).min())
        assert dense_energy(costs, sc.potts_communities(W, 0.7, model=model)) == lowest
        assert sc.resolution_scan(W, [0.7], model=model)["energy"].item() == lowest
        assert sc.phase_diagram(W, [0.7], [0], model=model)["energy"].item() == lowest


def test_modularity_reaches_the_known_maximum_of_the_karate_club():
    G = nx.karate_club_graph()
    found = sc.potts_communities(G, 1, model="modularity", weight=None, trials=8, seed=1)
    assert nx.community.modularity(G, found, weight=None) == pytest.approx(0.41979, abs=1e-5)


@pytest.mark.parametrize("form", [np.asarray, csr_array, nx.Graph])
def test_a_dense_positive_matrix_splits_by_default(form):
    M = correlations(1)
    assert M.min() > 0
    assert sc.compare_partitions(sc.potts_communities(form(M), seed=1), GROUPS).vi == 0
    scan = sc.resolution_scan(form(M), seed=1)
    assert scan.model == scan.best().model == "modularity"
    again = sc.potts_communities(form(M), scan.best().resolution, model=scan.model, seed=1)
    assert sc.compare_partitions(again, GROUPS).vi == 0


def test_a_given_resolution_keeps_the_absolute_model_and_says_if_it_cannot_split():
    with pytest.warns(UserWarning, match="model='modularity'"):
        assert not sc.potts_communities(correlations(1), 5).any()


def test_frames_of_the_modularity_model_are_judged_on_their_mean():
    frames = [correlations(seed) * (seed + 1) for seed in range(3)]
    scan = sc.resolution_scan(frames, [1], model="modularity", seed=1)
    assert sc.compare_partitions(scan.at(1).communities, GROUPS).vi == 0
    expected = sc.potts_energy(np.mean(frames, axis=0), GROUPS, 1, model="modularity")
    assert scan["energy"].item() == pytest.approx(expected)


def test_a_connectome_gives_its_two_modules(real_data):
    M = np.loadtxt(real_data / "graphs/schaefer100_connectivity.csv", delimiter=",")
    assert np.bincount(sc.potts_communities(M, seed=1)).tolist() == [56, 44]


def test_a_model_is_refused_by_name():
    with pytest.raises(ValueError, match="'absolute', 'constant', 'modularity', not 'cpm'"):
        sc.potts_communities(nx.path_graph(3), 1, model="cpm")
    with pytest.raises(ValueError, match="missing_weight belongs"):
        sc.resolution_scan(nx.path_graph(3), model="constant", missing_weight=2)
