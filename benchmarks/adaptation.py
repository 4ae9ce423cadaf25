"""Adaptation under simulated drift: it learns on the first part of each site's stream, and is scored on the rest."""

import sys
import time
from functools import cache

import numpy as np

from benchmarks.drifts import DRIFTS, NONE, ZONES, Stream, drifted, visitors
from benchmarks.tables import table
from groundwatch.adaptation.heads import Heads
from groundwatch.adaptation.lessons import Lessons
from groundwatch.adaptation.pool import Pool
from groundwatch.adaptation.step import Adapter
from groundwatch.evaluation.measures import window_measures
from groundwatch.fusion.alarms import Alarm, AlarmTracker
from groundwatch.model.batching import Score
from groundwatch.model.guard import Labelled, read_guard
from groundwatch.model.layout import Mode
from groundwatch.model.local import LocalModel
from groundwatch.perturbation.mlp import Mlp

SEEDS, LEARNED, CYCLE = range(5), 1080, 120
STEP_TIMES_S: list[float] = []


@cache
def trained() -> tuple[Heads, Labelled]:
    model = LocalModel.load()
    return Heads.read(model.content), read_guard(model.metadata)


def f1(heads: Heads, stream: Stream, mode: Mode = Mode.FUSED) -> float:
    said = heads.logits(stream.embeddings.reshape(stream.truth.size, -1))[:, mode] > 0
    return window_measures(said, stream.truth.ravel())["f1"]


def alarms(heads: Heads, stream: Stream) -> list[list[Alarm]]:
    """By zone."""
    found = []
    for embeddings in stream.embeddings.swapaxes(0, 1):
        tracker, scores = AlarmTracker(), enumerate(zip(heads.logits(embeddings), embeddings, strict=True))
        changes = [each for window, score in scores for each in tracker.step(Score("", window, Mode.FUSED, *score))]
        found.append([alarm for change, alarm in changes + tracker.close() if change == "end"])
    return found


def verdicts(stream: Stream, count: int) -> list[Labelled]:
    """The first alarms, judged as an operator would: a person if one was in the zone at any time during it."""
    raised = sorted(
        (a.first_window, a.last_window, zone) for zone, own in enumerate(alarms(trained()[0], stream)) for a in own
    )
    parts = []
    for first, last, zone in raised[:count]:
        rows = np.linspace(first, min(last, first + 30), 12).astype(int)
        person = stream.truth[first : last + 1, zone].any()
        parts.append(Labelled(stream.embeddings[rows, zone], np.full(12, Mode.FUSED), np.full(12, person)))
    return parts


def fine_tune(head: Mlp, lessons: Lessons) -> Mlp:
    """Plain gradient descent on the cross-entropy of the same samples, under the same checks."""
    targets = 0.5 + 0.5 * np.tanh(np.where(lessons.labels, 1, -1) * lessons.margins / 2)
    for _ in range(20):
        errors = 0.5 + 0.5 * np.tanh(head.logits(lessons.inputs) / 2) - targets
        head = head.moved(-0.03 * head.jacobian(lessons.inputs).combined(errors.astype(np.float32)) / len(errors))
    return head


def adapt(fair: Stream, stream: Stream, cycles: int, judged: int = 0, solver=None) -> Heads:
    """A cycle is a minute of data and then a step. The site starts fair, and the changed stream then repeats."""
    (heads, guard), rng = trained(), np.random.default_rng(0)
    adapter = Adapter(heads, guard, solver) if solver else Adapter(heads, guard)
    pool, told = Pool(heads, stream.truth.shape[1]), verdicts(stream, judged)
    for cycle in range(-LEARNED // CYCLE, cycles):
        now = fair if cycle < 0 else stream
        for window in range(cycle * CYCLE, (cycle + 1) * CYCLE):
            for zone, embedding in enumerate(now.embeddings[window % LEARNED]):
                pool.add(str(zone), window, Mode.FUSED, embedding)
        began = time.process_time()
        if candidate := adapter.step(heads, pool.recent(), told[: None if cycle >= 0 else 0], rng):
            heads = candidate.heads
        STEP_TIMES_S.extend([] if solver else [time.process_time() - began])
    return heads


def recovery(fair: Stream, changed: Stream) -> list[float]:
    """F1 before the drift, and after it: of the better modality alone, frozen, adapted, with verdicts, fine-tuned."""
    learned = changed[:LEARNED]
    models = [
        trained()[0],
        adapt(fair, learned, 30),
        adapt(fair, learned, 30, judged=20),
        adapt(fair, learned, 30, solver=fine_tune),
    ]
    alone = max(f1(models[0], changed[LEARNED:], mode) for mode in (Mode.SEISMIC, Mode.VISUAL))
    return [f1(models[0], fair[LEARNED:]), alone, *(f1(each, changed[LEARNED:]) for each in models)]


def endurance(fair: Stream, changed: Stream, people: Stream) -> list[float]:
    """What is lost: on the old conditions, in other zones when one drifts, and in visitors' alarms."""
    frozen, old = trained()[0], fair[LEARNED:]
    worn = adapt(fair, changed[:LEARNED].beside(people), 200)
    one = adapt(fair, changed[:LEARNED, :1].beside(fair[:LEARNED, 1:ZONES]), 30)
    had, kept = ([bool(each) for each in alarms(heads, people)] for heads in (frozen, worn))
    others = old[:, 1:]
    return [
        f1(frozen, old) - f1(worn, old),
        f1(frozen, others) - f1(one, others),
        sum(had),
        np.sum(np.greater(had, kept)),
    ]


def main(cameras: int) -> None:
    fair, people = [drifted(seed, cameras, NONE) for seed in SEEDS], [visitors(seed, cameras) for seed in SEEDS]
    rows, harms = [], []
    for name, drift in DRIFTS.items():
        changed = [drifted(seed, cameras, drift) for seed in SEEDS]
        found = np.array([recovery(*each) for each in zip(fair, changed, strict=True)])
        before, alone, frozen, *adapted = found.mean(axis=0)
        shares = [f"{each:.3f} ({(each - frozen) / (before - frozen):.0%})" for each in adapted]
        rows.append([name, before, alone, frozen, *shares, *(found[:, 3:5] - found[:, 2:3]).min(axis=0)])
        harms += [endurance(*each) for each in zip(fair, changed, people, strict=True)]
    table(
        [
            f"{cameras} cameras: mean F1 (share of the loss recovered)",
            "Before",
            "Better modality alone",
            "Frozen",
            "No labels",
            "20 verdicts",
            "Gradient descent",
            "Worst seed less frozen: no labels",
            "With verdicts",
        ],
        rows,
    )
    old, others, had, lost = np.array(harms).T
    print(f"\nF1 lost on the old conditions after 200 cycles: mean {old.mean():.4f}, worst {old.max():.4f}")
    print(f"F1 lost in other zones when one drifts: mean {others.mean():.4f}, worst {others.max():.4f}")
    print(f"Of {6 * len(had)} visitors the frozen model finds {had.sum():.0f}; 200 cycles lose {lost.sum():.0f}")
    print(f"A step: median {1000 * np.median(STEP_TIMES_S):.0f} ms, longest {1000 * max(STEP_TIMES_S):.0f} ms")


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (1, 4)):
        main(count)
