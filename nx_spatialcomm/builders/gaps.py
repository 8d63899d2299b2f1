"""How far apart particles may seem and still touch, when positions are rounded or measured.

A pair's gap is its distance over its distance at contact, less 1. Everything here goes by gaps
and by differences of coordinates, so that neither the origin nor the unit can matter.
"""

import numpy as np

from ..core.alerts import warn
from ..core.arrays import Flags, Floats
from ..space.geometry import Box
from ..space.neighbours import neighbour_pairs

#: The gap that arithmetic in double precision may leave.
EXACT = 1e-9
#: No error of measurement is taken to shift the contacts further than this.
_LARGEST_ERROR = 0.1
#: Gaps are looked at up to here, to see what lies past the first peak.
_HORIZON = 0.6
#: Fewer pairs than this have no distribution to judge by.
_FEWEST_PAIRS = 20
#: In diameters, the errors of rounding that are looked for where the digits do not show, as in
#: single precision, and the largest that is believed of contacts that are all parted.
_FINE_ERRORS = np.geomspace(1.1e-3, 2e-9, 39)
_SURELY_ROUNDING = 1e-4
#: In diameters, the finest and the coarsest last digit, or pixel, that is looked for.
_FINEST_STEP, _COARSEST_STEP = 4e-4, 0.21
_SAMPLED_PARTICLES = 10_000


def allowing_for_errors(
    positions: Floats, reach: Floats, box: Box | None, measured: bool = True
) -> Floats:
    """Lengthen each particle's `reach` by what rounding, and perhaps measurement, may have cost."""
    if not reach.any():
        return reach
    diameter = 2 * float(reach.mean())
    chosen = _patches(positions, 12 * diameter, box)
    positions, radii = positions[chosen], reach[chosen]
    first, second, distances = neighbour_pairs(positions, (1 + _HORIZON) * radii, box)
    contact = radii[first] + radii[second]
    step = _grid_step(positions / diameter)
    excess = np.sort((distances - contact) / diameter).round(10) - EXACT
    rounding = _rounding(excess, step * positions.shape[1] ** 0.5)
    gap = 0.0
    if measured:
        gaps = np.sort(distances[contact > 0] / contact[contact > 0] - 1).round(10)
        # On a grid, gaps take few values. Spread over one step, they show the shape of their peak.
        gaps = np.sort(gaps + step * (np.arange(len(gaps)) * (5**0.5 - 1) / 2 % 1 - 0.5))
        if not _ends_at_contact(gaps):
            gap = _end_of_peak(gaps, len(radii))
            if not gap and not rounding:
                _warn_if_drowned(gaps, len(radii))
    return reach * (1 + EXACT) + np.maximum(gap * reach, rounding * diameter / 2)


def _patches(positions: Floats, side: float, box: Box | None) -> Flags | slice:
    """Choose cubes from all over a large sample, so that the chosen keep their neighbours."""
    share = _SAMPLED_PARTICLES / len(positions)
    if share > 0.5:
        return slice(None)
    corner = positions[0] - side / np.pi  # so that no plane of a lattice lies in a cube's face
    if box is not None:
        positions = Box(box, origin=corner).wrap(positions)
    scattered = np.floor((positions - corner) / side) @ np.sqrt([2, 3, 5])[: positions.shape[1]]
    chosen: Flags = scattered - np.floor(scattered) < share
    return chosen


def _grid_step(positions: Floats) -> float:
    """Return the step of the grid that the positions were rounded to, or 0.

    Rounding makes some differences of coordinates one step longer than others.
    """
    differences = np.diff(np.sort(positions, axis=0), axis=0).ravel()
    increments = np.diff(np.sort(differences), prepend=0)
    step = float(increments[increments > _FINEST_STEP / 4].min(initial=np.inf))
    if not _FINEST_STEP < step < _COARSEST_STEP:
        return 0.0
    steps = differences[differences < 100 * step] / step
    return step if (abs(steps - np.rint(steps)) < 0.05).all() else 0.0


