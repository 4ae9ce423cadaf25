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
#: A geophone has drifted when it follows people this many times longer, or shorter, than the cameras do.
_DRIFTED = 1.3
#: A zone is judged once both modalities have agreed on this many windows with a person.
_FEWEST_AGREED = 40
#: How well loudness must tell what the cameras see from what they do not. Behind a bush it does not.
_SEPARABLE = 0.7


@dataclass(frozen=True)
class Guesses:
    person: Array
    #: Whether there is a guess at all.
    known: Array
    #: Somebody may be there whom only one modality senses. Only an operator can call these background.
    protected: Array
    #: In a zone whose modalities agree as they should.
    steady: Array


def guess(recent: Recent) -> Guesses:
    fused, own = recent.modes == Mode.FUSED, recent.logits[np.arange(len(recent)), recent.modes]
    heard, seen = recent.logits[:, Mode.SEISMIC], recent.logits[:, Mode.VISUAL]
    protected = recent.sensed & ~recent.confirmed & np.where(fused, recent.logits.max(axis=1) > 0, own > 0)
    # The trained model speaks unless it is overruled, which also undoes a change once its cause has passed.
    says, steady = own.copy(), np.zeros(len(recent), bool)
    for zone in np.unique(recent.zones):
        inside = fused & (recent.zones == zone)
        passes = inside & recent.confirmed
        if np.sum(passes & (heard > 0) & (seen > 0)) < _FEWEST_AGREED:
            continue
        reach = np.sum(passes & (heard > 0)) / np.sum(passes & (seen > 0))
        if reach < 1 / _DRIFTED:
            says[passes] = np.where(seen > 0, np.maximum(own, 2 * seen), own)[passes]
            says[inside & ~passes & (seen > 0)] = 0
        elif reach <= _DRIFTED:
            steady |= inside
        elif (far := _beyond_the_zone(recent, passes, inside)) is not None:
            says[inside & (own > 0) & (seen < 0)] = 0
            says[far & passes & (seen < 0)] = 2 * seen[far & passes & (seen < 0)]
            protected &= ~(far & (seen < 0))
    person = says > 0
    return Guesses(person, (np.abs(says) > _SURE) & (person | ~protected), protected, steady)


def _beyond_the_zone(recent: Recent, passes: Array, inside: Array) -> Array | None:
    """The windows that sound like people whom the cameras place outside the zone, if sound can tell."""
    rows = passes & (recent.logits[:, Mode.SEISMIC] > 0)
    sound = np.c_[recent.embeddings[:, HEAD_INPUTS[Mode.SEISMIC]], np.ones(len(recent))]
    sides, known = np.where(recent.logits[rows, Mode.VISUAL] > 0, 1, -1), sound[rows]
    near = sound @ np.linalg.solve(known.T @ known + np.eye(sound.shape[1]), known.T @ (sides - sides.mean())) > 0
    separable = (near[rows][sides > 0].mean() + 1 - near[rows][sides < 0].mean()) / 2 >= _SEPARABLE
    return inside & ~near if separable else None
