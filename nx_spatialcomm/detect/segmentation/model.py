"""A segmentation model: the weights of the edge network and of the border network."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ...builders.images.filters import Pixels
from ...core.arrays import Floats
from ...potts.merging import Regions
from .cues import as_table, border_cues
from .measures import Measures
from .network import Pass, standardised
from .steps import largest_grain, with_faint_steps

#: tests/benchmarks/fit_default.py writes it.
DEFAULT = Path(__file__).with_name("default.npz")
#: Raise it with any change to the cues or the layers, under which saved weights mean nothing.
_DESIGN = 2
_HIDDEN = 64, 32
#: The border network is the mean of this many perceptrons, whose chance errors partly cancel.
MEMBERS, LAYERS = 3, len(_HIDDEN) + 1


def perceptron(network: Pass, cues: Pixels) -> Pixels:
    for width in _HIDDEN:
        cues = network.layer(cues, width)
    return network.layer(cues, 1, relu=False)


@dataclass(frozen=True, eq=False, repr=False)
class SegmentationModel:
    """What :func:`fit_segmentation` returns, :func:`segment_image` takes and :func:`save` keeps."""

    #: The means and the deviations of the whole image's cues, and of a border's, in the fit.
    context_scale: Pixels
    cue_scale: Pixels
    edge_weights: list[Pixels]
    border_weights: list[Pixels]
    design: int = _DESIGN

    def __post_init__(self) -> None:
        if self.design != _DESIGN:
            raise ValueError(f"this model has design {self.design}, not {_DESIGN}; fit it again")

    def __repr__(self) -> str:
        count = sum(matrix.size for matrix in [*self.edge_weights, *self.border_weights])
        return f"<SegmentationModel of {count:,} weights>"

    def odds(self, image: Measures, regions: Regions, members: int = MEMBERS) -> Floats:
        """Return the log-odds that each border of `regions` is real."""
        largest = largest_grain(regions)
        batches = [
            with_faint_steps(self.odds_from(as_table(cues), image.context, members), cues, largest)
            for cues in border_cues(image, regions)
        ]
        return np.concatenate(batches, dtype=np.float64)

    def odds_from(self, cues: Pixels, context: Pixels, members: int = MEMBERS) -> Pixels:
        network = Pass(iter(self.border_weights), standardised(context[None], self.context_scale))
        cues = np.ascontiguousarray(standardised(cues, self.cue_scale))[None, None]
        odds: Pixels = np.mean([perceptron(network, cues).ravel() for _ in range(members)], axis=0)
        return odds


@cache
def default_model() -> SegmentationModel:
    with np.load(DEFAULT) as file:
        context, cues, *weights = (array.astype(np.float32) for array in file.values())
    first = len(weights) - MEMBERS * LAYERS
    return SegmentationModel(context, cues, weights[:first], weights[first:])


def write_default(model: SegmentationModel) -> None:
    weights = (matrix.astype(np.float16) for matrix in [*model.edge_weights, *model.border_weights])
    np.savez_compressed(DEFAULT, model.context_scale, model.cue_scale, *weights)