def _rounding(excess: Floats, grid_error: float) -> float:
    """Return how far rounding has parted contacts, from the pairs' sorted `excess` distances.

    Rounding scatters exact contacts into a spike, evenly to both sides. Among soft particles there
    is none, and an allowance would add more false contacts than it restored true ones.
    """
    for error in [grid_error, *_FINE_ERRORS] if grid_error else _FINE_ERRORS:
        bounds = np.searchsorted(excess, error * np.arange(-2, 3))
        deeper, pressed, parted, apart = np.diff(bounds)
        enough = min(bounds[2] / 30, _FEWEST_PAIRS)
        spike = pressed + parted > 4 * deeper and parted > max(4 * apart, enough)
        inwards, outwards = (excess[bounds[i] : bounds[i + 1]].sum() for i in (1, 2))
        # A few short numbers may well be meant exactly.
        evident = pressed >= max(parted / 8, _FEWEST_PAIRS) or error < _SURELY_ROUNDING
        if spike and evident and outwards > -inwards / 3:
            return _foot(excess[bounds[2] :], error) + EXACT
    return 0.0


def _foot(gaps: Floats, bound: float) -> float:
    """Return the gap, up to `bound`, past which true gaps are commoner than parted contacts."""
    inside, beyond = np.searchsorted(gaps, [bound, 2 * bound])
    gains = np.arange(inside) - 2 * (beyond - inside) / bound * gaps[:inside]
    last = int(gains.argmax())
    return float(gaps[last : last + 2].mean() if last + 1 < inside else bound)


def _warn_if_drowned(gaps: Floats, particles: int) -> None:
    """Warn of many shallow overlaps among as many gaps. Those of a gas are of every depth."""
    overlaps = np.searchsorted(gaps, 0)
    if overlaps < max(_FEWEST_PAIRS, particles / 2) or gaps[overlaps // 10] < -0.25:
        return
    warn(
        "many particles overlap, and about as many just miss each other, with no peak of contacts "
        "between: if the positions are noisy, up to half of the contacts are lost. Give a "
        f"tolerance, such as {-gaps[overlaps // 5]:.2g}, or 0 if the positions are exact"
    )


def _ends_at_contact(gaps: Floats) -> bool:
    """Whether gaps are much rarer than overlaps of the same size, as in a simulation."""
    overlaps = np.searchsorted(gaps, EXACT)
    if overlaps < _FEWEST_PAIRS:
        return False
    as_small = np.searchsorted(gaps, max(-gaps[overlaps // 2], EXACT)) - overlaps
    return bool(as_small < overlaps / 4)


def _end_of_peak(gaps: Floats, particles: int) -> float:
    """Return where the first peak of the sorted `gaps` ends, or 0 if errors did not make it."""
    gaps = gaps[particles // 50 :]  # a few particles may be misplaced altogether
    inside, widths = np.arange(1, len(gaps) + 1), gaps - gaps[:1]
    past = np.searchsorted(gaps, gaps + widths / 2, side="right") - inside
    # How many times denser a peak must be than what follows. One that is mostly overlaps could be
    # the true contacts of very soft particles.
    contrast = np.where(np.searchsorted(gaps, 0) < 0.6 * inside, 3, 8)
    ends = (inside >= max(_FEWEST_PAIRS, particles / 4)) & (inside >= 2 * contrast * past)
    ends &= (gaps > 0) & (gaps + widths / 2 < _HORIZON)
    if not ends.any():
        return 0.0
    flank = int(ends.argmax())
    start, width = gaps[flank], widths[flank]
    lowest, rising, high, middle = gaps[[0, flank // 10, 4 * flank // 10, flank // 2]]
    # A lattice with real spaces has a peak too sharp for its place, and a fluid of hard particles
    # one that starts at full height.
    if middle > min(_LARGEST_ERROR, 10 * width) or rising - lowest < middle - high:
        return 0.0
    # Go on down the flank until contacts are no commoner than the true gaps that lie beyond.
    foot, beyond = np.searchsorted(gaps, [start + width, start + 2 * width])
    # In a crystal, those may be the next shell, and the trough is on the way there.
    troughs = np.diff(np.searchsorted(gaps, start + width * np.arange(5) / 4))
    background = min(beyond - foot, 4 * troughs.min()) / width
    gains = inside[flank:foot] - 2 * background * gaps[flank:foot]
    end = gaps[flank + gains.argmax()] if beyond > foot else start + width
    return float(min(end + EXACT, 2.5 * _LARGEST_ERROR))
