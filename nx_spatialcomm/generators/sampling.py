"""What every generator starts with: a check on its size, and a source of random numbers."""

import numpy as np

from ..core import checks, tasks

#: The descriptions of the parameters that generators share.
PARAMETERS = """
periodic : bool
    Whether the sample fills a periodic box, which becomes the graph's ``box``.
vacancies : float
    The share of sites to leave empty, chosen at random.
radius : float
    The radius of every particle. Nearest neighbours are one diameter apart.
seed : int, NumPy generator or random.Random, optional
    Fixes the sample.
"""


def generator(seed: tasks.Seed | None) -> np.random.Generator:
    return np.random.default_rng(tasks.root_seed(seed))


def check_size(nodes: int, dimensions: int = 2) -> None:
    if dimensions not in (2, 3):
        raise ValueError(f"dimensions must be 2 or 3, not {dimensions!r}")
    checks.within_limit("nodes", nodes, "this graph")
    checks.within_limit("pairs", nodes * 3 * (dimensions - 1), "this graph")


def probability(name: str, value: float) -> float:
    if checks.non_negative(name, value) > 1:
        raise ValueError(f"{name} must be between 0 and 1, not {value!r}")
    return float(value)
