import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Labels
from .team import Team

def grow(
    labels: Labels,
    features: NDArray[np.float32],
    levels: NDArray[np.float32],
    toll: float,
    team: Team,
) -> None: ...
def basins(relief: NDArray[np.float32], team: Team) -> Labels: ...
def connected_pieces(labels: Labels, team: Team) -> Labels: ...
def correlate(
    padded: NDArray[np.float32],
    weights: NDArray[np.float32],
    step: int,
    result: NDArray[np.float32],
) -> None: ...
def add_up(labels: Labels, values: NDArray[np.float32], sums: Floats) -> None: ...
