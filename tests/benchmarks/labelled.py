"""Real images with the regions that people drew, split once into fit, tuning and test."""

import numpy as np
from harness import DATA
from PIL import Image
from scipy.io import loadmat

FOLDERS = {
    "membranes": "micrographs/membranes",
    "metal": "micrographs/metal",
    "superalloy": "micrographs/superalloy",
    "nuclei": "micrographs/nuclei",
    "photographs": "bsds-train",
}
#: Specimens take these parts in turn, in the order of their names.
TURNS = "fit", "tuning", "test", "fit", "fit"


def paths(kind, part):
    """Tiles of one specimen share a part. BSDS500 has a folder of its own to test on."""
    if kind == "photographs" and part == "test":
        return sorted((DATA / "bsds").glob("*.jpg"))
    found = sorted((DATA / FOLDERS[kind]).glob("*.[jp][pn]g"))
    found = [path for path in found if not path.stem.endswith(".labels")]
    specimens = sorted({path.stem.partition("-")[0] for path in found})
    turns = [turn.replace("test", "fit") for turn in TURNS] if kind == "photographs" else TURNS
    parts = {name: turns[place % len(turns)] for place, name in enumerate(specimens)}
    return [path for path in found if parts[path.stem.partition("-")[0]] == part]


def samples(kind, part):
    """Return each image, and a stack of its true labels with one for each person."""
    return [(np.asarray(Image.open(path)), truths(path)) for path in paths(kind, part)]


def truths(path):
    if path.suffix == ".png":
        return np.asarray(Image.open(path.with_suffix(".labels.png")))[None]
    people = loadmat(path.with_suffix(".mat"))["groundTruth"][0]
    return np.stack([person[0, 0]["Segmentation"] for person in people])
