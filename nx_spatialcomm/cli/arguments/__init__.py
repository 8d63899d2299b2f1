"""The commands and their options."""

from argparse import ArgumentParser
from typing import NoReturn

from .detect import add_detect
from .inputs import add_input
from .paths import add_path
from .search import add_search
from .segment import add_fit, add_segment

PROGRAM = "nx-spatialcomm"

#: Each kind of `generate`: its function in `generators`, and defaults for what that requires.
GENERATORS: dict[str, tuple[str, dict[str, int]]] = {
    "packing": ("centripetal_packing", {}),
    "jammed": ("jammed_packing", {}),
    "hexagonal": ("hexagonal_lattice", {"rows": 50, "columns": 50}),
    "square": ("square_lattice", {"rows": 50, "columns": 50}),
    "fcc": ("fcc_lattice", {"cells": 8}),
    "stencil": ("stencil_lattice", {}),
    "polycrystal": ("polycrystal", {"n": 9000, "grains": 12}),
    "hierarchy": ("nested_hierarchy", {}),
    "planted": ("planted_partition", {}),
    "flows": ("gravity_flows", {}),
}
_WHOLE_SETTINGS = ("grains", "rows", "columns", "cells", "groups", "size", "dimensions")
_REAL_SETTINGS = (
    *("radius", "friction", "packing-fraction", "vacancies", "density", "noise"),
    *("mixing", "trips", "exponent"),
)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def parser() -> ArgumentParser:
    top = _Parser(prog=PROGRAM, description="Find communities in networks that live in space.")
    commands = top.add_subparsers(dest="command", required=True)
    for name, add_options, summary in [
        ("detect", add_detect, "find the communities in a file of particles or a graph"),
        ("scan", _scan, "tabulate every scale, and how well replicas agree on it"),
        ("generate", _generate, "make a packing, a lattice or a planted graph"),
        ("segment", add_segment, "divide an image into regions, and save an overlay"),
        ("fit", add_fit, "fit a model for `segment` to a few labelled images"),
        ("demo", _demo, "pack discs, scan them, and save a picture"),
    ]:
        command = commands.add_parser(name, help=summary, description=summary)
        add_options(command)
        command.add_argument("--seed", type=int, metavar="N", help="fixes the result")
    return top


def _scan(command: ArgumentParser) -> None:
    _outputs(command, "the table of measures, as .csv")
    command.add_argument("--resolutions", type=float, nargs="+", metavar="G")
    command.add_argument("--replicas", type=int, default=8, metavar="N")
    command.add_argument("--all-frames", action="store_true", help="make each frame a replica")
    add_search(command, command, effort=1)
    add_input(command)


def _generate(command: ArgumentParser) -> None:
    command.add_argument("kind", choices=GENERATORS)
    _outputs(command, ".gml, .graphml, or a .csv of the particles; by default KIND.gml")
    settings = command.add_argument_group("parameters of the kind's function in sc.generators")
    settings.add_argument("-n", "--n", type=int, help="the number of particles")
    for name in _WHOLE_SETTINGS:
        settings.add_argument(f"--{name}", type=int, metavar="N")
    for name in _REAL_SETTINGS:
        settings.add_argument(f"--{name}", type=float, metavar="X")
    settings.add_argument("--period", type=int, nargs="+", metavar="N")
    settings.add_argument("--contact", choices=["linear", "hertz"])
    settings.add_argument("--lattice", metavar="NAME", help="such as square, fcc or diamond")
    settings.add_argument("--seams", choices=["open", "closed"])
    for name in ("periodic", "unequal"):
        settings.add_argument(f"--{name}", action="store_const", const=True)


def _demo(command: ArgumentParser) -> None:
    add_path(command, "-o", "--output", "--plot", default="demo.png", help="by default demo.png")
    command.add_argument("-n", "--n", type=int, default=7428, help="the number of discs")


def _outputs(command: ArgumentParser, contents: str) -> None:
    add_path(command, "-o", "--output", help=contents)
    add_path(command, "--plot", help="a picture, as .png, .pdf or .svg")
