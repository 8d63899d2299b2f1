"""The frames of one file, or of a series of files, in order."""

import glob
import heapq
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

from ...core import checks
from .files import FilePath, fault

#: A file, a pattern such as "dump.*.txt", or several of either.
Paths: TypeAlias = FilePath | Iterable[FilePath]
Content = TypeVar("Content")
F = TypeVar("F", bound="LazyFrame[Any]")


@dataclass(frozen=True)
class LazyFrame(Generic[Content]):
    """A frame that is parsed only when it is loaded, so that one that is skipped costs little."""

    timestep: int | None
    load: Callable[[], Content]


def expand(paths: Paths) -> list[FilePath]:
    """Return the files that `paths` stand for. Numbered ones come in the order of their numbers."""
    files: list[FilePath] = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        is_pattern = re.search(r"[*?\[]", os.fspath(path)) and not Path(path).exists()
        files += (is_pattern and sorted(glob.glob(os.fspath(path)))) or [path]
    if not files:
        raise ValueError("no file was given")
    names = [os.fspath(path) for path in files]
    # A program does not end some decimals in a zero and write others longer, so 1.5 and 1.10 count.
    are_counts = any(re.search(r"\d\.\d+0(?!\d)", name) for name in names)
    number = re.compile(r"\d+" if are_counts else r"\d+(?:\.\d+)?(?:e[-+]\d{1,3})?")
    if len({number.sub("", name) for name in names}) == 1:
        files.sort(key=lambda path: list(map(Decimal, number.findall(os.fspath(path)))))
    return files


def title(files: list[FilePath]) -> FilePath:
    """Return what to call a series in a message."""
    return files[0] if len(files) == 1 else f"{files[0]} to {files[-1]}"


def in_order(files: list[FilePath], frames: Callable[[FilePath], Iterable[F]]) -> Iterator[F]:
    """Yield the frames of all the files: by timestep if they have one, and else file by file."""
    starts: list[tuple[int, FilePath]] = []
    for path in files if len(files) > 1 else ():
        first = next(iter(frames(path)), None)
        if first is None or first.timestep is None:
            break
        starts.append((first.timestep, path))
    if len(starts) < len(files):
        yield from chain.from_iterable(map(frames, files))
        return
    starts.sort(key=lambda start: start[0])
    for (step, path), (next_step, other) in pairwise(starts):
        if step == next_step:
            raise fault(path, None, f"{other} starts at timestep {step} too, so they are no series")

    def once_due(step: int, path: FilePath) -> Iterator[tuple[int, F | None]]:
        yield step, None  # so that the merge does not open every file at once
        yield from ((frame.timestep or step, frame) for frame in frames(path))

    merged = heapq.merge(*(once_due(*start) for start in starts), key=lambda entry: entry[0])
    yield from (frame for _, frame in merged if frame is not None)


def pick_frame(path: FilePath, frames: Iterable[Content], frame: int) -> Content:
    """Return one frame, reading no further than it and holding no more than are needed."""
    frame = checks.integer("frame", frame, minimum=-(2**31))
    recent: deque[Content] = deque(maxlen=max(-frame, 0))
    count = 0
    for count, found in enumerate(frames, 1):
        if count - 1 == frame:
            return found
        recent.append(found)
    if not -count <= frame < 0:
        raise fault(path, None, f"there is no frame {frame}: the file has {count}")
    return recent[0]
