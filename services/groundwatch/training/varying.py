"""Changes made to a batch in place, so that a model never sees the same example twice."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from groundwatch.model.inputs import ZERO, Channel
from groundwatch.training.examples import Batch, Examples, Hint

Change = Callable[[Generator, Batch], None]

#: The share of examples in which each modality is swapped for one that senses nobody.
_UNSENSED = 0.04
#: The share of empty views that are given another geophone.
_OVERHEARD = 0.2


def mirror_and_cut(rng: Generator, batch: Batch) -> None:
    """Mirrors views, and cuts gaps into signals."""
    seismic, tiles = batch.seismic, batch.tiles
    mirrored = rng.random(tiles.shape[:2]) < 0.5
    for maps in (tiles, batch.hints):
        maps[mirrored] = maps[mirrored][..., ::-1]
    if tiles.shape[2] > Channel.FLOW_X:
        tiles[mirrored, Channel.FLOW_X] = 2 * ZERO - tiles[mirrored, Channel.FLOW_X].astype(int)
        frames = seismic.shape[2]
        for row in np.flatnonzero(rng.random(len(seismic)) < 0.06):
            start = rng.integers(frames)
            seismic[row, :, start : start + rng.integers(4, 24)] = 0
            seismic[row, :, : rng.integers(frames - 64) * (rng.random() < 0.5)] = 0


def hide_from_one(rng: Generator, batch: Batch) -> None:
    """Gives some examples the geophone, or the cameras, of an example with nobody in it."""
    if len(empty := np.flatnonzero(~batch.labels)):
        chance, donors = rng.random(len(batch.labels)), rng.choice(empty, len(batch.labels))
        deaf, blind = chance < _UNSENSED, chance > 1 - _UNSENSED
        batch.seismic[deaf] = batch.seismic[donors[deaf]]
        for views in (batch.tiles, batch.cameras, batch.hints):
            views[blind] = views[donors[blind]]
        batch.margins_m[deaf | blind] = np.nan


def overhear(sounds: Examples, rng: Generator, batch: Batch) -> None:
    """Puts examples of `sounds`, with their labels, beside views with nobody in them.

    Sounds cost little to simulate, so this shows fusion far more thumps and kinds of ground than its own scenes hold.
    """
    empty = ~batch.labels & ~batch.hints[:, :, Hint.PERSON].any(axis=(1, 2, 3))
    rows = np.flatnonzero(empty & (rng.random(len(empty)) < _OVERHEARD))
    donors = rng.integers(len(sounds), size=len(rows))
    batch.seismic[rows], batch.labels[rows] = sounds.seismic[donors], sounds.labels[donors]
    batch.margins_m[rows] = np.nan
