"""`detect --all-frames`: find, track and write each frame before the next is read."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack

import numpy as np

from ..analyse.events import Event
from ..analyse.matching import Matcher
from ..convert.partitions import read_membership
from ..core import tasks
from ..core.partition import counted
from ..io.writers import appending, csv_text, replacing
from ..plotting.tracks import plot_tracks
from .inputs import Input
from .methods.base import Method
from .outputs import DPI
from .results import ids_of, recording


def follow(samples: Iterable[Input], method: Method, options: Namespace) -> str:
    """Write what `options` ask for, and return a summary."""
    matcher = Matcher(1 if options.memory is None else options.memory)
    frames, sizes = [], []
    with ExitStack() as stack:
        add_events = options.events and stack.enter_context(appending(options.events))
        picture = options.plot and stack.enter_context(replacing(options.plot))
        record = stack.enter_context(recording(options))
        advance = stack.enter_context(tasks.progress_bar(options.progress, None, "frames"))
        for sample in samples:
            tracked, size_rows = matcher.add(read_membership(method.find(sample), ids_of(sample)))
            record(sample, tracked)
            frames.append(sample.frame)
            if picture:
                size_rows[:, 0] = sample.frame
                sizes.append(size_rows)
            advance(1)
        # Frames that have no contact list are passed over, but keep their numbers.
        events = [(frames[event[0]], *event[1:]) for event in matcher.events()]
        if add_events:
            add_events(csv_text(_event_columns(events)))
        if picture:
            plot_tracks(np.concatenate(sizes), events).savefig(picture, dpi=DPI)
    kinds = sorted(Counter(kind for _, kind, _, _ in events).items())
    tally = ", ".join(f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in kinds)
    span = f"{len(frames):,} frame{'s' * (len(frames) > 1)}"
    return f"{counted(matcher.track_count)} through {span}, {method.how}; {tally or 'no events'}"


def _event_columns(events: list[Event]) -> dict[str, list[int] | list[str]]:
    return {
        "frame": [frame for frame, _, _, _ in events],
        "kind": [kind for _, kind, _, _ in events],
        "before": [" ".join(map(str, before)) for _, _, before, _ in events],
        "after": [" ".join(map(str, after)) for _, _, _, after in events],
    }
