"""Read a curved sheet or a tube as if it were unrolled.

Each particle gets two axes in the sheet, carried over from its neighbours by parallel transport.
Bending turns those axes with the lattice, so only a turn within the sheet is left to be seen.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from ..._kernels.frames import transport
from ...core.arrays import Floats, Offsets
from ...core.graph import Graph

#: Bonds lie in a plane if their mean squared sine to it is below this. A solid's is a third.
_FLAT = 0.1
#: A step between axes is spread over about so many bonds.
_SPREADING = 100


def moments(degrees: Offsets, bonds: NDArray[np.float32]) -> Floats:
    """Return the sum, over each particle's bonds, of a bond's direction times its transpose."""
    units = bonds.astype(np.float64)
    units /= np.sqrt(np.einsum("ij,ij->i", units, units)).clip(1e-300)[:, None]
    products = (units[:, :, None] * units[:, None]).reshape(-1, 9)
    starts = np.append(0, np.cumsum(degrees))
    sums = (
        csr_array((np.ones(len(bonds)), np.arange(len(bonds)), starts), (len(degrees), len(bonds)))
        @ products
    )
    return np.reshape(sums, (-1, 3, 3))


def are_flat(moments: Floats) -> bool:
    """Whether the bonds of three in four of these particles lie in a plane."""
    values = np.linalg.eigvalsh(moments)
    return bool(np.sum(values[:, 0] < _FLAT * values.sum(axis=1)) > 0.75 * len(values))


def unrolled(shell: Graph, bonds: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the vector of each bond of `shell` in the axes of the particle that it starts at."""
    frames = axes(shell, moments(shell.degrees, bonds)).astype(np.float32)[shell.rows()]
    return np.ascontiguousarray(np.einsum("nij,nj->ni", frames, bonds))


def axes(shell: Graph, moments: Floats) -> Floats:
    """Return, as rows, two axes in the sheet and then its normal, at each particle.

    The sheet is the plane that best fits the `moments` of the particle and its neighbours.
    """
    from scipy.sparse.linalg import cg  # slow to import, and most samples are not sheets

    count, own = shell.node_count, moments.reshape(-1, 9)
    links = csr_array((np.ones(len(shell.indices)), shell.indices, shell.indptr), (count, count))
    normals = np.linalg.eigh((own + links @ own).reshape(-1, 3, 3))[1][..., 0].copy()
    first = transport(shell.indptr, shell.indices, normals)
    second = np.cross(normals, first)

    # Where the sheet is curved both ways, axes that came by different paths differ. Turn each
    # particle's by the angle that, in least squares, spreads those steps out.
    i, j = shell.rows(), shell.indices
    steps = np.arctan2(
        np.einsum("ij,ij->i", first[j], second[i]) - np.einsum("ij,ij->i", second[j], first[i]),
        np.einsum("ij,ij->i", first[j], first[i]) + np.einsum("ij,ij->i", second[j], second[i]),
    )
    laplacian = diags_array(shell.degrees.astype(float)) - links
    turns = cg(laplacian, np.bincount(i, steps, len(first)), atol=1e-3, maxiter=_SPREADING)[0]
    cosines, sines = np.cos(turns)[:, None], np.sin(turns)[:, None]
    return np.stack(
        [cosines * first + sines * second, cosines * second - sines * first, normals], 1
    )
