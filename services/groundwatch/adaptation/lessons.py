"""What a head is asked for in one step: windows, each with the side it belongs on and by how much."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from groundwatch.perturbation.mlp import Array, Mlp

#: Windows that clear their margin by more than this need no holding.
_SLACK = 1.0
#: What a head already knows counts for this many guesses.
_HELD = 1.5


@dataclass(frozen=True)
class Lessons:
    inputs: Array
    labels: Array
    margins: Array
    #: How much each counts where they conflict.
    weights: Array

    @classmethod
    def of(cls, inputs: Array, labels: Array, margin: float) -> "Lessons":
        return cls(inputs, labels, np.full(len(labels), margin), np.ones(len(labels)))

    @classmethod
    def as_said_by(cls, head: Mlp, inputs: Array, margin: float) -> "Lessons":
        """Asks for no more than `head` gives."""
        logits = head.logits(inputs)
        return cls(inputs, logits > 0, np.minimum(np.abs(logits), margin), np.full(len(logits), _HELD))

    @classmethod
    def join(cls, *parts: "Lessons") -> "Lessons":
        return cls(*(np.concatenate(each) for each in zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, rows: Array) -> "Lessons":
        return Lessons(self.inputs[rows], self.labels[rows], self.margins[rows], self.weights[rows])

    def errors(self, head: Mlp) -> Array:
        return (head.logits(self.inputs) > 0) != self.labels

    def f1(self, head: Mlp) -> float:
        said = head.logits(self.inputs) > 0
        return float(2 * np.sum(said & self.labels) / max(said.sum() + self.labels.sum(), 1))

    def at_stake(self, head: Mlp, most: int, rng: Generator) -> "Lessons":
        """Up to `most` of those that `head` fails, or nearly does."""
        cleared = np.where(self.labels, 1, -1) * head.logits(self.inputs) - self.margins
        return self[rng.permutation(np.flatnonzero(cleared < _SLACK))[:most]]
