"""Choose the method of `detect`: as asked, as the options imply, or as suits the sample."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from .. import convert
from ..core.arrays import Labels
from ..detect.grains import share_in_grains
from ..space.sphere import Geographic
from .arguments.detect import LINKS, OPTIONS
from .inputs import Input, read_samples, refuse
from .methods import METHODS
from .methods.base import Method
from .methods.grains import Grains
from .methods.potts import Potts

#: Walls order a few dozen particles in any small packing, and chance does in any large one. So a
#: sample is crystalline if one grain has this many, or grains have this many and this share.
_FEWEST, _LEAST_SHARE = 100, 0.05


def choose_method(options: Namespace, sample: Input) -> tuple[Method, str]:
    """Return the method, and a sentence on why if the user did not name it."""
    names = dict.fromkeys(name for taken in OPTIONS.values() for name in taken)
    values = {name: getattr(options, name) for name in names}
    given = [name for name, value in values.items() if value is not None and value is not False]
    why = ""
    if sample.crystal_map is not None:
        if options.method not in (None, "grains"):
            raise ValueError("an orientation map has grains only: leave out --method")
        options.method = "grains"
    if options.method is None:
        if not (implied := _implied(given)):
            return _suited(options, sample)
        options.method, why = implied
    others = (name for name in given if name not in OPTIONS[options.method])
    refuse(options, f"the {options.method} method", *others)
    return METHODS[options.method](options), why


def _implied(given: list[str]) -> tuple[str, str] | None:
    """The option that the fewest methods take decides, unless both default methods take it."""
    takers = {name: [method for method in OPTIONS if name in OPTIONS[method]] for name in given}
    # Grains need no links, so whoever says what is linked wants a method that does.
    decisive = [name for name in given if name in LINKS or takers[name][:2] != ["potts", "grains"]]
    if not decisive:
        return None
    name = min(decisive, key=lambda name: len(takers[name]))
    return takers[name][0], _chose(takers[name][0], f"--{name.replace('_', '-')} was given")


def _suited(options: Namespace, sample: Input) -> tuple[Method, str]:
    if sample.particles is None and (fault := _not_of_particles(sample)):
        return Potts(options), _chose("potts", fault)
    grains = Grains(options)
    try:
        crystalline = _crystalline(grains.find(sample))
    except ValueError as error:
        return Potts(options), _chose("potts", f"grains cannot be sought: {error}")
    subject, share = "the first frame" if options.all_frames else "the sample", grains.ordered_share
    if options.all_frames and not crystalline:
        for later in _later_frames(options, sample.frame):
            with suppress(ValueError):  # such as a frame that has lost its particles
                crystalline = _crystalline(grains.find(later))
            if crystalline:
                subject, share = f"frame {later.frame}", grains.ordered_share
                break
    measure = f"{share:.0%} of its particles are ordered and in grains"
    if not crystalline:
        return Potts(options), _chose("potts", f"{subject} is not crystalline: {measure}")
    options.method = "grains"
    verdict = "is crystalline" if share >= _LEAST_SHARE else "holds a crystal"
    return grains, _chose("grains", f"{subject} {verdict}: {measure}")


def _crystalline(labels: Labels) -> bool:
    share, least = share_in_grains(labels), min(_FEWEST / max(len(labels), 1), 0.5)
    return share >= max(_LEAST_SHARE, least) or np.bincount(labels).max(initial=0) >= _FEWEST


def _later_frames(options: Namespace, first: int) -> Iterator[Input]:
    """Read ahead, since a melt may freeze: yield the frames 1, 2, 4, 8… on, and the last."""
    wanted, skipped = 1, None
    for sample in read_samples(options):
        skipped = sample if first < sample.frame < first + wanted else None
        if sample.frame >= first + wanted:
            wanted *= 2
            yield sample
    if skipped:
        yield skipped


def _not_of_particles(sample: Input) -> str | None:
    """Grains ignore a graph's edges, which is right only if those are bonds or contacts."""
    source = convert.wrap(sample.graph)
    placed = convert.find_geometry(source, **sample.geometry)
    if placed is None:
        return "the nodes have no positions"
    if isinstance(placed, Geographic):
        return "the nodes are places on Earth"
    _, first, second, _, _ = source.graph(None).edges()
    if placed.radii is None and len(first):
        short, long = np.quantile(placed.distances(first, second), [0.05, 0.95])
        if long > 2 * short:
            return "the edges differ too much in length to be the bonds of a crystal"
    return None


def _chose(method: str, reason: str) -> str:
    return f"Chose --method {method}, because {reason}."
