from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Flags, Floats

FORMS: tuple[int, int, int, int, int]

def split_cells(
    source: str, separator: int
) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int64], int]: ...
def parse_cells(
    packed: NDArray[np.uint8], offsets: NDArray[np.int64], cells: NDArray[np.int64]
) -> tuple[Floats, NDArray[np.uint8]]: ...
def decode_cells(
    packed: NDArray[np.uint8], offsets: NDArray[np.int64], cells: NDArray[np.int64]
) -> NDArray[Any]: ...
def parse_rows(rows: list[str], is_text: Flags) -> tuple[Floats, int]: ...
