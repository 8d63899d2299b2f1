from ..core.arrays import Flags, Floats, Labels, Nodes, Offsets
from .bond_order import _Vectors
from .team import Team

def crossings(rows: range, indptr: Offsets, indices: Nodes, labels: Labels) -> Nodes: ...
def count(labels: Labels, among: Flags, domain_count: int) -> Floats: ...
def mark_interior(
    rows: range, indptr: Offsets, indices: Nodes, labels: Labels, interior: Flags
) -> None: ...
def grow(
    indptr: Offsets,
    indices: Nodes,
    labels: Labels,
    candidates: Flags,
    first: Nodes,
    vectors: _Vectors,
    means: _Vectors,
    likeness: float,
    team: Team,
) -> None: ...
def near(
    indptr: Offsets, indices: Nodes, sources: Flags, candidates: Nodes, hops: int
) -> Flags: ...
