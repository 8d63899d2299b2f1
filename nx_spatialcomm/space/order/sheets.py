"""Read a curved sheet or a tube as if it were unrolled.

Each particle gets two axes in the sheet, carried over from its neighbours by parallel transport.
Bending turns those axes with the lattice, so only a turn within the sheet is left to be seen.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..._kernels.frames import transport
from ...core.arrays import Floats, Offsets
from ...core.graph import Graph

#: Bonds lie in a plane if their mean squared sine to it is below this. A solid's is a third.
_FLAT = 0.1


def moments(degrees: Offsets, bonds: NDArray[np.float32]) -> Floats:
    """Return the sum, over each particle's bonds, of a bond's direction times its transpose."""
    units = bonds / np.maximum(np.linalg.norm(bonds, axis=1, keepdims=True), np.float32(1e-30))
    products = (units[:, :, None] * units[:, None]).reshape(-1, 9)
    starts = np.append(0, np.cumsum(degrees))
    sums = csr_array((np.ones(len(bonds)), np.arange(len(bonds)), starts)) @ products
    return np.reshape(sums, (-1, 3, 3))


def are_flat(moments: Floats) -> bool:
    """Whether the bonds of most of these particles lie in a plane."""
    values = np.linalg.eigvalsh(moments)
    return 2 * np.count_nonzero(values[:, 0] < _FLAT * values.sum(axis=1)) > len(values)


def unrolled(shell: Graph, bonds: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the vector of each bond of `shell` in the axes of the particle that it starts at."""
    own = moments(shell.degrees, bonds).reshape(-1, 9)
    links = csr_array((np.ones(len(bonds)), shell.indices, shell.indptr), (len(own), len(own)))
    normals = np.linalg.eigh((own + links @ own).reshape(-1, 3, 3))[1][..., 0]
    frames = axes(shell, normals).astype(np.float32)[shell.rows()]
    return np.ascontiguousarray(np.einsum("nij,nj->ni", frames, bonds))


def axes(shell: Graph, normals: Floats) -> Floats:
    """Return, as rows, two axes in the sheet and then its normal, at each particle."""
    normals = np.array(normals, np.float64, order="C")
    first = transport(shell.indptr, shell.indices, normals)
    return np.stack([first, np.cross(normals, first), normals], axis=1)
