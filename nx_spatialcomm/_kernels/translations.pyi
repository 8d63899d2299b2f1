from typing import final

from ..core.arrays import Flags, Floats, Labels, Nodes
from .bond_order import _Vectors
from .lookup import Lookup
from .team import Team

def try_translations(
    lookup: Lookup, vectors: Floats, patch: Nodes, tolerance: float, alike: bool, worst: float
) -> Floats: ...

@final
class Floods:
    def __init__(self, lookup: Lookup) -> None: ...
    @property
    def owners(self) -> Labels: ...
    @property
    def fits(self) -> Flags: ...
    @property
    def bases(self) -> _Vectors: ...
    @property
    def count(self) -> int: ...
    def add(
        self,
        seed: int,
        basis: Floats,
        tolerance: float,
        most_misses: int,
        reach: float,
        alike: bool,
        sublattice: bool,
        most: int,
        team: Team,
    ) -> int: ...
