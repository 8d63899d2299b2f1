from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Flags, Floats, Labels, Nodes, Offsets

_Vectors: TypeAlias = NDArray[np.float32]

def mean_harmonics(degrees: Offsets, bonds: _Vectors, vectors: _Vectors) -> None: ...
def mean_phases(degrees: Offsets, bonds: _Vectors, fold: int, vectors: _Vectors) -> None: ...
def mean_within_families(
    rows: range,
    indptr: Offsets,
    indices: Nodes,
    families: Labels,
    values: _Vectors,
    means: _Vectors,
    shares: _Vectors,
) -> None: ...
def mean_over_shell(
    rows: range, indptr: Offsets, indices: Nodes, values: _Vectors, means: _Vectors
) -> None: ...
def measure_coherence(
    rows: range,
    indptr: Offsets,
    indices: Nodes,
    vectors: _Vectors,
    powers: _Vectors,
    coherence: _Vectors,
) -> None: ...
def mean_over_alike(
    rows: range, indptr: Offsets, indices: Nodes, values: _Vectors, scale: float, means: _Vectors
) -> None: ...
def couplings(
    rows: range,
    indptr: Offsets,
    indices: Nodes,
    vectors: _Vectors,
    ordered: Flags,
    decay: float,
    attractive: bool,
) -> tuple[Offsets, Nodes, Floats]: ...
def sum_by_label(vectors: _Vectors, labels: Labels, among: Flags, count: int) -> Floats: ...
