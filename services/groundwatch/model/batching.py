"""Packs zone windows into the model's input tensors, and its outputs back into scores."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundwatch.model.inputs import SHAPES
from groundwatch.model.layout import Mode
from groundwatch.signals import ZoneWindow
from groundwatch.site import Preset

Tensors = dict[str, NDArray[Any]]
Outputs = Sequence[NDArray[np.float32]]

MAX_BATCH = 64


@dataclass(frozen=True, slots=True)
class Score:
    zone: str
    window: int
    mode: Mode
    #: One for each mode. Only those whose inputs were usable mean anything.
    logits: NDArray[np.float32]
    embedding: NDArray[np.float32]

    @property
    def logit(self) -> float:
        return float(self.logits[self.mode])

    @property
    def probability(self) -> float:
        return probability(self.logit)


def probability(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def mode_of(window: ZoneWindow) -> Mode | None:
    """A missing modality is not a zero: the output is used that does without it."""
    if window.seismic is None:
        return Mode.VISUAL if window.cameras else None
    return Mode.FUSED if window.cameras else Mode.SEISMIC


def fits(window: ZoneWindow, preset: Preset) -> bool:
    shapes = SHAPES[preset]
    heard = window.seismic is None or window.seismic.shape == shapes.seismic
    return heard and all(tiles.shape[1:] == shapes.tile for tiles in window.cameras)


def batches(windows: Sequence[ZoneWindow], preset: Preset) -> Iterator[tuple[list[int], Tensors]]:
    """Positions in `windows` and their tensors. A batch holds windows with the same number of tiles."""
    by_tiles = defaultdict(list)
    for i, window in enumerate(windows):
        if mode_of(window) is not None:
            by_tiles[sum(map(len, window.cameras))].append(i)
    for count, positions in by_tiles.items():
        for first in range(0, len(positions), MAX_BATCH):
            some = positions[first : first + MAX_BATCH]
            yield some, _pack([windows[i] for i in some], count, preset)


def _pack(windows: list[ZoneWindow], count: int, preset: Preset) -> Tensors:
    shapes = SHAPES[preset]
    seismic = np.zeros((len(windows), *shapes.seismic), np.uint8)
    tiles = np.zeros((len(windows), max(count, 1), *(shapes.tile if count else shapes.blank_tile)), np.uint8)
    cameras = np.full(tiles.shape[:2], -1, np.int32)
    for row, window in enumerate(windows):
        if window.seismic is not None:
            seismic[row] = window.seismic
        first = 0
        for number, views in enumerate(window.cameras):
            tiles[row, first : first + len(views)], cameras[row, first : first + len(views)] = views, number
            first += len(views)
    return {"seismic": seismic, "tiles": tiles, "cameras": cameras}


def unpack(windows: Sequence[ZoneWindow], positions: list[int], outputs: Outputs) -> dict[int, Score]:
    scores = {}
    for i, logits, embedding in zip(positions, *outputs, strict=True):
        mode = mode_of(windows[i])
        assert mode is not None
        scores[i] = Score(windows[i].zone, windows[i].window, mode, logits, embedding)
    return scores
