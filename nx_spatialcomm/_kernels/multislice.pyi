from ..core.arrays import Floats, Labels, Nodes, Offsets
from .team import Team

class LayeredMoves:
    def __init__(
        self,
        indptr: Offsets,
        indices: Nodes,
        couplings: Floats,
        mass_indptr: Offsets,
        columns: Nodes,
        masses: Floats,
        signs: Floats,
    ) -> None: ...
    def descend(self, labels: Labels, seed: int, team: Team) -> int: ...
    def clusters_within(self, groups: Labels, seed: int, team: Team) -> Labels: ...
