"""The still part of a camera's view, and which of it bends in the wind."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from groundwatch.simulator.chance import Array, blotches, log_uniform
from groundwatch.simulator.lens import Lens


@dataclass(frozen=True)
class Landscape:
    picture: Array
    ground_shade: float
    #: Pixels per metre of the ground on each row, shaped (rows, 1).
    scale: Array
    #: How far each pixel bends in a strong wind, in pixels.
    bend: Array
    #: For bushes, trees and poles: the row on which they stand. People on rows above it are behind them.
    cover_row: Array

    @classmethod
    def draw(cls, rng: Generator, lens: Lens) -> "Landscape":
        shape, horizon = (lens.height, lens.width), lens.horizon_px
        scale = (np.maximum(np.arange(lens.height) - horizon, 0.5) / lens.mast_m).astype(np.float32)[:, None]
        shade = rng.uniform(60, 170)
        picture = shade * np.exp(log_uniform(rng, 0.04, 0.22) * _texture(rng, shape, squash=2))
        grassy = blotches(rng, shape, 60, squash=2) > rng.normal(-0.3, 1)
        bend = grassy * np.minimum(scale * rng.uniform(0, 0.12), 1.5)
        view = cls(
            picture.astype(np.float32),
            shade,
            scale,
            bend.astype(np.float32),
            np.full(shape, -1e4, np.float32),
        )
        for _ in range(rng.integers(0, 4)):
            view._road(rng)
        if (sky := int(np.clip(horizon, 0, lens.height))) > 0:
            view.picture[:sky] = rng.uniform(150, 250) + rng.uniform(0, 20) * blotches(rng, (sky, lens.width), 30, 2)
            view.bend[:sky] = 0
        far = max(horizon, 0) + 0.25 * (lens.height - max(horizon, 0)) * rng.random(rng.integers(0, 6))
        for row in np.sort(far):
            view._building(rng, int(row))
        for row in np.sort(rng.uniform(max(horizon, 0), lens.height, rng.poisson(lens.width * rng.uniform(0, 0.05)))):
            view._bush(rng, row, log_uniform(rng, 0.4, 2.2) * float(scale[int(row), 0]))
        for _ in range(rng.poisson(5 if rng.random() < 0.12 else 0.4)):  # Trees and branches near the camera.
            view._bush(rng, lens.height * rng.uniform(0.1, 0.7), min(lens.height, 200) * rng.uniform(0.1, 0.4), 1e4)
        for _ in range(rng.poisson(1.5)):
            view._pole(rng, int(rng.uniform(max(horizon, 0), lens.height)))
        return view

    def _road(self, rng: Generator) -> None:
        height, width = self.picture.shape
        ends = [(-20, int(rng.uniform(0, 1.3) * height)), (width + 20, int(rng.uniform(0, 1.3) * height))]
        mask = np.zeros((height, width), np.uint8)
        cv2.line(mask, ends[0], ends[1], 1, int(log_uniform(rng, 3, height / 3)))
        road = mask > 0
        self.picture[road] = self.ground_shade * rng.uniform(0.6, 1.5) + 0.15 * self.picture[road]
        self.bend[road] = 0
        if rng.random() < 0.4:
            cv2.line(self.picture, ends[0], ends[1], 230, 1)

    def _building(self, rng: Generator, row: int) -> None:
        height, width = self.picture.shape
        left, pitch = int(rng.integers(width)), int(rng.integers(4, 16))
        rows = slice(max(0, row - int(log_uniform(rng, 5, height / 2))), row)
        wall = np.s_[rows, left : left + int(log_uniform(rng, 10, width / 2))]
        y, x = np.indices(self.picture[wall].shape)
        self.picture[wall] = np.where((x % pitch < pitch / 2) & (y % pitch < pitch / 2), *rng.uniform(20, 220, 2))
        self.bend[wall], self.cover_row[wall] = 0, row

    def _bush(self, rng: Generator, row: float, radius_px: float, stands_on: float | None = None) -> None:
        height, width = self.picture.shape
        radius_px = float(np.clip(radius_px, 1.5, 0.3 * width))
        column, wide = rng.uniform(0, width), radius_px * rng.uniform(0.6, 1.8)
        patch = np.s_[
            max(0, int(row - 2 * radius_px)) : int(row) + 1,
            max(0, int(column - wide)) : int(column + wide) + 1,
        ]
        y, x = np.ogrid[:height, :width]
        spread = ((x[:, patch[1]] - column) / wide) ** 2 + ((y[patch[0]] - row + radius_px) / radius_px) ** 2
        leaves = _texture(rng, spread.shape)
        inside = spread + rng.uniform(0.2, 0.6) * _texture(rng, spread.shape) < 0.75
        self.picture[patch][inside] = (rng.uniform(25, 130) * np.exp(rng.uniform(0.15, 0.6) * leaves))[inside]
        self.cover_row[patch][inside] = stands_on or row
        self.bend[patch][spread < 1.3] = min(radius_px * rng.uniform(0.02, 0.2), 5)

    def _pole(self, rng: Generator, row: int) -> None:
        scale, column = float(self.scale[row, 0]), int(rng.integers(self.picture.shape[1]))
        pole = np.s_[max(0, row - int(scale * rng.uniform(1, 6))) : row, column : column + 1 + int(0.2 * scale)]
        self.picture[pole], self.cover_row[pole], self.bend[pole] = rng.uniform(10, 240), row, 0


def _texture(rng: Generator, shape: tuple[int, ...], squash: float = 1.0) -> Array:
    """Detail at every size, of about unit spread."""
    sizes_px = np.array([1.5, 3, 7, 18, 50])
    weights = sizes_px ** rng.uniform(-0.5, 0.4)
    weights /= np.linalg.norm(weights)
    return np.sum([w * blotches(rng, shape, size, squash) for w, size in zip(weights, sizes_px, strict=True)], axis=0)
