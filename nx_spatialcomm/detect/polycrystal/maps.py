"""The grains of an orientation map: patches of nearly one orientation, merged by their means."""

import numpy as np
from scipy.sparse import coo_array, csgraph

from ...core.arrays import Floats, Labels, Nodes
from ...core.partition import encode, largest_first
from ...potts.merging import Regions, merge_in_rounds
from ...space import symmetry
from ...space.orientation_map import OrientationMap

#: Neighbours within this share of `min_angle` start as one patch. Noise that could carry so small a
#: step across a boundary also keeps the patches to a few points.
_PATCH = 0.25
#: No two points of a grain are joined by a step of more than so many times `min_angle`.
_JUMP = 3
#: The shares of `min_angle` up to which regions merge, round by round, and the same for a region
#: too small to be a grain. In the end, that is the tail of its neighbour's noise.
_STAGES = [(0.4, 0.4), (0.6, 0.6), (0.8, 0.8), (1.0, 1.0), (1.0, 1.0), (1.0, _JUMP)]
#: Fewer points of one orientation are most often a pattern that was indexed wrongly.
_SMALLEST = 5


def map_grains(
    points: OrientationMap, min_angle: float, min_size: int | None, seed: int, workers: int | None
) -> Labels:
    """Return each point's grain, with unindexed ones alone. `min_angle` is in radians."""
    count = len(points.phases)
    first, second, steps = _steps(points, workers)
    joined = steps < _JUMP * min_angle
    first, second, steps = first[joined], second[joined], steps[joined]

    # Quaternions can be summed once all that might merge are the same one of their equivalents.
    clusters = _components(count, first, second)
    references = points.orientations[np.unique(clusters, return_index=True)[1]][clusters]
    sums = np.column_stack([np.ones(count), np.nan_to_num(points.nearest_to(references))])
    alike = steps < _PATCH * min_angle
    patches = _components(count, first[alike], second[alike])
    regions = Regions(sums, first, second, np.column_stack([np.ones(len(steps)), steps]))

    smallest = _SMALLEST if min_size is None else min_size

    def affinities(regions: Regions, stage: tuple[float, float]) -> Floats:
        # Means see through noise, and the step at the border sees through the bending of a grain.
        means = regions.sums[:, 1:]
        apart = symmetry.angles(symmetry.between(means[regions.first], means[regions.second]))
        small = np.minimum(regions.sizes[regions.first], regions.sizes[regions.second]) < smallest
        limits = np.where(small, stage[1], stage[0])
        return limits - np.minimum(apart, regions.borders[:, 1] / regions.lengths) / min_angle

    grains = merge_in_rounds(regions.merged(patches), affinities, _STAGES, seed)[1][patches]
    small = np.bincount(grains)[grains] < smallest
    return largest_first(encode(np.where(small, count + np.arange(count), grains)))


def _steps(points: OrientationMap, workers: int | None) -> tuple[Nodes, Nodes, Floats]:
    """Return the adjacent points of one phase, and their disorientation."""
    phases = points.phases
    stand_ins = points.stand_ins(phases >= 0)
    first, second = (stand_ins[end] for end in points.links(workers))
    kept = (phases[first] == phases[second]) & (phases[first] >= 0) & (first != second)
    first, second = first[kept], second[kept]
    turns = symmetry.between(points.orientations[first], points.orientations[second])
    return first, second, symmetry.angles(points.reduced(turns, phases[first]))


def _components(count: int, first: Nodes, second: Nodes) -> Labels:
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return csgraph.connected_components(links, directed=False)[1].astype(np.int32)
