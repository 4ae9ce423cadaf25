"""Labelled zone windows held as arrays, and batches drawn from them. Needs no PyTorch."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from groundwatch.model.inputs import SHAPES
from groundwatch.signals import ZoneWindow
from groundwatch.site import Preset

Array = NDArray[Any]


class Hint(IntEnum):
    """Coarse maps over a tile, from 0 to 255, of what is really there."""

    KNOWN = 0
    PERSON = 1
    ANIMAL = 2
    VEHICLE = 3
    #: Where there is a person: how far they are from the region's centre. 128 is its edge.
    ACROSS = 4
    DOWN = 5


HINT_SHAPE = (len(Hint), 5, 9)


class Batch(NamedTuple):
    """Examples that all have the same number of tiles."""

    seismic: Array
    tiles: Array
    cameras: Array
    labels: Array
    margins_m: Array
    hints: Array


@dataclass(frozen=True)
class Examples:
    labels: Array
    #: All zero where the geophone is missing.
    seismic: Array
    tile_counts: Array
    #: Every example's tiles in turn, and the camera number of each.
    tiles: Array
    cameras: Array
    #: Only a simulation knows these: how far inside the zone the nearest person is, or NaN, and each tile's `Hint`s.
    margins_m: Array
    hints: Array

    @classmethod
    def of(cls, labelled: Iterable[tuple[ZoneWindow, bool]], preset: Preset) -> "Examples":
        shapes = SHAPES[preset]
        usable = [(w, label) for w, label in labelled if w.seismic is not None or w.cameras]
        silence = np.zeros(shapes.seismic, np.uint8)
        seismic = [silence if w.seismic is None else w.seismic for w, _ in usable]
        views = [(number, tile) for w, _ in usable for number, tiles in enumerate(w.cameras) for tile in tiles]
        return cls(
            np.array([label for _, label in usable], bool),
            np.array(seismic, np.uint8).reshape(-1, *shapes.seismic),
            np.array([sum(map(len, w.cameras)) for w, _ in usable], np.int64),
            np.array([tile for _, tile in views], np.uint8).reshape(-1, *shapes.tile),
            np.array([number for number, _ in views], np.int32),
            np.full(len(usable), np.nan, np.float32),
            np.zeros((len(views), *HINT_SHAPE), np.uint8),
        )

    @classmethod
    def join(cls, parts: Iterable["Examples"]) -> "Examples":
        """Grows the arrays in place, so that a large set is never in memory twice."""
        whole: dict[str, Array] = {}
        for part, each in ((part, each) for part in parts for each in fields(cls)):
            more = getattr(part, each.name)
            array = whole.setdefault(each.name, more[:0].copy())
            array.resize((len(array) + len(more), *more.shape[1:]), refcheck=False)
            array[len(array) - len(more) :] = more
        return cls(**whole)

    @classmethod
    def load(cls, path: Path) -> "Examples":
        with np.load(path) as arrays:
            return cls(**arrays)

    def digest(self) -> str:
        parts = (hashlib.sha256(getattr(self, each.name).tobytes()).digest() for each in fields(self))
        return hashlib.sha256(b"".join(parts)).hexdigest()[:16]

    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, **{each.name: getattr(self, each.name) for each in fields(self)})
        partial.replace(path)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def heard(self) -> Array:
        return np.asarray(self.seismic.any(axis=(1, 2)))

    @cached_property
    def seen(self) -> Array:
        return self.tile_counts > 0

    @cached_property
    def _first_tile(self) -> Array:
        return np.cumsum(self.tile_counts) - self.tile_counts

    def take(self, rows: Array) -> Batch:
        where = self._first_tile[rows, None] + np.arange(self.tile_counts[rows[0]])
        inputs = self.seismic[rows], self.tiles[where], self.cameras[where]
        return Batch(*inputs, self.labels[rows], self.margins_m[rows], self.hints[where])

    def alike(self, rows: Array) -> list[Array]:
        """Splits rows into sets that can share a batch."""
        counts = self.tile_counts[rows]
        return [rows[counts == count] for count in np.unique(counts)]

    def in_order(self, rows: Array, size: int = 256) -> Iterator[tuple[Array, Batch]]:
        for group in self.alike(rows):
            for first in range(0, len(group), size):
                yield group[first : first + size], self.take(group[first : first + size])

    def draw(self, rng: Generator, rows: Array, size: int) -> list[Batch]:
        """`size` examples at random, as a few batches. Rare tile counts would each cost a batch of their own,
        so a step takes three runs of like examples, each chosen in proportion to its share."""
        picks = rows[rng.integers(len(rows), size=20 * size)]
        counts = self.tile_counts[picks]
        wanted, runs = np.unique(counts[:3], return_counts=True)
        return [
            self.take(picks[counts == count][: max(1, size * run // 3)])
            for count, run in zip(wanted, runs, strict=True)
        ]
