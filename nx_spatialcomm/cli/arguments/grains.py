"""The options of `detect` that only grains take."""

from argparse import ArgumentParser

from .paths import add_path

GRAIN_OPTIONS = ("min_angle", "species", "boundaries", "ipf")


def add_grains(command: ArgumentParser) -> None:
    group = command.add_argument_group("grains")
    group.add_argument(
        "--min-angle", type=float, metavar="DEGREES", help="the least that parts two grains"
    )
    group.add_argument("--species", metavar="COLUMN", help="by default the atoms' types")
    add_path(group, "--boundaries", help="the misorientation and area of each boundary, as .csv")
    group.add_argument(
        "--ipf", choices=list("xyz"), help="colour --plot by the inverse pole figure of this axis"
    )
