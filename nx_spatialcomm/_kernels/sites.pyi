from typing import final

from ..core.arrays import Floats, Nodes

@final
class Matcher:
    def __init__(self, crystal: object, surroundings: object) -> None: ...
    def match(
        self,
        atoms: Nodes,
        cells: Nodes,
        inverses: Floats,
        radius: float,
        sites: Nodes,
        recentre: bool,
    ) -> tuple[Nodes, Nodes, Floats]: ...
    def sum_bonds(
        self, atoms: Nodes, cells: Nodes, inverses: Floats, radius: float, sites: Nodes
    ) -> tuple[Floats, Floats, Floats, Floats]: ...
