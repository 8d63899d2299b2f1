"""Read images as their files describe them, and write label images."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...builders.images.features import ChannelAxis
from ...core import checks
from ...core.arrays import Labels
from ..readers.files import FilePath, blaming, fault
from .pictures import read_picture_file
from .stored import StoredImage, as_stored
from .tiff import read_tiff

TIFFS = (".tif", ".tiff")


def read_image(path: FilePath, *, channel_axis: ChannelAxis = "auto") -> StoredImage:
    """Read an image or a stack, for ``segment_image(**read_image(path))`` or :func:`image_graph`.

    A TIFF's recorded axes tell its channels from its slices. Palettes, CMYK and orientation are
    applied as a viewer would, and pixels that are wholly transparent or hold no data are masked.

    Parameters
    ----------
    path : str or path
        TIFF, NumPy's ``.npy``, or any format that Pillow reads.
    channel_axis : int, None or "auto"
        For a TIFF or ``.npy`` that records its axes wrongly or not at all: which axis of the
        stored array holds channels, or None for none.

    Returns
    -------
    dict
        With the keys ``image``, ``mask``, ``channel_axis`` and ``spacing``. The spacing is the
        size of a pixel along each axis, in the file's own unit, or None if it records none.

    Examples
    --------
    >>> import tempfile, tifffile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tags = {"axes": "ZYX", "spacing": 2.0, "unit": "um"}
    ...     stack, path = np.zeros((5, 8, 8), "uint8"), f"{folder}/stack.tif"
    ...     _ = tifffile.imwrite(path, stack, imagej=True, resolution=(4, 4), metadata=tags)
    ...     read_image(path)["spacing"]
    (2.0, 0.25, 0.25)
    """
    return image_and_unit(path, channel_axis)[0]


def image_and_unit(path: FilePath, channel_axis: ChannelAxis) -> tuple[StoredImage, str]:
    """Return what `read_image` does, and the unit of its spacing if the file names one."""
    ending = Path(path).suffix.lower()
    with blaming(path, "an image"):
        if ending == ".npy":
            return as_stored(np.load(path), channel_axis), ""
        if ending[1:] in checks.require("tifffile", "images").TIFF.FILE_EXTENSIONS:
            return read_tiff(path, channel_axis)
        if channel_axis != "auto":
            raise fault(path, None, "this format fixes its own channels; give no channel axis")
        return read_picture_file(path), ""


def read_labels(path: FilePath) -> NDArray[np.generic]:
    """Read a label image. In a coloured one, each colour is a region and transparency is −1."""
    stored = read_image(path)
    labels, axis = stored["image"], stored["channel_axis"]
    if isinstance(axis, int):
        layers = np.moveaxis(labels, axis, -1)
        colours = np.unique(layers.reshape(-1, layers.shape[-1]), axis=0, return_inverse=True)[1]
        labels = colours.reshape(layers.shape[:-1])
    return labels if stored["mask"] is None else np.where(stored["mask"], labels, np.int8(-1))


def write_labels(path: Path, labels: Labels) -> None:
    """Write a TIFF that records its axes, or else ``.npy``."""
    if path.suffix.lower() in TIFFS:
        checks.require("tifffile", "images").imwrite(
            path, labels, photometric="minisblack", metadata={"axes": "ZYX"[-labels.ndim :]}
        )
    else:
        with path.open("wb") as file:  # given a name, NumPy would add ".npy" to ".NPY"
            np.save(file, labels)
