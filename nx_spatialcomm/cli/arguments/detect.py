"""The options of `detect`, and the methods that each applies to."""

from argparse import ArgumentParser, BooleanOptionalAction

from .features import FEATURE_OPTIONS, add_features
from .grains import GRAIN_OPTIONS, add_grains
from .gravity import GRAVITY_OPTIONS, add_gravity
from .inputs import add_input
from .paths import add_path
from .search import add_search

#: Options that say which nodes are linked.
LINKS = ("contacts", "tolerance", "cutoff")
#: Each method with the options that are not common to all. The first to take an option owns it.
OPTIONS = {
    "potts": (
        *("resolution", "by", "model", "n_communities", "min_size", "max_size"),
        *("potential", "weight", "effort", *LINKS),
    ),
    "grains": (*GRAIN_OPTIONS, "min_size", *LINKS),
    "geometric": ("min_size", "potential", "effort", *LINKS),
    "force-chains": ("gap_factor", "resolution", "weight", "effort", *LINKS),
    "gravity": (*GRAVITY_OPTIONS, "resolution", "weight", "effort", *LINKS),
    "features": (*FEATURE_OPTIONS, "n_communities", "resolution", "min_size", "weight", *LINKS),
}


def add_detect(command: ArgumentParser) -> None:
    add_path(command, "-o", "--output", help="each node's community, as .csv, .xyz, .vtu or .vtk")
    add_path(command, "--table", help="the measures of each community, as .csv")
    add_path(command, "--plot", help="a picture, as .png, .pdf or .svg")
    command.add_argument(
        "--method", choices=OPTIONS, help="by default grains if the sample is crystalline, or potts"
    )
    command.add_argument(
        "--resolution",
        type=float,
        metavar="G",
        help="higher for smaller communities, but for larger regions of --features",
    )
    command.add_argument("--min-size", type=int, metavar="N", help="the fewest nodes in one")

    add_grains(command)
    group = command.add_argument_group("potts")
    group.add_argument("--n-communities", type=int, metavar="K", help="exactly so many")
    group.add_argument("--max-size", type=int, metavar="N", help="the most nodes in one")
    add_search(group, command, effort=None)
    group = command.add_argument_group("force-chains")
    group.add_argument("--gap-factor", action="store_true", help="choose the resolution by it")
    add_gravity(command)
    add_features(command)

    group = command.add_argument_group("trajectories")
    group.add_argument("--all-frames", action="store_true", help="follow communities through time")
    add_path(group, "--events", help="births, deaths, merges and splits, as .csv")
    group.add_argument(
        "--memory", type=int, metavar="N", help="frames that a community may miss; by default 1"
    )
    group.add_argument(
        "--progress", action=BooleanOptionalAction, help="by default, shown in a terminal"
    )
    add_input(command)
