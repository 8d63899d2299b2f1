"""`fit`: fit a model for `segment` to labelled images."""

from argparse import Namespace
from pathlib import Path

import numpy as np

import nx_spatialcomm as sc

from ...builders.images.features import visible_layers
from ...io.images import TIFFS, read_image, read_labels
from .. import outputs
from .segment import load_model

_LABEL_ENDINGS = [f".labels{ending}" for ending in (".png", *TIFFS, ".npy")]


def run(options: Namespace) -> None:
    outputs.check(options, output=(".npz",))
    paths = options.images
    if not options.labels:  # a pattern such as *.png also matches the labels
        paths = [path for path in paths if not path.stem.endswith(".labels")]
    images, spacings = [], set()
    for path in paths:
        stored = read_image(path, channel_axis=options.channel_axis)
        layers, inside = visible_layers(stored["image"], stored["mask"], stored["channel_axis"])
        images.append(np.ma.masked_array(layers, np.broadcast_to(~inside, layers.shape)))
        sides = np.array(options.spacing or stored["spacing"] or [1])
        # Only the shape of a voxel matters here.
        spacings.add(tuple((sides / sides.min()).round(1)) if np.ptp(sides) else (1,))
    if len(spacings) > 1:
        raise ValueError("these images have voxels of different shapes; give one --spacing")
    model = sc.fit_segmentation(
        images,
        map(read_labels, options.labels or map(_labels_beside, paths)),
        start=load_model(options.model) or "default",
        effort=options.effort,
        channel_axis=0,
        spacing=next(iter(spacings), None),
        seed=options.seed,
    )
    sc.save(options.output, model)
    print(f"fitted to {len(images):,} image{'s' * (len(images) > 1)}; wrote {options.output}")


def _labels_beside(image: Path) -> Path:
    for ending in _LABEL_ENDINGS:
        if (path := image.with_suffix(ending)).exists():
            return path
    raise ValueError(f"{image} has no {image.stem}.labels.png, .tif or .npy; give --labels")
