"""Guesses labels for recent windows, where a steady modality can speak for one that has drifted."""

from dataclasses import dataclass

import numpy as np

from groundwatch.adaptation.pool import Recent
from groundwatch.model.guard import Labelled
from groundwatch.model.layout import HEAD_INPUTS, Mode
from groundwatch.perturbation.mlp import Array

#: A teacher's logit must be this far from zero to count.
_SURE = 2.0
#: A modality has drifted in a zone when its embeddings are this much stranger than the other's.
_STRANGER = 1.25
_FEWEST_ACTIVE = 24


@dataclass(frozen=True)
class Guesses:
    person: Array
    #: Whether there is a guess at all.
    known: Array
    #: Somebody may be there whom only one modality senses. Only an operator can call these background.
    protected: Array


class Teacher:
    def __init__(self, guard: Labelled) -> None:
        self._familiar, self._usual = {}, {}
        for mode in (Mode.SEISMIC, Mode.VISUAL):
            seen = guard.embeddings[np.isin(guard.modes, (mode, Mode.FUSED))][:, HEAD_INPUTS[mode]]
            self._familiar[mode] = seen[::2]
            self._usual[mode] = float(np.median(_nearest(seen[1::2], seen[::2])))

    def guess(self, recent: Recent) -> Guesses:
        fused = recent.modes == Mode.FUSED
        heard, seen = recent.logits[:, Mode.SEISMIC], recent.logits[:, Mode.VISUAL]
        own = recent.logits[np.arange(len(recent)), recent.modes]
        # By default both modalities must agree, and the one that is less sure speaks.
        says = np.where(
            fused, np.where(heard * seen > 0, np.sign(heard) * np.minimum(abs(heard), abs(seen)), 0), np.minimum(own, 0)
        )
        for zone in np.unique(recent.zones):
            rows = fused & (recent.zones == zone)
            if (steady := self._steady(recent[rows & recent.sensed])) is not None:
                says[rows] = recent.logits[rows, steady]
        protected = recent.sensed & ~recent.confirmed & np.where(fused, recent.logits.max(axis=1) > 0, own > 0)
        person = says > 0
        return Guesses(person, (np.abs(says) > _SURE) & np.where(person, recent.sensed, ~protected), protected)

    def _steady(self, active: Recent) -> Mode | None:
        if len(active) < _FEWEST_ACTIVE:
            return None
        some = active.embeddings[:: len(active) // _FEWEST_ACTIVE]
        strangeness = {
            mode: np.median(_nearest(some[:, HEAD_INPUTS[mode]], familiar)) / self._usual[mode]
            for mode, familiar in self._familiar.items()
        }
        steady, drifted = sorted(strangeness, key=strangeness.__getitem__)
        return steady if strangeness[drifted] > _STRANGER * max(strangeness[steady], 1) else None


def _nearest(rows: Array, others: Array) -> Array:
    squares = (rows**2).sum(axis=1)[:, None] - 2 * rows @ others.T + (others**2).sum(axis=1)
    return np.sqrt(np.maximum(squares.min(axis=1), 0))
