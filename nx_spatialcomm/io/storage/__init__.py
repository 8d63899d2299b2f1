"""Keep results in files that later versions can open. docs/storage.md describes the format."""

from __future__ import annotations

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO, Any

import numpy as np

from ..readers.files import FilePath
from ..writers import replacing
from .pickles import unpickle
from .values import decoded, encoded

_FORMAT, _VERSION = "nx-spatialcomm", 2
_CONTENTS = "contents.json"
_ZIP_SIGNATURE, _PICKLE_SIGNATURE = b"PK", b"\x80"


def save(path: FilePath, result: object) -> None:
    """Write a result to a file that :func:`load` opens. The file appears whole or not at all.

    Parameters
    ----------
    path : str or path
        It is used as given. The file is a ZIP archive of JSON and NumPy arrays, with no pickle.
    result : object
        A :class:`Scan`, :class:`Level`, :class:`PhaseDiagram`, :class:`Tracks`, sparse matrix,
        partition, DataFrame, :class:`SegmentationModel` or :class:`Particles`, or lists and dicts
        of them.

    Examples
    --------
    >>> import tempfile
    >>> scan = sc.resolution_scan(nx.ring_of_cliques(6, 5), seed=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(f"{folder}/scan.npz", scan)
    ...     load(f"{folder}/scan.npz").best().n_communities
    6
    """
    arrays: list[np.ndarray] = []
    contents = {"format": _FORMAT, "version": _VERSION, "result": encoded(result, arrays)}
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_CONTENTS, json.dumps(contents))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: FilePath, *, allow_pickle: bool = False) -> Any:
    """Return the result that :func:`save` wrote.

    Parameters
    ----------
    path : str or path
        A file from this release or an earlier one.
    allow_pickle : bool
        Also open a pickle, including those of version 0.1. A pickle can run any code, so allow it
        only for a file that you trust.

    Returns
    -------
    object
        The result. A scan has the levels and the best partition that it had when it was saved.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sc.save(f"{folder}/level.npz", sc.choose_level(nx.ring_of_cliques(6, 5), seed=1))
    ...     load(f"{folder}/level.npz").n_communities
    6
    """
    with open(path, "rb") as file:
        start = file.read(2)
        file.seek(0)
        if start == _ZIP_SIGNATURE:
            return _read_archive(path, file)
        if allow_pickle:
            with _blaming(path):
                return unpickle(file)
    if start.startswith(_PICKLE_SIGNATURE):
        raise ValueError(
            f"{path} is a pickle, which can run any code: if you trust it, give allow_pickle=True"
        )
    raise ValueError(f"{path} {'was not written by sc.save' if start else 'is empty'}")


def _read_archive(path: FilePath, file: IO[bytes]) -> Any:
    with _blaming(path):
        archive = zipfile.ZipFile(file)
        contents = json.loads(archive.read(_CONTENTS))
        if contents["format"] != _FORMAT:
            raise ValueError(f"its format is {contents['format']!r}")
        if contents["version"] <= _VERSION:
            # Reading a member whole is what checks its CRC.
            return decoded(contents["result"], lambda n: np.load(BytesIO(archive.read(f"{n}.npy"))))
    raise ValueError(
        f"{path} is in version {contents['version']} of the format, and this nx-spatialcomm reads "
        f"up to {_VERSION}: upgrade it to a newer one"
    )


@contextmanager
def _blaming(path: FilePath) -> Iterator[None]:
    """Damage can make zipfile, zlib, NumPy and pickle raise almost anything."""
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        raise ValueError(f"{path} is damaged, or is not a saved result: {error}") from error
