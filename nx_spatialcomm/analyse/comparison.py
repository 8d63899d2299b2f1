"""Compare two partitions, given in any convention."""

from __future__ import annotations

from ..convert import read_partition_pair
from ..convert.types import PartitionLike
from ..core.information import Comparison, compare


def compare_partitions(a: PartitionLike, b: PartitionLike) -> Comparison:
    """Compare two partitions of the same nodes.

    Parameters
    ----------
    a, b : partition
        Sets of nodes, a ``VertexClustering``, a label for each node, or a node-to-label dict.

    Returns
    -------
    Comparison
        With ``nmi``, ``vi``, ``mutual_information`` and ``entropies``.

    Examples
    --------
    >>> compare_partitions([{0, 1}, {2, 3}], [0, 0, 1, 2])
    Comparison(nmi=0.8, vi=0.5, mutual_information=1.0, entropies=(1.0, 1.5))
    """
    return compare(*read_partition_pair(a, b))
