"""One step of adaptation: guess, select, perturb, check."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from groundwatch.adaptation.checks import Checks, passes
from groundwatch.adaptation.heads import Heads
from groundwatch.adaptation.lessons import Lessons
from groundwatch.adaptation.pool import STRETCH, Recent
from groundwatch.adaptation.teacher import Guesses, guess
from groundwatch.adaptation.visits import Visits
from groundwatch.model.guard import Labelled
from groundwatch.model.layout import HEAD_INPUTS, Mode
from groundwatch.perturbation.mlp import Array, Mlp
from groundwatch.perturbation.selector import confident
from groundwatch.perturbation.solver import perturb

Solver = Callable[[Mlp, Lessons], Mlp]

_MARGIN = 2.0
_DAMPING = 1.0
#: The most rows of each kind in one step, which bounds its time.
_GUESSES, _VERDICTS, _USUAL, _GUARD, _PROTECTED = 256, 64, 192, 128, 128
#: A false alarm also lifts the protection of visits in which this share of the windows is this much like it.
_ALIKE_SHARE, _ALIKE = 0.5, 0.95
_CLEAR_LOGIT, _CLEAREST_SHARE = 1.0, 0.3


@dataclass(frozen=True)
class Candidate:
    heads: Heads
    #: By "mode.check".
    checks: dict[str, float]
    reason: str


def _perturb(head: Mlp, lessons: Lessons) -> Mlp:
    inputs = lessons.inputs
    return perturb(
        head, inputs, lessons.labels, inputs[:0], margin=lessons.margins, damping=_DAMPING / lessons.weights, rounds=2
    )


class Adapter:
    def __init__(self, trained: Heads, guard: Labelled, solver: Solver = _perturb) -> None:
        self.trained, self._guard, self._solver = trained, guard, solver
        #: By zone: windows from when it was last steady, labelled by the trained model.
        self._anchors: dict[int, Labelled] = {}

    def step(self, current: Heads, recent: Recent, alarms: Sequence[Labelled], rng: Generator) -> Candidate | None:
        """New heads that passed every check, or None. `alarms` holds the windows of each one with a verdict."""
        verdicts = Labelled.join(self._guard[:0], *map(self._telling, alarms))
        guesses = _overruled(guess(recent), recent, verdicts)
        self._anchor(recent[guesses.steady & (guesses.known | guesses.protected)])
        anchors = Labelled.join(verdicts[:0], *self._anchors.values())
        anchors = anchors[~_alike(anchors.embeddings, verdicts[~verdicts.labels])[0]]
        heads, checks, changed = current, dict[str, float](), []
        for mode in Mode:
            if found := self._adapt(mode, current.networks[mode], recent, guesses, verdicts, anchors, rng):
                heads = heads.with_head(mode, found[0])
                checks |= {f"{mode.label}.{name}": value for name, value in found[1].items()}
                changed.append(mode.label)
        judged = " and verdicts" if len(verdicts) else ""
        return Candidate(heads, checks, f"adapted {', '.join(changed)} to recent windows{judged}") if changed else None

    def _telling(self, alarm: Labelled) -> Labelled:
        """Somebody who was there during an alarm was not there in each of its windows, so only the clearest count."""
        if not alarm.labels.any():
            return alarm
        logits = self.trained.logits(alarm.embeddings)
        own = logits[np.arange(len(alarm)), alarm.modes]
        seen = (alarm.modes == Mode.FUSED) * logits[:, Mode.VISUAL]
        clearness = own + seen
        # Where the cameras saw nobody, the person may still have been outside the zone, so only the best counts.
        least = np.where(seen < 0, clearness.max(), np.quantile(clearness, 1 - _CLEAREST_SHARE))
        return alarm[(own > _CLEAR_LOGIT) & (clearness >= least)]

    def _anchor(self, steady: Recent) -> None:
        """The newest windows are left out, since a drift may have begun in them."""
        for zone in np.unique(steady.zones[steady.sensed]):
            own = steady[steady.zones == zone]
            old = own[own.windows <= np.quantile(own.windows[own.sensed], 0.4)]
            self._anchors[zone] = Labelled(old.embeddings, old.modes, old.logits[:, Mode.FUSED] > 0)

    def _adapt(
        self,
        mode: Mode,
        head: Mlp,
        recent: Recent,
        guesses: Guesses,
        verdicts: Labelled,
        anchors: Labelled,
        rng: Generator,
    ) -> tuple[Mlp, dict[str, float]] | None:
        def lessons(labelled: Labelled) -> Lessons:
            rows = _readable(mode, labelled.modes)
            return Lessons.of(labelled.embeddings[rows, HEAD_INPUTS[mode]], labelled.labels[rows], _MARGIN)

        trained, inputs = self.trained.networks[mode], recent.embeddings[:, HEAD_INPUTS[mode]]
        guessed, known = Lessons.of(inputs, guesses.person, _MARGIN), (recent.modes == mode) & guesses.known
        protected = (_readable(mode, recent.modes) & guesses.protected) | (known & guesses.person)
        # Whole stretches are left unfitted, since neighbouring windows are nearly alike.
        fitted = (recent.windows // STRETCH + recent.zones) % 3 != rng.integers(3)
        picks = guessed[known & fitted].at_stake(head, _GUESSES, rng)
        # A person's verdict is about the zone. It cannot say that a modality which missed them sensed them.
        judged = lessons(verdicts[(verdicts.modes == mode) | ~verdicts.labels])
        if not picks.errors(head).any() and not judged.errors(head).any():
            return None
        guard, usual = lessons(self._guard[self._guard.modes == mode]), lessons(anchors[anchors.modes == mode])
        due = np.minimum(recent.logits[:, mode], np.where(known, guesses.logits, np.inf))
        visits = Visits(mode, inputs[protected], due[protected], recent.visits[protected])
        asked = Lessons.join(
            picks[confident(picks.inputs, head.logits(picks.inputs) > 0, picks.labels)],
            judged.at_stake(head, _VERDICTS, rng),
            Lessons.as_said_by(trained, usual.inputs, _MARGIN).at_stake(head, _USUAL, rng),
            Lessons.as_said_by(trained, guard.inputs, _MARGIN).at_stake(head, _GUARD, rng),
            visits.lessons(head).at_stake(head, _PROTECTED, rng),
        )
        goal, unfitted = self._solver(head, asked), known & ~fitted
        checks = Checks(
            trained,
            head,
            guard,
            usual[np.abs(trained.logits(usual.inputs)) > _CLEAR_LOGIT],
            judged,
            guessed[unfitted],
            recent.zones[unfitted],
            visits,
        )
        for share in (2, 1, 0.5, 0.25):  # Damping shortens the step, most where the lessons are few.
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
    visits, positive = recent.visits, guesses.person | guesses.protected
    dismissed = (np.bincount(visits, positive & near & ~person) > _ALIKE_SHARE * np.bincount(visits, positive))[visits]
    against = np.where(guesses.person, dismissed | (near & ~person), near & person)
    return replace(guesses, known=guesses.known & ~against, protected=guesses.protected & ~dismissed)


def _alike(embeddings: Array, verdicts: Labelled) -> tuple[Array, Array]:
    """Whether each row is very like a judged window, and whether that one was a person."""
    if not len(verdicts):
        return np.zeros(len(embeddings), bool), np.zeros(len(embeddings), bool)
    own, judged = (
        each / (np.linalg.norm(each, axis=1, keepdims=True) + 1e-9) for each in (embeddings, verdicts.embeddings)
    )
    likeness = own @ judged.T
    return likeness.max(axis=1) > _ALIKE, verdicts.labels[likeness.argmax(axis=1)]
