from ..core.arrays import Floats
from .team import Team
from .tree import Tree

def cell_sizes(
    tree: Tree, places: range, flat: bool, crowd: int, sizes: Floats, team: Team
) -> None: ...
