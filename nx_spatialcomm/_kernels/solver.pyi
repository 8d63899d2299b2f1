from collections.abc import Mapping
from enum import Enum

from ..core.arrays import Flags, Floats, Labels, Nodes, Offsets, Values
from .team import Team

class Mode(Enum):
    FULL = ...
    DRAFT = ...
    SETTLE = ...
    MOVES = ...

def lay_out(
    indptr: Offsets, indices: Nodes, schedule: Mapping[str, float], team: Team
) -> tuple[object, ...] | None: ...
def minimise(
    *,
    indptr: Offsets,
    indices: Nodes,
    attraction: Values,
    repulsion: Values,
    masses: Values,
    skews: Floats | None,
    missing: float,
    resolution: float,
    mode: Mode,
    effort: int,
    temperature: float,
    pinned: Flags | None,
    schedule: Mapping[str, float],
    layout: tuple[object, ...] | None,
    initial: Labels | None,
    seed: int,
    team: Team,
) -> tuple[Labels, float]: ...
