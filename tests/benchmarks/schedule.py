"""What each constant of the solver's schedule buys: change it alone, and see what happens."""

import time
from functools import cache, partial

import networkx as nx
import numpy as np
from harness import table
from inputs import ALL, path
from scipy.sparse import csr_array

import nx_spatialcomm as sc
from nx_spatialcomm import convert
from nx_spatialcomm.potts.hamiltonian import absolute_potts
from nx_spatialcomm.potts.schedule import Schedule
from nx_spatialcomm.potts.solver import Mode, Problem, search

NEVER = 10**9
#: For each set of problems, the constants that bear on it, and a value that undoes each.
CHANGES = {
    "default": {
        "forming_sweeps": 1,
        "scarcest_moves": 3,
        "scarcest_merges": 3,
        "sweeps": 0,
        "hot": 0.1,
        "cold": 0.45,
        "coarse_bonus": 0,
        "quench_sweeps": 0,
        "forming_pressure": 0,
        "most_forming_pressure": 2,
        "final_sweeps": 0,
    },
    "drafts": {"draft_sweeps": 1},
    "effort 4": {
        "sweeps_per_effort": 0,
        "round_sweeps": 0,
        "first_round_heat": 0.4,
        "last_round_heat": 0.9,
        "closing_cycles_per_effort": 0,
    },
    "large communities, effort 4": {"split_pressure": 0},
    "small communities": {"most_decay": NEVER},
    "10 to 12 nodes": {"exhaustive_nodes": 0},
    "13 to 20 nodes": {"restart_nodes": 0},
    "30 to 120 nodes": {"small_nodes": 0},
    "30 small components": {"most_small_components": 0},
    "a path": {"patient_sweeps": NEVER},
    "100,000 nodes": {
        "shared_entries": NEVER,
        "shared_tier_entries": 1 << 16,
        "block_entries": 1,
        "shared_visits": NEVER,
    },
    "300 to 600 nodes": {"narrowest_front": 0},
    "hubs": {"irregular_hot": 0.45},
    "small graphs with hubs": {"hub_variance": NEVER},
    "faint groups": {"widest_front": 1, "faint_mixing": 1},
    "groups in noise": {"easing": 0, "restless_share": 0},
    "dense groups": {"long_row": NEVER, "scarcest_hot_moves": NEVER},
}


@cache
def model_of(name, nodes):
    source = convert.wrap(ALL[name](nodes))
    return absolute_potts(source.graph(), source.missing_weight(None))


def spatial(nodes=20_000, **options):
    names = "diluted lattice", "3D random points", "photograph"
    models = [model_of(name, nodes) for name in names]
    return [Problem(model, gamma, **options) for model in models for gamma in (1e-4, 2e-3, 0.05)]


def problems_of(graphs, gamma):
    return [Problem(absolute_potts(convert.wrap(G).graph(), 1.0), gamma) for G in graphs]


def random_graphs(low, high, count=300):
    sizes = np.random.default_rng(0).integers(low, high + 1, count).tolist()
    return [nx.gnm_random_graph(n, 5 * n // 2, seed) for seed, n in enumerate(sizes)]


def planted(groups, size, inside, outside, count=10):
    """Graphs with these mean degrees, at a resolution well below their groups' density."""
    densities = inside / size, outside / (groups * size)
    make = partial(
        sc.generators.planted_partition, groups, size, *densities, create_using=csr_array
    )
    return problems_of([make(seed=seed) for seed in range(count)], 2 * densities[1])


PROBLEMS = {
    "default": spatial,
    "drafts": lambda: spatial(mode=Mode.DRAFT),
    "effort 4": lambda: spatial(effort=4),
    "large communities, effort 4": lambda: [
        Problem(model_of(name, 20_000), gamma, 4)
        for name in ("triangular lattice", "3D packing")
        for gamma in (1e-4, 2e-4, 5e-4)
    ],
    "small communities": lambda: [Problem(model_of("3D packing", 100_000), 1)] * 3,
    "10 to 12 nodes": lambda: problems_of(random_graphs(10, 12), 0.3),
    "13 to 20 nodes": lambda: problems_of(random_graphs(13, 20), 0.3),
    "30 to 120 nodes": lambda: problems_of(random_graphs(30, 120), 0.1),
    "300 to 600 nodes": lambda: problems_of(random_graphs(300, 600, 50), 0.005),
    "30 small components": lambda: problems_of(
        [nx.disjoint_union_all(random_graphs(13, 30, 30))], 0.3
    ),
    "a path": lambda: problems_of([path(200_000)], 1e-7),
    "100,000 nodes": lambda: [Problem(model_of("3D packing", 100_000), 0.002)] * 3,
    "hubs": lambda: [Problem(model_of("hubs (not spatial)", 50_000), g) for g in (1e-4, 2e-3)],
    "small graphs with hubs": lambda: problems_of(
        [nx.powerlaw_cluster_graph(700, 4, 0.8, seed) for seed in range(30)], 0.01
    ),
    "faint groups": lambda: planted(50, 100, inside=7, outside=9),
    "groups in noise": lambda: planted(20, 150, inside=9, outside=7),
    "dense groups": lambda: planted(1000, 50, inside=40, outside=10, count=2),
}


def compared(problems, changed):
    """Return the changed schedule's time as a multiple, and its mean rise in energy as a share."""
    seconds, rises = np.zeros(2), []
    for seed, problem in enumerate(problems):
        energies = []
        for which, schedule in enumerate((Schedule(), changed)):
            start = time.perf_counter()
            energies.append(search(problem._replace(schedule=schedule), seed).energy)
            seconds[which] += time.perf_counter() - start
        rises.append(1 - energies[1] / energies[0])
    return seconds[1] / seconds[0], np.mean(rises)


def ablation():
    assert {name for changes in CHANGES.values() for name in changes} == set(Schedule._fields)
    rows = []
    for kind, changes in CHANGES.items():
        problems = PROBLEMS[kind]()
        for name, value in changes.items():
            ratio, rise = compared(problems, Schedule(**{name: value}))
            rows.append(
                {
                    "Constant": f"`{name}`",
                    "Is": f"{getattr(Schedule(), name):.6g}",
                    "Changed to": "∞" if value == NEVER else value,
                    "Tried on": kind,
                    "Time": f"{ratio:.2f}×",
                    "Energy": f"{rise:+.3%}",
                }
            )
    return table(rows)


BENCHMARKS = {
    "schedule": ablation,
}
