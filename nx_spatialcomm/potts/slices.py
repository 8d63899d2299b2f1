"""Models of several frames, in which pairs repel only within a frame."""

from ..core.arrays import Labels
from ..core.partition import common_refinement
from .hamiltonian import Hamiltonian, Terms


def sliced_terms(model: Hamiltonian, frames: Labels, labels: Labels) -> Terms:
    """Return the terms of a partition. Links in time attract, and nothing repels across frames."""
    in_frames = model.terms(common_refinement(labels, frames))
    return in_frames._replace(attraction=model.terms(labels).attraction)
