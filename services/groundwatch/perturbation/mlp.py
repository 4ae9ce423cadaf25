"""A small network of tanh layers with one logit out, whose weights are a single vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Layer = tuple[Array, Array]


@dataclass(frozen=True)
class Mlp:
    #: From the inputs to the single output.
    widths: tuple[int, ...]
    #: Each layer's matrix (outputs, inputs) row by row, then its bias.
    weights: Array

    @classmethod
    def of(cls, layers: Sequence[Layer]) -> "Mlp":
        widths = (layers[0][0].shape[1], *(len(bias) for _, bias in layers))
        return cls(widths, np.concatenate([part.ravel() for layer in layers for part in layer]))

    @classmethod
    def random(cls, widths: Sequence[int], rng: np.random.Generator) -> "Mlp":
        return cls.of([(rng.normal(0, ins**-0.5, (outs, ins)), np.zeros(outs)) for ins, outs in pairwise(widths)])

    def moved(self, change: Array) -> "Mlp":
        return Mlp(self.widths, (self.weights + change).astype(self.weights.dtype))

    def layers(self) -> list[Layer]:
        layers, at = [], 0
        for ins, outs in pairwise(self.widths):
            matrix, at = self.weights[at : at + ins * outs].reshape(outs, ins), at + ins * outs
            layers.append((matrix, self.weights[at : at + outs]))
            at += outs
        return layers

    def logits(self, inputs: Array) -> Array:
        return self._activations(inputs)[-1][:, 0]

    def jacobian(self, inputs: Array) -> "Jacobian":
        activations = self._activations(inputs)
        slope, factors = np.ones_like(activations[-1]), []
        for (matrix, _), below in zip(self.layers()[::-1], activations[-2::-1], strict=True):
            factors.append((slope, below))
            slope = (slope @ matrix) * (1 - below**2)
        return Jacobian(factors[::-1])

    def _activations(self, inputs: Array) -> list[Array]:
        *hidden, (matrix, bias) = self.layers()
        activations = [inputs]
        for inner, inner_bias in hidden:
            activations.append(np.tanh(activations[-1] @ inner.T + inner_bias))
        return [*activations, activations[-1] @ matrix.T + bias]


@dataclass(frozen=True)
class Jacobian:
    """J, whose rows are the samples' gradients of the logit with respect to `Mlp.weights`.

    A layer's part of a row is the outer product of the slope at its outputs with its inputs. J is kept as these
    factors, so the cost of `gram` follows the number of units, not of weights.
    """

    factors: list[tuple[Array, Array]]

    def gram(self) -> Array:
        """`J J^T`."""
        first, *rest = ((slope @ slope.T) * (below @ below.T + 1) for slope, below in self.factors)
        return np.asarray(sum(rest, first))

    def combined(self, shares: Array) -> Array:
        """`J^T shares`, a change of the weights."""
        return Mlp.of([((slope.T * shares) @ below, shares @ slope) for slope, below in self.factors]).weights

    def effect(self, change: Mlp) -> Array:
        """`J change.weights`: what a small change does to each logit."""
        parts = zip(self.factors, change.layers(), strict=True)
        return np.sum([(slope * (below @ matrix.T + bias)).sum(axis=1) for (slope, below), (matrix, bias) in parts], 0)
