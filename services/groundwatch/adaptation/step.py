"""One step of adaptation: guess, select, perturb, check."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from groundwatch.adaptation.checks import Cases, Checks, passes
from groundwatch.adaptation.heads import Heads
from groundwatch.adaptation.pool import Recent
from groundwatch.adaptation.teacher import Guesses, Teacher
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
#: A verdict also lifts the protection of windows which are this much like the false alarm.
_ALIKE = 0.95


@dataclass(frozen=True)
class Candidate:
    heads: Heads
    #: By "mode.check".
    checks: dict[str, float]
    reason: str


class Adapter:
    def __init__(self, trained: Heads, guard: Labelled, solver: Solver = _PERTURB) -> None:
        self.trained, self._guard, self._solver = trained, guard, solver
        self._teacher = Teacher(guard)

    def step(self, current: Heads, recent: Recent, verdicts: Labelled, rng: Generator) -> Candidate | None:
        """New heads that passed every check, or None."""
        guesses = _overruled(self._teacher.guess(recent), recent, verdicts)
        heads, checks, changed = current, dict[str, float](), []
        for mode in Mode:
            if found := self._adapt(mode, current.networks[mode], recent, guesses, verdicts, rng):
                heads = heads.with_head(mode, found[0])
                checks |= {f"{mode.label}.{name}": value for name, value in found[1].items()}
                changed.append(mode.label)
        judged = " and verdicts" if len(verdicts) else ""
        return Candidate(heads, checks, f"adapted {', '.join(changed)} to recent windows{judged}") if changed else None

    def _adapt(
        self, mode: Mode, head: Mlp, recent: Recent, guesses: Guesses, verdicts: Labelled, rng: Generator
    ) -> tuple[Mlp, dict[str, float]] | None:
        def cases(labelled: Labelled) -> Cases:
            rows = _readable(mode, labelled.modes)
            return Cases(labelled.embeddings[rows, HEAD_INPUTS[mode]], labelled.labels[rows])

        def some(rows: Array, most: int) -> Array:
            return rng.permutation(np.flatnonzero(rows))[:most]

        inputs, readable = recent.embeddings[:, HEAD_INPUTS[mode]], _readable(mode, recent.modes)
        said, known, protected = head.logits(inputs) > 0, readable & guesses.known, readable & guesses.protected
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
        remembered = [
            guard.inputs[some(np.ones(len(guard.labels)), _GUARD)],
            inputs[some(protected & said, _PROTECTED)],
        ]
        labels = np.r_[guesses.person[chosen], judged.labels[told]]
        goal = self._solver(head, np.vstack([inputs[chosen], judged.inputs[told]]), labels, np.vstack(remembered))

        unfitted = known & ~fitted
        checks = Checks(
            self.trained.networks[mode],
            head,
            guard,
            judged,
            Cases(inputs[unfitted], guesses.person[unfitted]),
            recent.zones[unfitted],
            inputs[protected],
            recent.zones[protected],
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
    """An operator outranks any guess: windows very like a judged one get neither a guess against it nor protection."""
    if not len(verdicts):
        return guesses
    own, judged = (
        each / (np.linalg.norm(each, axis=1, keepdims=True) + 1e-9) for each in (recent.embeddings, verdicts.embeddings)
    )
    likeness = own @ judged.T
    near, person = likeness.max(axis=1) > _ALIKE, verdicts.labels[likeness.argmax(axis=1)]
    return Guesses(
        guesses.person, guesses.known & ~(near & (guesses.person != person)), guesses.protected & ~(near & ~person)
    )
