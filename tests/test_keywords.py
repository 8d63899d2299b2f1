"""The keywords that many functions share, on every public function that has them."""

import inspect
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import igraph
import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import nx_spatialcomm as sc
from nx_spatialcomm.core import tasks
from nx_spatialcomm.potts import gravity
from nx_spatialcomm.potts.solver import Problem

pytestmark = pytest.mark.filterwarnings("ignore::nx_spatialcomm.UnstablePartitionWarning")

PUBLIC = {
    name: function
    for module in (sc, sc.generators)
    for name in module.__all__
    if inspect.isfunction(function := getattr(module, name))
}


def having(keyword):
    return [name for name, f in PUBLIC.items() if keyword in inspect.signature(f).parameters]


GENERATORS = {
    "centripetal_packing": {"n": 10},
    "jammed_packing": {"n": 30, "tolerance": 0.1},
    "fcc_lattice": {"cells": 3, "vacancies": 0.3},
    "hexagonal_lattice": {"rows": 8, "columns": 8, "vacancies": 0.3},
    "square_lattice": {"rows": 8, "columns": 8, "vacancies": 0.3},
    "stencil_lattice": {"cells": 2},
    "polycrystal": {"n": 100, "grains": 2},
    "gravity_flows": {"n": 30},
    "nested_hierarchy": {"groups": [[5, 5], [5, 5]]},
    "planted_partition": {"size": 5},
}


@cache
def sample():
    """A small periodic polycrystal, with random forces and weights."""
    G = sc.generators.polycrystal(250, 3, noise=0.02, seams="closed", periodic=True, seed=1)
    rng = np.random.default_rng(0)
    for *_, data in G.edges(data=True):
        data["weight"] = data["force"] = rng.exponential()
    return G


