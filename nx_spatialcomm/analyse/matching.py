"""Give the communities of each new frame the ids that they had before, and tell what happened.

Only the last few frames are held, so a trajectory of any length can stream through.
"""

from array import array
from collections import deque
from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from ..convert.partitions import UNTRACKED, Membership
from ..core import checks
from ..core.arrays import Flags, Floats, Labels, Offsets
from ..core.partition import contingency
from .events import NONE, Event, list_events

#: A community that keeps less than this of itself, by Jaccard's index, is another community.
_LEAST_LIKENESS = 0.25
#: Of two equal likenesses, the more recent counts.
_FADING = 0.999
_FIRST_KEY = -(2**63)


class _Nodes(NamedTuple):
    """A frame's nodes by ascending key. Labels count from 1, and lone nodes have 0."""

    keys: Offsets
    labels: Labels


class _Seen(NamedTuple):
    """A recent frame. The arrays have one entry for each of its communities."""

    frame: int
    nodes: _Nodes
    sizes: Offsets
    tracks: Offsets
    #: Whether the track has not been seen since.
    latest: Flags
    #: The first track to take in most of its nodes, and the frame in which it did.
    heirs: Offsets
    heir_frames: Offsets


class _Flows(NamedTuple):
    """The pairs of an old and a new community of which one has, or is, most of the other."""

    old: Offsets
    new: Offsets
    likeness: Floats
    most_of_old: Flags
    most_of_new: Flags


class Matcher:
    """Follows communities from frame to frame. One may be missed for `memory` frames in a row."""

    def __init__(self, memory: int = 1) -> None:
        self._memory = checks.integer("memory", memory, minimum=0)
        self._recent: deque[_Seen] = deque()
        self._frames = self.track_count = 0
        self._named = _Keys()
        self._starts: list[Offsets] = []
        self._ends: list[Offsets] = []

    def add(self, partition: Membership) -> tuple[Offsets, Offsets]:
        """Return the id of each node's community, and a row of frame, id and size for each."""
        nodes = self._nodes(partition)
        sizes = np.bincount(nodes.labels, minlength=1)[1:]
        flows = [(seen, _flows(seen, nodes, sizes)) for seen in self._recent]
        tracks = _continued(flows, len(sizes))
        new = np.flatnonzero(tracks == NONE)
        new = new[np.argsort(-sizes[new], kind="stable")]
        tracks[new] = self.track_count + np.arange(len(new))
        parents = self._hand_over(flows, tracks)
        now = np.full(len(sizes), self._frames)
        if self._frames and len(new):
            self._starts.append(np.array([tracks, now, parents]).T[new])
        fate = np.ones(len(sizes), bool), np.full(len(sizes), NONE), now + 1
        self._recent.append(_Seen(self._frames, nodes, sizes, tracks, *fate))
        if len(self._recent) > self._memory + 1 and (gone := self._recent.popleft()).latest.any():
            self._ends.append(_ends(gone))
        self._frames += 1
        self.track_count += len(new)
        return np.append(tracks, UNTRACKED).take(partition.labels), np.array([now, tracks, sizes]).T

    def events(self) -> list[Event]:
        """Return the births, deaths, merges and splits so far, in order of time."""
        endings = [*self._ends, *map(_ends, list(self._recent)[:-1])]
        return list_events(self._starts, endings, self._memory)

    def _hand_over(self, flows: list[tuple[_Seen, _Flows]], tracks: Offsets) -> Offsets:
        """Note where the recent communities went, and return the track that each new one left."""
        parents = np.full(len(tracks), NONE)
        present = np.append(np.sort(tracks), np.iinfo(np.int64).max)
        for seen, (old, new, _, most_of_old, most_of_new) in flows:
            fed = most_of_new & seen.latest[old]
            parents[new[fed]] = seen.tracks[old[fed]]
            taken = most_of_old & (seen.heirs[old] == NONE)
            seen.heirs[old[taken]] = tracks[new[taken]]
            seen.heir_frames[old[taken]] = self._frames
            seen.latest[present[present.searchsorted(seen.tracks)] == seen.tracks] = False
        return parents

    def _nodes(self, partition: Membership) -> _Nodes:
        count, labels = len(partition.labels), partition.labels + 1
        if partition.ids is None:
            if self._recent and (last := len(self._recent[-1].nodes.keys)) != count:
                raise ValueError(
                    f"frame {self._frames} has {count} nodes and the one before it {last}, "
                    "but no ids say which is which: give a column of ids, or nodes="
                )
            return _Nodes(np.arange(count), labels)
        keys = self._keys(partition.ids)
        if (keys[1:] > keys[:-1]).all():
            return _Nodes(keys, labels)
        order = np.argsort(keys)
        for place in order[~_starts_run(keys[order])][:1]:
            node = checks.plain(partition.ids[place])
            raise ValueError(f"frame {self._frames}: node {node!r} is listed more than once")
        return _Nodes(keys[order], labels[order])

    def _keys(self, ids: Any) -> Offsets:
        """Return a number for each id, which for a whole number is itself."""
        if isinstance(ids, np.ndarray) and ids.dtype.kind in "iu":
            return ids.astype(np.int64)
        with suppress(TypeError, OverflowError):
            return np.asarray(array("q", ids), np.int64)
        return np.array([self._named[name] for name in checks.plain(ids)], np.int64)


