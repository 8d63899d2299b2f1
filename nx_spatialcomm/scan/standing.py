"""Follow each community through a scan, and find those that stand where the whole does not.

A measure of the whole partition is a mean over nodes, which hides a small clique beside a large
one, or a nucleus in a glass. Chance makes lasting communities too, such as the clumps among random
points, but in every degree of stability. So a community stands out only above a gap.
"""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._kernels.labels import Overlaps
from ..core.arrays import Flags, Floats, Labels, Offsets
from ..potts.hamiltonian import Hamiltonian
from .levels import Plateau
from .point import AGREED, Point, log_resolutions

#: A community that stands out needs this width times the root of its size. A clique of 5 must last
#: while γ grows 90-fold, and a nucleus of 100 while it grows 2.7-fold.
_LEAST_STRENGTH = 10
#: It is this many times as wide as any other beside it. A smaller one counts in proportion to size.
_GAP = 3


class _Tracks(NamedTuple):
    """Communities that are close variants at successive points form a track."""

    #: For each point, the track of each of its communities.
    of: list[Offsets]
    #: For each track, how much of log γ it lasts, discounted as for a level.
    widths: Floats


def with_stabilities(points: list[Point], model: Hamiltonian) -> list[Point]:
    """Return the points with the `stability` and `standing` of their communities."""
    tracks, sizes = _follow(points), [point.sizes for point in points]
    standing = [np.full(len(size), -1, np.int32) for size in sizes]
    for number, places in enumerate(_standing_out(points, sizes, tracks, model)):
        usual = np.median([sizes[i][community] for i, community in places])
        errors = np.array([abs(sizes[i][community] - usual) for i, community in places])
        for (i, community), error in zip(places, errors, strict=True):
            if error <= np.median(errors):  # where it has gained or shed the fewest nodes
                standing[i][community] = number
    return [
        replace(point, stability=-np.expm1(-tracks.widths[track]), standing=numbers)
        for point, track, numbers in zip(points, tracks.of, standing, strict=True)
    ]


def _follow(points: list[Point]) -> _Tracks:
    widths = np.zeros(sum(len(point.support) for point in points))
    tracks = [np.arange(count := len(points[0].support))]
    for (last, point), step in zip(pairwise(points), np.diff(log_resolutions(points)), strict=True):
        jaccard, match = Overlaps(point.labels).best_matches(last.labels)
        same = jaccard > AGREED
        track = np.where(same, tracks[-1][match], count + np.cumsum(~same) - 1)
        likeness = (jaccard - AGREED).clip(0) / (1 - AGREED)
        widths[track] += step * likeness * (point.support * last.support[match]) ** 2
        tracks.append(track)
        count += int((~same).sum())
    return _Tracks(tracks, widths[:count])


def _standing_out(
    points: list[Point], sizes: list[Offsets], tracks: _Tracks, model: Hamiltonian
) -> list[list[tuple[int, int]]]:
    """Return the (point, community) pairs of each track that stands out."""
    widths = tracks.widths
    # Neither the bulk of the graph, nor pairs and triangles, are candidates or rivals.
    counted = [np.flatnonzero((size > 3) & (2 * size <= points[0].linked)) for size in sizes]
    at = np.repeat(np.arange(len(points)), [len(chosen) for chosen in counted])
    community = np.concatenate(counted)
    track = np.concatenate([of[chosen] for of, chosen in zip(tracks.of, counted, strict=True)])
    size = np.concatenate([of[chosen] for of, chosen in zip(sizes, counted, strict=True)])

    out = np.zeros(len(widths), bool)
    out[track[widths[track] * np.sqrt(size) >= _LEAST_STRENGTH]] = True
    while out.any():
        beaten = np.zeros(len(widths), bool)
        for i in np.unique(at[out[track]]):
            here = slice(*np.searchsorted(at, [i, i + 1]))  # its communities come largest first
            width = widths[track[here]] * ~out[track[here]]
            smaller = np.maximum.accumulate((width * size[here])[::-1])[::-1] / size[here]
            rival = np.maximum(np.maximum.accumulate(width), smaller)
            beaten[track[here]] |= widths[track[here]] < _GAP * rival
        if not (beaten & out).any():
            break
        out &= ~beaten

    found: dict[int, list[tuple[int, int]]] = {}
    for number, i, own in np.column_stack([track, at, community])[out[track]].tolist():
        found.setdefault(number, []).append((i, own))
    middles = [places[len(places) // 2] for places in found.values()]
    meshed = {i: _meshed(points[i].labels, model) for i in {i for i, _ in middles}}
    return [p for p, (i, own) in zip(found.values(), middles, strict=True) if meshed[i][own]]


def _meshed(labels: Labels, model: Hamiltonian) -> Flags:
    """Flag the communities with more attractive links than nodes.

    Any sparse graph has trees that hang by one edge, and they last as long as cliques do.
    """
    rows = np.repeat(labels, np.diff(model.indptr))
    inside = (rows == labels[model.indices]) & (model.attraction > 0)
    sizes = np.bincount(labels)
    return np.bincount(rows[inside], minlength=len(sizes)) > 2 * sizes


def partial_levels(points: list[Point], whole: list[Plateau]) -> list[Plateau]:
    """Return few points that show every community that stands out beyond the `whole` levels.

    One that is gone by the finest of those is a group of its communities, such as the two grains
    in a corner, which come off first for their place and not for their bonds.
    """
    shown = [set(point.standing[point.standing >= 0].tolist()) for point in points]
    end = max((level.last + 1 for level in whole), default=0)
    left = set().union(*shown[end:]).difference(*shown[:end])
    levels = []
    while left:
        merits = [(len(shown[i] & left), round(p.agreement, 2)) for i, p in enumerate(points)]
        top = [i for i, merit in enumerate(merits) if merit == max(merits)]
        centre = top[len(top) // 2]
        point, together = points[centre], shown[centre] & left
        run = [i for i in range(len(points)) if together <= shown[i]]
        stability = point.stability[np.isin(point.standing, list(together))].min()
        levels.append(Plateau(centre, run[0], run[-1], float(stability), True))
        left -= together
    return levels
