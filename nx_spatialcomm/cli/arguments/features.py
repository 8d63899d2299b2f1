"""The options of `detect` that only regions of similar measurements take."""

from argparse import ArgumentParser

FEATURE_OPTIONS = ("features", "size", "recurring", "raw")


def add_features(command: ArgumentParser) -> None:
    group = command.add_argument_group("features")
    group.add_argument(
        "--features", metavar="NAMES", help="the columns to be alike in a region: a,b,c or 'pc*'"
    )
    group.add_argument("--size", metavar="NAME", help="the column that --min-size counts")
    group.add_argument("--recurring", action="store_true", help="a class may lie in several pieces")
    group.add_argument("--raw", action="store_true", help="do not standardise the columns")
