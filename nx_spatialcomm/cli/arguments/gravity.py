"""The options of `detect` that only the gravity model takes."""

from argparse import ArgumentParser

from .paths import add_path

GRAVITY_OPTIONS = ("importance", "draws", "plot_decay")


def add_gravity(command: ArgumentParser) -> None:
    group = command.add_argument_group("gravity")
    group.add_argument(
        "--importance",
        metavar="NAME",
        help="fitted (the default), strength, or a column of the places",
    )
    group.add_argument("--draws", type=int, metavar="N", help="to test against chance; 0 for none")
    add_path(group, "--plot-decay", help="a picture of how flows fall with distance")
