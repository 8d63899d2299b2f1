from collections import Counter

import numpy as np
import pytest

from nx_spatialcomm.core.partition import contingency


@pytest.mark.parametrize(("nodes", "labels"), [(0, 1), (1, 1), (5, 400), (300, 7)])
def test_contingency_counts_each_pair_of_labels_once(nodes, labels):
    a, b = np.random.default_rng(0).integers(labels, size=(2, nodes), dtype=np.int32)
    table = contingency(a, b)
    expected = Counter(zip(a.tolist(), b.tolist(), strict=True))
    assert sorted(table.T.tolist()) == sorted([*pair, count] for pair, count in expected.items())
    assert (np.diff(table[0]) >= 0).all()
