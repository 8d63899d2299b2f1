"""`segment`: divide an image into regions."""

from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import nx_spatialcomm as sc

from ...builders.images.features import checked_spacing, visible_layers
from ...core import checks
from ...core.arrays import Flags, Floats, Labels
from ...detect.segmentation.model import SegmentationModel
from ...io.images import TIFFS, image_and_unit, read_image, write_labels
from ...io.writers import replacing, write_csv
from ...plotting.overlay import overlay
from .. import outputs

_MEASURES = ["label", "area", "equivalent_diameter_area", "centroid", "bbox", "intensity_mean"]
_PLANE_MEASURES = ["perimeter", "axis_major_length", "axis_minor_length", "orientation"]


def run(options: Namespace) -> None:
    options.output = options.output or Path(f"{options.file.stem}-segments.png")
    outputs.check(options, output=outputs.IMAGES, labels=(".npy", *TIFFS), table=outputs.TABLES)
    stored, unit = image_and_unit(options.file, options.channel_axis)
    if options.spacing:
        stored["spacing"], unit = tuple(options.spacing), ""
    if options.mask:
        stored["mask"] = _narrowed(stored["mask"], options.mask)
    settings = {
        name: getattr(options, name) for name in ("resolution", "features", "block", "seed")
    }
    labels = sc.segment_image(**stored, **settings, model=load_model(options.model))
    layers, _ = visible_layers(stored["image"], stored["mask"], stored["channel_axis"])
    sides = checked_spacing(stored["spacing"], labels.shape)
    with ExitStack() as drafts:  # all files appear, or none
        picture = checks.require("PIL.Image", "images").fromarray(overlay(layers, labels))
        picture.save(drafts.enter_context(replacing(options.output)))
        if options.labels:
            write_labels(drafts.enter_context(replacing(options.labels)), labels)
        if options.table:
            write_csv(options.table, _measures(layers, labels, sides))
    count = int(labels.max())
    pixel = f"{' × '.join(f'{side:.4g}' for side in sides)} {unit}".strip()
    scale = f", in pixels of {pixel}" if stored["spacing"] else ""
    print(f"{count:,} region{'s' * (count > 1)}{scale}; wrote {options.output}")


def load_model(path: Path | None) -> SegmentationModel | None:
    if path is None:
        return None
    if not isinstance(model := sc.load(path), SegmentationModel):
        raise ValueError(f"{path} holds a {type(model).__name__}, and not a model that `fit` wrote")
    return model


def _narrowed(opaque: Flags | None, path: Path) -> Flags:
    """Keep the `opaque` pixels where the image at `path` is neither black nor transparent."""
    stored = read_image(path)
    layers, shown = visible_layers(stored["image"], stored["mask"], stored["channel_axis"])
    kept: Flags = layers.any(axis=0) & shown
    # A mask of the wrong shape is left for `segment_image` to report.
    return kept if opaque is None or opaque.shape != kept.shape else kept & opaque


def _measures(
    layers: NDArray[np.generic], labels: Labels, spacing: Floats
) -> dict[str, NDArray[np.generic]]:
    """scikit-image measures a perimeter only where pixels are square."""
    intensities = layers[0] if len(layers) == 1 else np.moveaxis(layers, 0, -1)
    names = _MEASURES + (_PLANE_MEASURES if labels.ndim == 2 else [])
    names = [name for name in names if name != "perimeter" or not np.ptp(spacing)]
    measure = checks.require("skimage.measure", "images").regionprops_table
    return dict(measure(labels, intensities, names, spacing=spacing))
