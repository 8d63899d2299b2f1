from ..core.arrays import Flags, Floats, Labels, Nodes, Offsets
from .team import Team
from .tree import Tree

def cell_sizes(
    tree: Tree,
    places: Offsets,
    flat: bool,
    crowd: int,
    labels: Labels | None,
    wanted: Flags | None,
    sizes: Floats,
    team: Team,
) -> None: ...
def flag_borders(indptr: Offsets, indices: Nodes, labels: Labels, flags: Flags) -> None: ...
