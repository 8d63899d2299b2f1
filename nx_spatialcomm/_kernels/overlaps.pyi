from ..core.arrays import Floats, Nodes, Offsets, Values
from .team import Team

HUB_DEGREE: int

def extend_communities(
    indptr: Offsets,
    indices: Nodes,
    coupling: Values,
    ranked: Offsets,
    masses: Floats,
    skews: Floats,
    missing: float,
    least_mass: float,
    communities: list[Nodes],
    team: Team,
) -> list[list[int]]: ...
