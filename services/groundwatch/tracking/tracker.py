"""Separates foreground from background by colour, and keeps learning which is which from motion."""

from collections import deque
from typing import Protocol

import cv2
import numpy as np

from groundwatch.flow import motion
from groundwatch.flow.motion import Shot
from groundwatch.grid import SECOND_NS
from groundwatch.perturbation.mlp import Array, Mlp
from groundwatch.perturbation.selector import confident
from groundwatch.perturbation.solver import perturb
from groundwatch.tracking import descriptors
from groundwatch.tracking.descriptors import CELL_PX

_WORKING_WIDTH = 320
_STEP_S = 0.2
#: The first model is fitted to this many steps with motion.
_FIRST_STEPS = 10
_MOVING_PX, _STILL_PX = 0.5, 0.1
#: Motion counts only beyond this many times what is usual in its place, as in foliage.
_RESTLESS = 3.0
#: The logit that foreground needs. It learns from equal numbers of each class, though most of a frame is background.
_SURE = 1.5
_UNUSUAL = 1.2
_PER_CLASS = 40
_MEMORY = 80


class Classifier(Protocol):
    def logits(self, features: Array) -> Array: ...
    def start(self, features: Array, labels: Array) -> None: ...
    def adapt(self, features: Array, labels: Array) -> None: ...


class DeepClassifier:
    """Three layers of ten units."""

    def __init__(self) -> None:
        self._rng = np.random.default_rng(0)
        self._network = Mlp.random((descriptors.WIDTH, 10, 10, 10, 1), self._rng)
        self._memory: deque[Array] = deque(maxlen=10 * _MEMORY)

    def logits(self, features: Array) -> Array:
        return self._network.logits(features)

    def start(self, features: Array, labels: Array) -> None:
        for _ in range(12):
            rows = self._rng.permutation(len(labels))[:250]
            self._network = perturb(
                self._network, features[rows], labels[rows], features[:0], margin=2, damping=0.5, rounds=1
            )
        self._memory.extend(features[~labels])

    def adapt(self, features: Array, labels: Array) -> None:
        remembered = np.array(self._memory)[self._rng.permutation(len(self._memory))[:_MEMORY]]
        self._network = perturb(self._network, features, labels, remembered, margin=2, damping=0.5, rounds=2)
        self._memory.extend(features[~labels][::4])


class Tracker:
    def __init__(self, classifier: Classifier | None = None, adapting: bool = True) -> None:
        self._classifier, self._adapting = classifier or DeepClassifier(), adapting
        self._rng = np.random.default_rng(0)
        self._last: Shot | None = None
        self._first: list[tuple[Array, Array]] = []
        self._started = False

    def mask(self, bgr: Array, time_s: float) -> Array:
        """True for foreground, at the frame's size. Until there is a model, it is what moves."""
        height, width = bgr.shape[:2]
        cells_wh = [max(4, round(side * min(1, _WORKING_WIDTH / width) / CELL_PX)) for side in (width, height)]
        small = cv2.resize(bgr, (cells_wh[0] * CELL_PX, cells_wh[1] * CELL_PX), interpolation=cv2.INTER_AREA)
        rows = descriptors.describe(small)
        shot = Shot(round(time_s * SECOND_NS), np.asarray(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)))
        if self._last is None:
            self._last, self._usual = shot, descriptors.Usual(rows)
            self._moved_px, self._restless_px = np.zeros(len(rows)), np.zeros(len(rows))
        features = self._usual.compare(rows)
        step_s = (shot.time_ns - self._last.time_ns) / SECOND_NS
        if stepped := step_s >= 0.99 * _STEP_S:
            flow = motion.solve_flow(*motion.flow_terms(shot, motion.difference(shot, self._last)))
            moved_px = descriptors.window_means(np.hypot(*flow)).ravel()
            self._last, self._moved_px = shot, moved_px - _RESTLESS * self._restless_px
            # This settles at the median, which passers-by do not move.
            self._restless_px = np.maximum(
                self._restless_px * np.where(moved_px > self._restless_px, 1.1, 1 / 1.1), 0.02
            )
            self._learn(features, cells_wh[::-1])
        logits = self._logits(features)
        if stepped:
            self._usual.learn(rows, (logits > 0) & self._started, step_s)
        return cv2.resize(logits.reshape(cells_wh[::-1]).astype(np.float32), (width, height)) > _SURE * self._started

    def _logits(self, features: Array) -> Array:
        return self._classifier.logits(features) if self._started else self._moved_px - _MOVING_PX

    def _learn(self, features: Array, shape: list[int]) -> None:
        # Ground that has just been uncovered moves too, and the inside of a plain coat does not.
        moves, unusual = self._moved_px > _MOVING_PX, descriptors.unusualness(features) > _UNUSUAL
        beside = cv2.dilate(moves.reshape(shape).astype(np.uint8), np.ones((7, 7), np.uint8)).ravel() > 0
        foreground = moves & unusual
        moving, still = (
            np.flatnonzero(foreground),
            np.flatnonzero(np.where(beside, ~unusual, self._moved_px < _STILL_PX)),
        )
        if min(len(moving), len(still)) < 6 or (self._started and not self._adapting):
            return
        said = self._logits(features) > 0
        # Background that is taken for foreground is rare among all background, and matters most.
        groups = (moving, still[said[still]], still[~said[still]])
        picks = np.concatenate([self._rng.permutation(rows)[:_PER_CLASS] for rows in groups])
        labels = foreground[picks]
        chosen = confident(features[picks], said[picks], labels)
        if self._started:
            if len(chosen):
                self._classifier.adapt(features[picks[chosen]], labels[chosen])
            return
        self._first.append((features[picks[chosen]], labels[chosen]))
        if len(self._first) >= _FIRST_STEPS and not all(each.all() for _, each in self._first):
            self._classifier.start(*(np.concatenate(part) for part in zip(*self._first, strict=True)))
            self._started = True