class _Keys(dict[Hashable, int]):
    """Gives each name a key far below any likely id, and a number such as 7.0 the key 7."""

    def __missing__(self, name: Hashable) -> int:
        if isinstance(name, int | float | np.integer) and -(2**62) < name < 2**62 and not name % 1:
            return int(name)
        return self.setdefault(name, _FIRST_KEY + len(self))


def _flows(seen: _Seen, nodes: _Nodes, sizes: Offsets) -> _Flows:
    """Compare two frames on the nodes that both have."""
    _, was, now = np.intersect1d(seen.nodes.keys, nodes.keys, True, return_indices=True)
    old, new, shared = contingency(seen.nodes.labels[was], nodes.labels[now])
    stayed, arrived = np.bincount(old, shared)[old], np.bincount(new, shared)[new]
    both = (old > 0) & (new > 0)
    old, new, shared = old[both] - 1, new[both] - 1, shared[both]
    # The few nodes that are left of a community do not speak for it.
    most_of_old = 2 * shared > np.maximum(stayed[both], seen.sizes[old] / 2)
    most_of_new = 2 * shared > np.maximum(arrived[both], sizes[new] / 2)
    # Lone nodes are left out, so that a nucleus stays itself however fast it grows or melts.
    union = np.bincount(old, shared)[old] + np.bincount(new, shared)[new] - shared
    kept = most_of_old | most_of_new
    return _Flows(*(part[kept] for part in (old, new, shared / union, most_of_old, most_of_new)))


def _continued(flows: list[tuple[_Seen, _Flows]], count: int) -> Offsets:
    """Return the track that each new community continues, so that the total likeness is highest."""
    tracks = np.full(count, NONE)
    if not flows:
        return tracks
    pairs = np.concatenate([seen.tracks[flow.old] * count + flow.new for seen, flow in flows])
    likeness = np.concatenate(
        [flow.likeness * _FADING ** (len(flows) - age) for age, (_, flow) in enumerate(flows)]
    )
    order = np.lexsort((-likeness, pairs))
    order = order[likeness[order] >= _LEAST_LIKENESS * _FADING ** len(flows)]
    best = order[_starts_run(pairs[order])]
    (old, new), gains = np.divmod(pairs[best], count), likeness[best]
    rows = _starts_run(old).cumsum() - 1
    # A pair that outweighs all its rivals together is in the best matching. Most do.
    clear = 3 * gains > np.bincount(rows, gains)[rows] + np.bincount(new, gains)[new]
    tracks[new[clear]] = old[clear]
    left = (tracks[new] == NONE) & (np.bincount(rows, clear)[rows] == 0)
    if left.any():
        matched, chosen = _assignment(old[left], new[left], gains[left], count)
        tracks[chosen] = matched
    return tracks


def _starts_run(ascending: Offsets) -> Flags:
    flags = np.ones(len(ascending), bool)
    flags[1:] = ascending[1:] != ascending[:-1]
    return flags


def _assignment(old: Offsets, new: Offsets, gains: Floats, count: int) -> tuple[Offsets, Offsets]:
    """Return the pairs of highest total gain in which nothing repeats. They come sorted."""
    firsts = np.flatnonzero(_starts_run(old))
    # SciPy matches every row, so each gets a spare column that gains nothing.
    spares = np.arange(len(firsts))
    order = np.argsort(np.append(old, old[firsts]), kind="stable")
    columns = np.append(new, count + spares)[order]
    costs = 2 - np.append(gains, np.zeros(len(spares)))[order]
    indptr = np.append(firsts + spares, len(order))
    rows, chosen = min_weight_full_bipartite_matching(
        csr_array((costs, columns, indptr), shape=(len(spares), count + len(spares)))
    )
    return old[firsts[rows[chosen < count]]], chosen[chosen < count].astype(np.int64)


def _ends(seen: _Seen) -> Offsets:
    stop = np.full(len(seen.tracks), seen.frame + 1)
    return np.array([seen.tracks, stop, seen.heirs, seen.heir_frames]).T[seen.latest]