def call(name, G=None, **options):
    """Make a quick call of the function `name`, on `G` if it takes a graph."""
    G = sample() if G is None else G
    points = np.array([(data["x"], data["y"]) for data in sample().nodes.values()])
    labels = (points[:, 0] // 4).astype(int)
    usual = {"G": G, "particles_or_G": G, "particles": points, "graphs": [G, G]}
    usual |= {"communities": labels, "resolution": 0.05, "resolutions": [0.05], "temperatures": [0]}
    usual |= {"G_or_sample": G, "features": np.sin(points)}
    usual["image"] = np.random.default_rng(0).random((12, 12))
    special = GENERATORS | {
        "chain_resolution": {"G": G.subgraph(range(12))},
        "fit_segmentation": {"images": [np.eye(12)], "labels": [np.eye(12)], "effort": 0.002},
        "force_chains": {"resolution": 1},
        "gravity_significance": {"draws": 2},
        "image_scan": {"backgrounds": [-0.1], "decays": [1], "reach": 1, "replicas": 2},
        "multilayer_communities": {"resolution": 0.05},
        "node_confidence": {"replicas": 2},
        "phase_diagram": {"replicas": 2, "trials": 1},
        "potential_graph": {"sigma": 0.9},
        "resolution_scan": {"resolutions": [0.05], "replicas": 2},
        "track_communities": {"frames": [labels, labels]},
    }
    parameters = inspect.signature(PUBLIC[name]).parameters.values()
    needed = {p.name: usual.get(p.name) for p in parameters if p.default is p.empty}
    needed.pop("options", None)
    return PUBLIC[name](**needed | special.get(name, {}) | options)


def content(result):
    """Return all that a result holds, in a form that == compares."""
    if isinstance(result, nx.Graph):
        return nx.to_dict_of_dicts(result), dict(result.nodes)
    if isinstance(result, sc.Level):
        return content(result.communities), result.resolution
    if isinstance(result, sc.SegmentationModel):
        return result.border_weights[0].tobytes()
    if isinstance(result, sc.Decay):
        return result.edges.tolist(), result.values.tolist()
    if isinstance(result, np.ndarray):
        return result.tolist()
    table = result.to_pandas() if hasattr(result, "to_pandas") else result
    return table.to_csv() if hasattr(table, "to_csv") else result


def outcome(name, G, **options):
    seed = {"seed": 1} if name in having("seed") else {}
    return content(call(name, G, **seed, **options))


@cache
def usual_outcome(name, **options):
    return outcome(name, sample(), **options)


def changed(keyword):
    """Return a sample that holds another value of `keyword`, and that value."""
    G, rng = sample().copy(), np.random.default_rng(1)
    if keyword == "pos":
        value = {v: (0.5 * data["x"], data["y"]) for v, data in G.nodes.items()}
        nx.set_node_attributes(G, {v: x for v, (x, _) in value.items()}, "x")
    elif keyword == "radius":
        nx.set_node_attributes(G, value := 0.9, "radius")
    elif keyword == "weight":
        loads, value = {edge: rng.exponential() ** 3 for edge in G.edges}, "load"
        for name in ("weight", "force"):
            nx.set_edge_attributes(G, loads, name)
    else:
        values = {"box": [11, 12], "cutoff": 1.8, "missing_weight": 9}
        value = G.graph[keyword] = values[keyword]
    return G, value


#: These take no graph, or their results say too little: the tests of their subjects serve.
ELSEWHERE = {"write_vtk", "write_xyz", "draw_communities", "pair_correlation"}
ELSEWHERE |= {"force_chains", "chain_resolution"}
ELSEWHERE |= {"contact_graph", "correlation_graph", "neighbour_graph", "potential_graph"}


@pytest.mark.parametrize(
    ("keyword", "name"),
    [
        (keyword, name)
        for keyword in ("pos", "radius", "cutoff", "box", "weight", "missing_weight")
        for name in having(keyword)
        if name not in ELSEWHERE | GENERATORS.keys()
        and (keyword, name) != ("cutoff", "community_table")  # it is only checked
        and (keyword, name) != ("box", "feature_communities")  # it is for points, not graphs
    ],
)
def test_a_keyword_overrides_what_the_graph_holds(keyword, name):
    holding, value = changed(keyword)
    G = sample().copy()
    if keyword == "weight":
        nx.set_edge_attributes(G, nx.get_edge_attributes(holding, "weight"), value)
    # A chosen resolution makes up for any missing weight.
    scale = (
        {"resolution": 0.05} if (keyword, name) == ("missing_weight", "potts_communities") else {}
    )
    given = outcome(name, G, **{keyword: value}, **scale)
    assert given == outcome(name, holding, **scale) != usual_outcome(name, **scale)


@pytest.mark.parametrize("name", having("workers"))
def test_workers_bounds_the_threads_of_every_step(name, monkeypatch):
    G, counts, worker_count = sample(), [], tasks.worker_count

    def counted(workers):
        counts.append(worker_count(workers))
        return 1

    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(tasks, "_WORTH_A_THREAD", 0)
    monkeypatch.setattr(tasks, "worker_count", counted)
    call(name, G, workers=3)
    assert max(counts) == 3


@pytest.fixture
def solved(monkeypatch):
    """The list of the problems that have been solved."""
    problems, solve = [], Problem.solve

    def noted(problem, *arguments, **options):
        problems.append(problem)
        return solve(problem, *arguments, **options)

    monkeypatch.setattr(Problem, "solve", noted)
    return problems


@pytest.mark.parametrize("name", sorted(set(having("effort")) - {"fit_segmentation"}))
def test_effort_reaches_the_solver(name, solved):
    call(name, effort=2, seed=1)
    unit = gravity._EFFORT if "gravity" in name else 1
    assert max(problem.effort for problem in solved) == 2 * unit


@pytest.mark.parametrize(
    ("name", "options", "solves"),
    [
        ("node_confidence", {"replicas": 3}, 3),
        ("phase_diagram", {"replicas": 3, "trials": 2}, 6),
        ("potts_communities", {"resolution": 0.05, "trials": 3}, 3),
        ("resolution_scan", {"replicas": 3, "trials": 2}, 6 + 1),  # the best is then finished
    ],
)
def test_each_trial_of_each_replica_is_one_solve(name, options, solves, solved):
    call(name, **options, seed=1)
    assert len(solved) == solves


def test_coupled_trials_go_lower_than_the_best_of_them():
    A = sc.generators.hexagonal_lattice(30, 30, vacancies=0.1, seed=1, create_using=csr_array)
    plain, coupled = (
        sc.potts_energy(A, sc.potts_communities(A, 0.1, trials=4, coupled=c, seed=1), 0.1)
        for c in (False, True)
    )
    assert coupled < plain


@pytest.mark.parametrize("name", having("seed"))
def test_the_seed_is_the_only_source_of_chance(name, monkeypatch):
    G, seeds, root_seed = sample(), [], tasks.root_seed
    monkeypatch.setattr(tasks, "root_seed", lambda seed: seeds.append(seed) or root_seed(seed))
    call(name, G, seed=12345)
    assert 12345 in seeds
    assert None not in seeds


@pytest.mark.parametrize("name", [name for name in having("seed") if name in GENERATORS])
def test_each_seed_generates_its_own_sample(name):
    first, again, other = (content(call(name, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("name", [name for name in having("create_using") if "read" not in name])
def test_create_using_sets_the_type(name):
    seed = {"seed": 1} if name in having("seed") else {}
    g, A = (call(name, create_using=kind, **seed) for kind in (igraph.Graph, csr_array))
    assert isinstance(A, csr_array)
    assert (g.vcount(), 2 * g.ecount()) == (A.shape[0], A.nnz)


@pytest.mark.parametrize("name", having("progress"))
def test_progress_shows_a_bar_or_hides_it(name, capsys, monkeypatch):
    seed = {"seed": 1} if name in having("seed") else {}
    call(name, progress=True, **seed)
    assert "it/s" in capsys.readouterr().err
    monkeypatch.setattr(tasks, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for progress, shown in [(None, True), (False, False)]:
        call(name, progress=progress, **seed)
        assert bool(capsys.readouterr().err) == shown


@pytest.mark.parametrize("name", ["community_table", "draw_communities"])
def test_a_cutoff_that_plays_no_part_is_still_checked(name):
    with pytest.raises(ValueError, match="cutoff"):
        call(name, cutoff=-1)


@pytest.mark.parametrize("name", ["phase_diagram", "resolution_scan"])
def test_the_executor_does_the_work(name):
    with ThreadPoolExecutor(1) as pool:
        assert outcome(name, sample(), executor=pool) == usual_outcome(name)
    with pytest.raises(RuntimeError, match="shutdown"):
        call(name, executor=pool)
