from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Flags, Floats

FORMS: tuple[int, int, int, int, int, int]

def split_rows(
    data: bytes, offset: int, line: int, separator: int, width: int
) -> tuple[NDArray[np.int64], NDArray[np.int32], Floats, NDArray[np.uint8], int]: ...
def row_text(data: bytes, offset: int, separator: int) -> list[str]: ...
def column_text(
    data: bytes, rows: NDArray[np.int64], starts: NDArray[np.int32], separator: int
) -> NDArray[Any]: ...
def parse_rows(rows: list[str], is_text: Flags) -> tuple[Floats, int]: ...
