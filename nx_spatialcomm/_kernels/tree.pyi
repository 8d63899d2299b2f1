from ..core.arrays import Floats, Nodes
from .team import Team

class Tree:
    @property
    def names(self) -> Nodes: ...
    def __init__(self, spheres: Floats, edges: Floats, reciprocals: Floats, team: Team) -> None: ...
    def nearest(
        self, places: Nodes, rows: Nodes, names: Nodes, distances: Floats, team: Team
    ) -> None: ...
