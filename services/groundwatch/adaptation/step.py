"""One step of adaptation: guess, select, perturb, check."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from groundwatch.adaptation.checks import Cases, Checks, passes
from groundwatch.adaptation.heads import Heads
from groundwatch.adaptation.pool import Recent
from groundwatch.adaptation.teacher import Guesses, guess
from groundwatch.model.guard import Labelled
from groundwatch.model.layout import HEAD_INPUTS, Mode
from groundwatch.perturbation.mlp import Array, Mlp
from groundwatch.perturbation.selector import confident
from groundwatch.perturbation.solver import perturb

#: Takes a head, chosen inputs, their labels, and inputs to hold still, to a changed head.
Solver = Callable[[Mlp, Array, Array, Array], Mlp]

_PERTURB = partial(perturb, margin=2.0, damping=0.5, rounds=2)
#: The most rows of each kind in one step, which bounds its time.
_WRONG, _RIGHT, _VERDICTS, _GUARD, _PROTECTED = 64, 64, 48, 96, 32
#: Recent windows are split into stretches of this many, so that unfitted ones are not neighbours of fitted ones.
_STRETCH = 60
#: A false alarm also lifts the protection of visits in which this share of the windows is this much like it.
_ALIKE_SHARE, _ALIKE = 0.5, 0.95
_CLEAR_LOGIT = 1.0
#: Only windows this close to the boundary need holding.
_NEAR_LOGIT = 4.0


@dataclass(frozen=True)
class Candidate:
    heads: Heads
    #: By "mode.check".
    checks: dict[str, float]
    reason: str


class Adapter:
    def __init__(self, trained: Heads, guard: Labelled, solver: Solver = _PERTURB) -> None:
        self.trained, self._guard, self._solver = trained, guard, solver
        #: By zone: windows from when it was last steady, labelled by the trained model.
        self._anchors: dict[int, Labelled] = {}

    def step(self, current: Heads, recent: Recent, verdicts: Labelled, rng: Generator) -> Candidate | None:
        """New heads that passed every check, or None."""
        # Somebody was there during the alarm, but not in each of its windows.
        said = self.trained.logits(verdicts.embeddings)[np.arange(len(verdicts)), verdicts.modes]
        verdicts = verdicts[~verdicts.labels | (said > _CLEAR_LOGIT)]
        guesses = _overruled(guess(recent), recent, verdicts)
        self._anchor(recent[guesses.steady & (guesses.known | guesses.protected)])
        heads, checks, changed = current, dict[str, float](), []
        for mode in Mode:
            if found := self._adapt(mode, current.networks[mode], recent, guesses, verdicts, rng):
                heads = heads.with_head(mode, found[0])
                checks |= {f"{mode.label}.{name}": value for name, value in found[1].items()}
                changed.append(mode.label)
        judged = " and verdicts" if len(verdicts) else ""
        return Candidate(heads, checks, f"adapted {', '.join(changed)} to recent windows{judged}") if changed else None

    def _anchor(self, steady: Recent) -> None:
        """The newest windows are left out, since a drift may have begun in them."""
        for zone in np.unique(steady.zones):
            own = steady[steady.zones == zone]
            old = own[own.windows <= np.quantile(own.windows[own.sensed], 0.4)]
            self._anchors[zone] = Labelled(old.embeddings, old.modes, old.logits[:, Mode.FUSED] > 0)

    def _adapt(
        self, mode: Mode, head: Mlp, recent: Recent, guesses: Guesses, verdicts: Labelled, rng: Generator
    ) -> tuple[Mlp, dict[str, float]] | None:
        def cases(labelled: Labelled) -> Cases:
            rows = _readable(mode, labelled.modes)
            return Cases(labelled.embeddings[rows, HEAD_INPUTS[mode]], labelled.labels[rows])

        def some(rows: Array, most: int) -> Array:
            return rng.permutation(np.flatnonzero(rows))[:most]

        inputs, readable = recent.embeddings[:, HEAD_INPUTS[mode]], _readable(mode, recent.modes)
        said, known, protected = (
            head.logits(inputs) > 0,
            (recent.modes == mode) & guesses.known,
            readable & guesses.protected,
        )
        protected |= known & guesses.person
        fitted = (recent.windows // _STRETCH + recent.zones) % 3 != rng.integers(3)
        wrong = said != guesses.person
        picks = np.concatenate([some(known & fitted & wrong, _WRONG), some(known & fitted & ~wrong, _RIGHT)])
        chosen = picks[confident(inputs[picks], said[picks], guesses.person[picks])]

        # A person's verdict is about the zone. It cannot say that a modality which missed them sensed them.
        judged = cases(verdicts[(verdicts.modes == mode) | ~verdicts.labels])
        told = np.argsort(~judged.errors(head), kind="stable")[:_VERDICTS]
        if not wrong[chosen].any() and not judged.errors(head).any():
            return None
        guard = cases(self._guard[self._guard.modes == mode])
        anchors = Labelled.join(verdicts[:0], *self._anchors.values())
        usual = cases(anchors[(anchors.modes == mode) & ~_alike(anchors.embeddings, verdicts[~verdicts.labels])[0]])
        remembered = [
            usual.inputs[some(np.abs(head.logits(usual.inputs)) < _NEAR_LOGIT, _GUARD)],
            guard.inputs[some(np.abs(head.logits(guard.inputs)) < _NEAR_LOGIT, _GUARD)],
            inputs[some(protected & said, _PROTECTED)],
        ]
        labels = np.r_[guesses.person[chosen], judged.labels[told]]
        goal = self._solver(head, np.vstack([inputs[chosen], judged.inputs[told]]), labels, np.vstack(remembered))

        unfitted = known & ~fitted
        checks = Checks(
            mode,
            self.trained.networks[mode],
            head,
            guard,
            usual,
            judged,
            Cases(inputs[unfitted], guesses.person[unfitted]),
            recent.zones[unfitted],
            inputs[protected],
            _visits(recent)[protected],
        )
        for share in (1, 0.5, 0.25):
            candidate = head.moved(share * (goal.weights - head.weights))
            if passes(measured := checks.measure(candidate)):
                return candidate, measured
        return None


def _readable(mode: Mode, modes: Array) -> Array:
    """A fused window has both modalities, so every head can read it."""
    return (modes == mode) | (modes == Mode.FUSED)


def _overruled(guesses: Guesses, recent: Recent, verdicts: Labelled) -> Guesses:
    """An operator outranks any guess: what is very like a judged alarm gets no guess against it, and no protection."""
    near, person = _alike(recent.embeddings, verdicts)
    visits, positive = _visits(recent), guesses.person | guesses.protected
    dismissed = (np.bincount(visits, positive & near & ~person) > _ALIKE_SHARE * np.bincount(visits, positive))[visits]
    against = np.where(guesses.person, dismissed | (near & ~person), near & person)
    return replace(guesses, known=guesses.known & ~against, protected=guesses.protected & ~dismissed)


def _visits(recent: Recent) -> Array:
    """A number for each stretch in each zone."""
    return np.unique(recent.windows // _STRETCH * (recent.zones.max() + 1) + recent.zones, return_inverse=True)[1]


def _alike(embeddings: Array, verdicts: Labelled) -> tuple[Array, Array]:
    """Whether each row is very like a judged window, and whether that one was a person."""
    if not len(verdicts):
        return np.zeros(len(embeddings), bool), np.zeros(len(embeddings), bool)
    own, judged = (
        each / (np.linalg.norm(each, axis=1, keepdims=True) + 1e-9) for each in (embeddings, verdicts.embeddings)
    )
    likeness = own @ judged.T
    return likeness.max(axis=1) > _ALIKE, verdicts.labels[likeness.argmax(axis=1)]
