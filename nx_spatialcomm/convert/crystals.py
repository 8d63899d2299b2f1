"""Read a sample as a crystal: the species of its particles, and their order."""

import numpy as np

from ..core.arrays import Labels
from ..core.partition import encode
from ..space.order import OrderField, crystal_field
from ..space.sphere import Geographic
from .placement import per_node
from .samples import Sample
from .types import NodeValues


def read_species(sample: Sample, species: NodeValues | None) -> Labels | None:
    """Number the species, by default the sample's types, or return None if there is only one."""
    particles, source = sample.particles, sample.source
    if source is not None:
        given = (
            source.node_values("type") if species is None else per_node(source, species, "species")
        )
    elif isinstance(species, str):
        if (given := particles.columns.get(species)) is None:
            raise ValueError(f"the particles have no column {species!r} to give their species")
    else:
        given = particles.types if species is None else species
    if given is None or np.isscalar(given):
        return None
    values = np.asarray(given)
    if values.shape != (len(particles),):
        raise ValueError(f"there are {values.size} species for {len(particles)} particles")
    return encode(values) if (values != values[:1]).any() else None


def read_order(sample: Sample, species: NodeValues | None, workers: int | None) -> OrderField:
    """Return the orientation of the crystal at each particle."""
    if isinstance(sample.geometry, Geographic):
        raise ValueError("crystalline order needs Cartesian positions, not degrees on a globe")
    field = crystal_field(sample.geometry, read_species(sample, species), workers)
    if sample.particles.unstated_axes:
        _, first, second, *_ = field.shell.edges()
        sample.particles.check_wrapping(field.places[first], field.places[second])
    return field
