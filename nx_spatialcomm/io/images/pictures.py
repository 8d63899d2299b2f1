"""Read PNG, JPEG and the other formats that Pillow knows."""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core import checks
from ..readers.files import FilePath
from .stored import ORIENTATION, StoredImage, as_stored, upright

#: Pillow's modes whose numbers are brightnesses as they stand.
_GREY_MODES = ("1", "L", "I", "I;16", "I;16B", "I;16L", "F")
#: Where a PNG's header gives the bits of a sample.
_PNG_DEPTH = 24


def read_picture_file(path: FilePath) -> StoredImage:
    pillow, operations, sequences = (
        checks.require(f"PIL.{name}", "images") for name in ("Image", "ImageOps", "ImageSequence")
    )
    # Given a name, Pillow maps a plain TIFF into memory, and scrambles one that is turned.
    with open(path, "rb") as stream, pillow.open(stream) as file:
        # A camera's further frames are previews. Any other file's are slices.
        count = 1 if file.format == "MPO" else getattr(file, "n_frames", 1)
        checks.within_limit("pixels", count * file.width * file.height, "this image")
        grey = file.mode in _GREY_MODES and not file.has_transparency_data
        if not grey and count == 1 and (deep := _deep_colour(Path(path), file)) is not None:
            frames = [upright(deep, file.getexif().get(ORIENTATION, 1), 0)]
        else:
            shown = map(operations.exif_transpose, islice(sequences.Iterator(file), count))
            frames = [np.asarray(frame if grey else frame.convert("RGBA")) for frame in shown]
    image = np.stack(frames) if count > 1 else frames[0]
    if grey:
        return as_stored(image, None)
    if image.shape[-1] == 3:
        return as_stored(image, -1)
    return as_stored(image[..., :-1], -1, image[..., -1] != 0)


def _deep_colour(path: Path, file: Any) -> NDArray[np.generic] | None:
    """Return the pixels of a file with over 8 bits a sample, of which Pillow keeps the top 8."""
    if file.format not in ("PNG", "JPEG2000", "PPM"):
        return None
    contents, codecs = path.read_bytes(), checks.require("imagecodecs", "images")
    if file.format == "PNG":
        return codecs.png_decode(contents) if contents[_PNG_DEPTH] > 8 else None
    if file.format == "JPEG2000":
        pixels: NDArray[np.generic] = codecs.jpeg2k_decode(contents)
        return pixels if pixels.itemsize > 1 else None
    decoder, _, offset, settings = file.tile[0]
    if decoder != "ppm" or settings[-1] < 256:
        return None
    shape = file.height, file.width, 3
    return np.ndarray(shape, ">u2", contents, offset).astype(np.uint16)
