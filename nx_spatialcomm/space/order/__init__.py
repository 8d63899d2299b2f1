"""The orientation of the crystal at each particle, as a vector whose length measures its order."""

from .field import OrderField
from .probes import crystal_field
from .threads import over_rows

__all__ = ["OrderField", "crystal_field", "over_rows"]
