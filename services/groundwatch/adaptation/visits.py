"""Recent visits by people, which must go on raising alarms whatever a head learns."""

from dataclasses import dataclass

import numpy as np

from groundwatch.adaptation.lessons import Lessons
from groundwatch.model.alarm_rule import FULL_LOGIT, NEEDED, evidence
from groundwatch.model.layout import Mode
from groundwatch.perturbation.mlp import Array, Mlp

#: Less evidence than this range raises no alarm at any sensitivity, and more adds nothing.
_LEAST, _MOST = NEEDED["high"], NEEDED["low"]
#: A visit with this many times the evidence that it must keep is in no danger from one step.
_SAFE = 2.0
#: In guesses.
_WEIGHT = 25.0


@dataclass(frozen=True)
class Visits:
    mode: Mode
    inputs: Array
    #: For each window: the logit that it should keep, and the number of its visit.
    logits: Array
    numbers: Array

    def share_kept(self, head: Mlp) -> float:
        """Of its evidence, by the visit that keeps least."""
        kept, had = (np.clip(self._evidence(each), _LEAST, _MOST) for each in (head.logits(self.inputs), self.logits))
        return float((kept / had).min())

    def lessons(self, head: Mlp) -> Lessons:
        """The windows of the visits that are in danger."""
        has, had = self._evidence(head.logits(self.inputs)), self._evidence(self.logits)
        rows = ((had > _LEAST) & (has < _SAFE * np.minimum(had, _MOST)))[self.numbers] & (self.logits > 0)
        logits = self.logits[rows]
        return Lessons(self.inputs[rows], logits > 0, np.minimum(logits, FULL_LOGIT), np.full(len(logits), _WEIGHT))

    def _evidence(self, logits: Array) -> Array:
        return np.bincount(self.numbers, np.maximum(evidence(logits, self.mode), 0), 1)
