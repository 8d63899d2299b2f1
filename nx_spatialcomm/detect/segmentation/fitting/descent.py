"""Fit a network to probabilities, by gradient descent on their cross-entropy."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import special

from ....builders.images.filters import Pixels
from ..network import Architecture, Pass

#: The size of a step from random weights, and from fitted ones.
_FRESH_RATE, _REFIT_RATE = 0.015, 0.008
_MOMENTUM, _DECAY = 0.93, 0.03
#: The rate rises over this share of the steps, and falls to 0 over that one.
_RISING, _FALLING = 0.02, 0.7
#: Without this noise, in deviations, a network would know each image by its context.
CONTEXT_NOISE = 0.3


class Batch(NamedTuple):
    inputs: Pixels
    context: Pixels
    targets: Pixels
    #: How much each target counts.
    stakes: Pixels


def jittered(rng: np.random.Generator, cues: Pixels, deviation: float) -> Pixels:
    return cues + deviation * rng.standard_normal(cues.shape, np.float32)


@dataclass
class _FirstPass(Pass):
    """A pass that draws each matrix as it is needed."""

    rng: np.random.Generator = field(kw_only=True)
    drawn: list[Pixels] = field(default_factory=list)

    def matrix(self, inputs: int, outputs: int) -> Pixels:
        matrix = np.zeros((inputs + self.context.shape[1] + 1, outputs), np.float32)
        matrix[:inputs] = self.rng.normal(0, 0.7 / np.sqrt(inputs), (inputs, outputs))
        self.drawn.append(matrix)
        return matrix


def random_weights(rng: np.random.Generator, layers: Architecture, batch: Batch) -> list[Pixels]:
    first = _FirstPass(iter(()), batch.context, rng=rng)
    layers(first, batch.inputs)
    return first.drawn


def gradients(layers: Architecture, weights: Sequence[Pixels], batch: Batch) -> list[Pixels]:
    """Return the gradient of the cross-entropy, for each matrix."""
    tape: list[Callable[[Pixels], Pixels]] = []
    network = Pass(iter(weights), batch.context, tape)
    # Beyond these odds the gradient is subnormal, which makes every product slow.
    odds = layers(network, batch.inputs).clip(-20, 20)
    gradient = batch.stakes * (special.expit(odds) - batch.targets)
    while tape:
        gradient = tape.pop()(gradient)
    return network.gradients[::-1]


def descended(
    rng: np.random.Generator,
    layers: Architecture,
    start: Sequence[Pixels] | None,
    draw: Callable[[], Batch],
    steps: float,
) -> list[Pixels]:
    """Return the weights after `steps` batches, rounded to the half precision of their file.

    Each step is the momentum with its singular values evened out (Jordan et al.'s Muon, 2024), so
    that rare patterns are learnt as soon as common ones.
    """
    rate, steps = _REFIT_RATE if start else _FRESH_RATE, math.ceil(steps)
    weights = [matrix.copy() for matrix in start or random_weights(rng, layers, draw())]
    momenta = [np.zeros_like(matrix) for matrix in weights]
    for done in (np.arange(steps) + 0.5) / steps:
        size = rate * float(min(done / _RISING, 1, (1 - done) / _FALLING))
        found = gradients(layers, weights, draw())
        for matrix, momentum, gradient in zip(weights, momenta, found, strict=True):
            momentum *= _MOMENTUM
            momentum += gradient
            matrix -= size * (_orthogonal(gradient + _MOMENTUM * momentum) + _DECAY * matrix)
    return [matrix.astype(np.float16).astype(np.float32) for matrix in weights]


def _orthogonal(matrix: Pixels) -> Pixels:
    """Bring the singular values near 1, by Newton-Schulz steps with Muon's coefficients."""
    matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-12))
    for _ in range(5):
        gram = matrix.T @ matrix
        matrix = 3.4445 * matrix + matrix @ (2.0315 * gram @ gram - 4.775 * gram)
    return matrix
