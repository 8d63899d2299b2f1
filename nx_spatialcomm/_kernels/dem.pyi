from typing import Any

from .team import Team

def advance(
    bodies: Any, neighbours: Any, rules: dict[str, float], steps: int, leeway: float, team: Team
) -> int: ...
