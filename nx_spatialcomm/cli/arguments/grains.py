"""The options of `detect` that only grains take."""

from argparse import ArgumentParser

GRAIN_OPTIONS = ("min_angle",)


def add_grains(command: ArgumentParser) -> None:
    group = command.add_argument_group("grains")
    group.add_argument(
        "--min-angle", type=float, metavar="DEGREES", help="the least that parts two grains"
    )
