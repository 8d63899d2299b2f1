"""The options of `segment` and of `fit`."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from .paths import add_path


def add_segment(command: ArgumentParser) -> None:
    command.add_argument("file", type=Path, metavar="IMAGE")
    add_path(command, "-o", "--output", help="the overlay; by default IMAGE-segments.png, here")
    add_path(command, "--labels", help="also save the label image, as .npy or .tif")
    add_path(command, "--table", help="also save each region's size, place and shape, as .csv")
    add_path(command, "--mask", help="an image that is black where pixels are to be left out")
    command.add_argument("--resolution", type=float, default=1.0, help="above 1 for more regions")
    command.add_argument("--features", choices=["colour", "intensity", "fourier"])
    command.add_argument(
        "--block", type=_sides, metavar="N", help="the side of a block of pixels, or ROWSxCOLUMNS"
    )
    add_path(command, "--model", help="one that `fit` wrote")
    _add_axes(command)


def add_fit(command: ArgumentParser) -> None:
    command.add_argument("images", type=Path, nargs="+", metavar="IMAGE")
    add_path(command, "-o", "--output", default="model.npz", help="by default model.npz")
    add_path(
        command,
        "--labels",
        nargs="+",
        help="each image's true regions; by default IMAGE.labels.png, .tif or .npy beside it",
    )
    add_path(command, "--model", help="one to start from, in place of the default")
    command.add_argument("--effort", type=float, default=1.0, help="how long to fit; by default 1")
    _add_axes(command)


def _add_axes(command: ArgumentParser) -> None:
    command.add_argument(
        "--spacing",
        type=float,
        nargs="+",
        metavar="X",
        help="the size of a pixel: one length, or [Z] Y X; by default, what a TIFF records",
    )
    command.add_argument(
        "--channel-axis",
        type=_axis,
        default="auto",
        metavar="N",
        help="the stored axis that holds channels, or 'none'; by default, what the file records",
    )


def _sides(text: str) -> int | list[int]:
    parts = text.lower().split("x")
    if not all(part.isdecimal() for part in parts):
        raise ArgumentTypeError(f"{text!r} is neither a side, such as 5, nor sides, such as 3x9")
    return list(map(int, parts)) if len(parts) > 1 else int(text)


def _axis(text: str) -> int | str | None:
    if text.removeprefix("-").isdecimal():
        return int(text)
    if text.lower() not in ("auto", "none"):
        raise ArgumentTypeError(f"{text!r} is not the number of an axis, 'none' or 'auto'")
    return "auto" if text.lower() == "auto" else None
