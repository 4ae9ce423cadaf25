"""Guesses labels for recent windows, where a zone's cameras can speak for a geophone that has drifted.

Ground changes with frost, snow and machinery, and a region's geometry does not. So the two are compared on
passes that both sensed. Whoever is sensed by one modality alone never teaches anything.
"""

from dataclasses import dataclass

import numpy as np

from groundwatch.adaptation.pool import Recent
from groundwatch.model.layout import HEAD_INPUTS, Mode
from groundwatch.perturbation.mlp import Array

#: A teacher's logit must be this far from zero to count.
_SURE = 1.0
#: A zone has drifted when sound follows people this many times longer, or shorter, than the cameras do.
_DRIFTED = 1.3
#: Above this it may be starting to.
_STEADY = 1.15
#: A zone is judged once both modalities have agreed on this many windows with a person.
_FEWEST_AGREED = 40
#: Cameras that are usually less sure than this of the people whom they see may be the ones that drifted, as in fog.
_CLEAR_VIEW = 2.5
#: How well sound must tell what the cameras see from what they do not. Behind a bush it does not.
_SEPARABLE = 0.7
#: Where steps carry too far, an unseen visit stays protected if this many of its windows have this `_nearness`.
_FEWEST_NEAR, _NEAR = 6, 0.3


@dataclass(frozen=True)
class Guesses:
    #: Above zero for a person.
    logits: Array
    #: Whether there is a guess at all.
    known: Array
    #: Somebody may be there whom only one modality senses. Only an operator can call these background.
    protected: Array
    #: In a zone whose modalities agree as they should.
    steady: Array

    @property
    def person(self) -> Array:
        return self.logits > 0


def guess(recent: Recent) -> Guesses:
    fused, own = recent.modes == Mode.FUSED, recent.logits[np.arange(len(recent)), recent.modes]
    heard, seen = recent.logits[:, Mode.SEISMIC], recent.logits[:, Mode.VISUAL]
    protected = recent.sensed & ~recent.confirmed & np.where(fused, recent.logits.max(axis=1) > 0, own > 0)
    # The trained model speaks where the cameras agree with it, which undoes a change once its cause has passed.
    says, steady = np.where(fused & ((own > 0) != (seen > 0)), 0, own), np.zeros(len(recent), bool)
    for zone in np.unique(recent.zones):
        inside = fused & (recent.zones == zone)
        passes = inside & recent.confirmed
        if np.sum(passes & (heard > 0) & (seen > 0)) < _FEWEST_AGREED:
            continue
        hearing, scoring, seeing = (np.sum(passes & (each > 0)) for each in (heard, own, seen))
        if _DRIFTED * hearing < seeing:
            says[passes] = np.where(seen > 0, np.maximum(own, 2 * seen), says)[passes]
        elif min(hearing, scoring) <= _DRIFTED * seeing:
            steady |= inside & (scoring <= _STEADY * seeing)
        elif np.median(seen[passes & (seen > 0)]) > _CLEAR_VIEW and (nearness := _nearness(recent, passes)) is not None:
            says[inside & (seen > 0)] = np.minimum(says, seen)[inside & (seen > 0)]
            says[passes & (seen < 0)] = 2 * seen[passes & (seen < 0)]
            near = np.bincount(recent.visits, inside & protected & (nearness > _NEAR)) >= _FEWEST_NEAR
            protected &= ~inside | (near[recent.visits] & (nearness > 0))
    return Guesses(says, (np.abs(says) > _SURE) & ((says > 0) | ~protected), protected, steady)


def _nearness(recent: Recent, passes: Array) -> Array | None:
    """How much each window sounds like people whom the cameras place inside the zone. None if sound cannot tell."""
    rows = passes & (recent.logits[:, Mode.SEISMIC] > 0)
    sound = np.c_[recent.embeddings[:, HEAD_INPUTS[Mode.SEISMIC]], np.ones(len(recent))]
    sides, known = np.where(recent.logits[rows, Mode.VISUAL] > 0, 1, -1), sound[rows]
    nearness = sound @ np.linalg.solve(known.T @ known + np.eye(sound.shape[1]), known.T @ (sides - sides.mean()))
    near = nearness[rows] > 0
    return nearness if near[sides > 0].mean() + 1 - near[sides < 0].mean() >= 2 * _SEPARABLE else None
