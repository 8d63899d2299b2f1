"""Read a TIFF image or stack: its axes, its colours and the size of its pixels."""

import re
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from ...builders.images.features import USUAL_CHANNELS, ChannelAxis
from ...core import checks
from ..readers.files import FilePath, fault
from .pictures import read_picture_file
from .stored import ORIENTATION, StoredImage, as_stored, is_transposed, upright

#: The letters by which tifffile names channels, and axes of which a file says nothing.
_CHANNEL_AXES, _UNKNOWN_AXES = "CS", "Q"
#: The colour models that are read here, at any depth. Pillow knows some more, at 8 bits.
_MODELS = "MINISBLACK", "MINISWHITE", "RGB", "PALETTE", "SEPARATED"
_MICROMETRES = {"pm": 1e-6, "Å": 1e-4, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6, "inch": 25_400}
_MICROMETRES |= dict.fromkeys(["µm", "μm", "um", "micron", "microns"], 1)
#: The values of the ResolutionUnit tag.
_UNITS = {2: "inch", 3: "cm", 4: "mm", 5: "µm"}
#: Square pixels from 1,200 to 50 to the inch, in micrometres, are a setting for print or screen.
_PRINTED = 21, 510


def read_tiff(path: FilePath, channel_axis: ChannelAxis) -> tuple[StoredImage, str]:
    """Return the image, and the unit of its spacing."""
    with checks.require("tifffile", "images").TiffFile(path) as file:
        series, *others = file.series
        if any(other.shape == series.shape for other in others):
            raise fault(path, None, "it holds several separate images; save one, or one stack")
        axes, page = series.axes, series.keyframe
        checks.within_limit("pixels", series.size / USUAL_CHANNELS, "this image")
        model = getattr(page.photometric, "name", None)
        if channel_axis == "auto" and set(axes) <= set("YXS") and model not in _MODELS:
            stored = read_picture_file(path)
        else:
            stored = _arranged(path, *_as_shown(series.asarray(), axes, page), page, channel_axis)
        sides, unit = _pixel_sides(file, page)
        if is_transposed(page.tags.valueof(ORIENTATION, 1)):
            sides[1:] = sides[:0:-1]
    if sides:
        # Frames in time, or slices at an unknown distance, are taken to be a pixel apart.
        depth = sides[0] if sides[0] and "T" not in axes else min(sides[1:])
        image, axis = stored["image"], stored["channel_axis"]
        has_channels = image.shape[-1] <= USUAL_CHANNELS if axis == "auto" else axis is not None
        stored["spacing"] = (depth, *sides[1:])[-min(image.ndim - has_channels, 3) :]
    return stored, unit


def _as_shown(image: NDArray[Any], axes: str, page: Any) -> tuple[NDArray[Any], str]:
    """Apply the orientation and the colour model, and return the pixels with their axes."""
    image = upright(image, page.tags.valueof(ORIENTATION, 1), axes.index("Y"))
    model = getattr(page.photometric, "name", None)
    samples = np.moveaxis(image, axes.index("S"), 0) if "S" in axes else image[None]
    if model == "MINISWHITE":
        samples[0] = _inverted(samples[0], page)
    elif model == "SEPARATED" and len(samples) >= 4:
        light = _inverted(samples[:4], page).astype(np.float32)
        colours = np.rint(light[:3] * light[3] / (2**page.bitspersample - 1)).astype(image.dtype)
        return np.concatenate([colours, samples[4:]]), "S" + axes.replace("S", "")
    elif model == "PALETTE" and "C" not in axes:  # with channels, it only tints the first
        # Entries have 16 bits, which mostly hold 8: as they are, or times 256 or 257.
        palette = np.asarray(page.colormap)
        if palette.max() > 255 and np.all((palette % 256 == 0) | (palette % 257 == 0)):
            palette = (palette >> 8).astype(np.uint8)
        colours = palette[:, samples[0].astype(np.intp)]
        return np.concatenate([colours, samples[1:]]), "S" + axes.replace("S", "")
    return image, axes


def _inverted(samples: NDArray[Any], page: Any) -> NDArray[Any]:
    if samples.dtype.kind == "u":
        return np.asarray(2**page.bitspersample - 1 - samples)
    return -samples if samples.dtype.kind == "f" else ~samples


def _arranged(
    path: FilePath, image: NDArray[Any], axes: str, page: Any, channel_axis: ChannelAxis
) -> StoredImage:
    """Put the channels first, and mask what is transparent or holds no data."""
    channels = [index for index, axis in enumerate(axes) if axis in _CHANNEL_AXES]
    if channel_axis != "auto" or (_UNKNOWN_AXES in axes and not channels):
        return as_stored(image, channel_axis)
    if len(axes) - len(channels) > 3:
        raise fault(path, None, f"its axes are {axes}, but one volume at a time can be divided")
    image, mask = np.moveaxis(image, channels, range(len(channels))), None
    image = image.reshape(-1, *image.shape[len(channels) :])
    if len(channels) == 1 and any(page.extrasamples[-1:]):  # 0 is a sample other than alpha
        image, mask = image[:-1], image[-1] != 0
    elif "GDAL_NODATA" in page.tags:
        mask = ~((image == page.nodata) | np.isnan(image)).all(axis=0)
    return as_stored(image, 0, mask) if channels else as_stored(image[0], None, mask)


def _pixel_sides(file: Any, page: Any) -> tuple[list[float], str]:
    """Return a voxel's depth (0 if unknown), height and width, or nothing, and their unit."""
    height, width = (1 / count if count else 0 for count in page.get_resolution()[::-1])
    if file.is_ome:
        pixels = ElementTree.fromstring(file.ome_metadata).find(".//{*}Pixels")
        tags = {} if pixels is None else pixels.attrib
        if "PhysicalSizeX" in tags:
            sides = [float(tags.get(f"PhysicalSize{axis}", 0)) for axis in "ZYX"]
            sides[1] = sides[1] or sides[2]
            return _in_one_unit(sides, [tags.get(f"PhysicalSize{a}Unit", "µm") for a in "ZYX"])
    tags = file.imagej_metadata or {}
    if tags.keys() & {"unit", "spacing"}:
        # ImageJ leaves out a depth of 1, and the units that are those of x.
        units = [str(tags.get(name, tags.get("unit", ""))) for name in ("zunit", "yunit", "unit")]
        units = [re.sub(r"\\u(\w{4})", lambda code: chr(int(code[1], 16)), u) for u in units]
        return _in_one_unit([abs(float(tags.get("spacing", 1))), height, width], units)
    unit = _UNITS.get(page.resolutionunit, "")
    is_printed = _PRINTED[0] < width * _MICROMETRES[unit or "inch"] < _PRINTED[1]
    if height == width and (is_printed or width == 1):
        return [], ""
    return _in_one_unit([0, height, width], [unit] * 3)


def _in_one_unit(sides: list[float], units: list[str]) -> tuple[list[float], str]:
    if not all(0 < side < np.inf for side in sides[1:]):
        return [], ""
    factors = [_MICROMETRES.get(unit, 1) for unit in units]
    return [side * (f / factors[-1]) for side, f in zip(sides, factors, strict=True)], units[-1]
