"""A Bravais lattice with its conventional cell."""

from typing import NamedTuple

from ..core.arrays import Floats


class Lattice(NamedTuple):
    #: The Bravais symbol, such as cF.
    symbol: str
    #: The edges a, b and c, then the angles α, β and γ in degrees.
    cell: Floats
    #: The quaternions that leave it as it is.
    rotations: Floats
