from ..core.arrays import Floats, Labels, Nodes, Offsets
from .team import Team

def merge_costs(sums: Floats, width: int, first: Nodes, second: Nodes) -> Floats: ...

class Moves:
    def __init__(
        self,
        indptr: Offsets,
        indices: Nodes,
        lengths: Floats,
        sums: Floats,
        width: int,
        labels: Labels,
        totals: Floats,
        *,
        resolution: float,
        min_size: float,
        penalty: float,
        tolerance: float,
        connected: bool,
        fixed_count: bool,
        seed: int,
    ) -> None: ...
    def sweep(self, temperatures: Floats, reach: int, team: Team) -> None: ...
