"""The single points of a scan: which are made, which is looked up, and what each reports."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import nx_spatialcomm as sc
from nx_spatialcomm.core import tasks

RING = nx.ring_of_cliques(6, 5)


@pytest.mark.filterwarnings("error")
def test_at_takes_the_nearest_resolution_by_ratio():
    scan = sc.resolution_scan(RING, [0, 0.01, 1], seed=1)
    assert [scan.at(gamma).resolution for gamma in (0, 0.001, 0.09, 0.11)] == [0, 0.01, 0.01, 1]


def test_a_level_reports_its_whole_plateau():
    level = sc.resolution_scan(RING, [0.2, 0.5, 1, 2], seed=1).at(1)
    assert level.resolution_range == (0.2, 2)
    assert level.stability > 0


@pytest.mark.filterwarnings("error")
def test_one_replica_has_no_agreement_and_gives_no_warning():
    assert np.isnan(sc.resolution_scan(RING, [1], replicas=1, seed=1).best().agreement)


def test_no_point_keeps_a_partition_that_another_beats():
    A = sc.generators.hexagonal_lattice(15, 15, vacancies=0.1, seed=1, create_using=csr_array)
    scan = sc.resolution_scan(A, np.linspace(0.1, 0.101, 8), replicas=1, seed=1)
    partitions = [scan.at(gamma).communities for gamma in scan.resolutions]
    for gamma, energy in zip(scan.resolutions, scan["energy"], strict=True):
        assert energy == pytest.approx(min(sc.potts_energy(A, p, gamma) for p in partitions))


def test_the_bar_counts_what_an_executor_finishes(monkeypatch):
    counts = []
    monkeypatch.setattr(tasks, "progress_bar", contextmanager(lambda *_: (yield counts.append)))
    with ThreadPoolExecutor(2) as pool:
        sc.resolution_scan(RING, [0.2, 0.5, 1], seed=1, executor=pool)
    assert sum(counts) == 3


def test_a_diagram_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="24,000,000 solves"):
        sc.phase_diagram(RING, [1, 2], [0, 1, 2], replicas=4, trials=10**6)


@pytest.mark.filterwarnings("error")
def test_plotting_a_scan_does_not_warn_of_its_unstable_points():
    A = sc.generators.hexagonal_lattice(15, 15, vacancies=0.02, seed=1, create_using=csr_array)
    scan = sc.resolution_scan(A, [0.05, 0.2], seed=1)
    assert scan.plot().axes
    with pytest.warns(sc.UnstablePartitionWarning):
        scan.best("modularity")
