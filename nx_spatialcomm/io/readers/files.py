"""Open files, and say which file and line an error is in."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypeAlias

FilePath: TypeAlias = str | PathLike[str]

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
#: What a parser raises when it stumbles. The message is of its own code, not of the file.
_STUMBLES = IndexError, StopIteration, AttributeError, NameError, AssertionError, TypeError


class ReadError(ValueError):
    """A fault in a file. Its message already names the file."""


def fault(path: FilePath, line: int | None, message: str) -> ReadError:
    return ReadError(f"{path}{'' if line is None else f', line {line}'}: {message}")


def option(name: str, value: str) -> str:
    """Spell an option both for Python and for the command line."""
    return f"{name}={value!r} or --{name.replace('_', '-')} {value}"


def either_format(*formats: str) -> str:
    named = (f"{'a ' * (name == 'matrix')}{name} ({option('format', name)})" for name in formats)
    return f"this may be {' or '.join(named)}"


def refuse_options(path: FilePath, kind: str, **options: object) -> None:
    """An option that would change nothing is a slip, so say so."""
    for name, value in options.items():
        if value is not None:
            flag = name.replace("_", "-")
            raise fault(path, None, f"{name}= (--{flag}) does not apply to {kind}")


@contextmanager
def opened(path: FilePath, mode: str = "rt") -> Iterator[IO[Any]]:
    """Open a file, which may be compressed. Text is UTF-8."""
    opener = _OPENERS.get(Path(path).suffix.lower(), open)
    with opener(path, mode, encoding="utf-8-sig" if mode == "rt" else None) as file:
        try:
            yield file
        except UnicodeDecodeError:
            raise fault(path, None, "this is not UTF-8 text; save it as UTF-8") from None
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise fault(path, None, f"the data is cut off or damaged ({error})") from None


def read_text(path: FilePath) -> str:
    with opened(path) as file:
        return str(file.read())


def read_bytes(path: FilePath, count: int = -1) -> bytes:
    with opened(path, "rb") as file:
        return bytes(file.read(count))


@contextmanager
def blaming(path: FilePath, kind: str) -> Iterator[None]:
    """Turn whatever another library's parser raises into an error that names the file."""
    try:
        yield
    except (ReadError, ImportError, FileNotFoundError, PermissionError, MemoryError):
        raise
    except Exception as error:
        cause = str(error) or "it does not follow the format"
        if isinstance(error, KeyError):
            cause = f"the name {error} is unknown or missing"
        elif isinstance(error.__cause__ or error, _STUMBLES):
            cause = "a line or a section is missing, too short or out of place"
        raise fault(path, None, f"cannot be read as {kind}: {cause}") from error


def suffix(path: FilePath) -> str:
    """Return the lower-case ending of a file's name, without that of its compression."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in _OPENERS else name.suffix
