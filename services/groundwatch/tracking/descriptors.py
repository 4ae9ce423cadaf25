"""Colour descriptors of overlapping windows, in the manner of MPEG-7."""

import cv2
import numpy as np
import scipy.linalg

from groundwatch.perturbation.mlp import Array

#: A window is 2x2 cells, so each overlaps its neighbours by half.
CELL_PX = 4
_HUES, _COLOURS = 6, 32
_HAAR = scipy.linalg.hadamard(_COLOURS).astype(np.float32)
_SCALABLE = 16
#: Where each descriptor begins in a row, with the dominant colour apart from its shares.
_STARTS = (0, _SCALABLE, _SCALABLE + 3, _SCALABLE + 5)
#: With what `Usual` adds.
WIDTH = _SCALABLE + 5 + _COLOURS + 2 * len(_STARTS)
_MEMORY_S = 8.0


def window_means(picture: Array) -> Array:
    """(rows, columns, ...) to one value for the window around each cell."""
    height, width = picture.shape[0] // CELL_PX, picture.shape[1] // CELL_PX
    cells = picture.reshape(height, CELL_PX, width, CELL_PX, -1).mean(axis=(1, 3), dtype=np.float32)
    return _overlap(cells)


def describe(bgr: Array) -> Array:
    """A row for each window: scalable colour, dominant colour and colour structure."""
    colours = _quantise(bgr)
    rows, columns = colours.shape[0] // CELL_PX, colours.shape[1] // CELL_PX
    y, x = np.indices(colours.shape) // CELL_PX
    bins = ((y * columns + x) * _COLOURS + colours).ravel()

    def tally(weights: Array | None) -> Array:
        return np.bincount(bins, weights, rows * columns * _COLOURS).reshape(rows, columns, -1).astype(np.float32)

    counts = tally(None)
    histogram = _overlap(counts / CELL_PX**2).reshape(-1, _COLOURS)
    # Scalable colour: the coarse half of a Haar-like transform of the companded histogram.
    scalable = np.sqrt(np.abs(histogram)) @ _HAAR[:, :_SCALABLE] / 2
    # Dominant colour: the mean of the commonest colour, its share, and how few colours there are.
    top = (np.arange(len(histogram)), histogram.argmax(axis=1))
    sums = [
        _overlap(tally(bgr[..., channel].ravel() / 128 - 1) / CELL_PX**2).reshape(-1, _COLOURS)[top]
        for channel in range(3)
    ]
    dominant = np.stack([*(each / histogram[top] for each in sums), histogram[top], (histogram**2).sum(axis=1)], axis=1)
    # Colour structure: in how many of the window's cells each colour occurs at all.
    structure = _overlap((counts > 0).astype(np.float32)).reshape(-1, _COLOURS)
    return np.hstack([scalable, dominant, structure]).astype(np.float32)


class Usual:
    """What each window usually looks like. By colour alone, a grey coat could not be told from a grey road."""

    def __init__(self, rows: Array) -> None:
        self._rows, self._spread, self._age_s = rows.copy(), np.zeros((len(rows), len(_STARTS)), np.float32), 0.0

    def compare(self, rows: Array) -> Array:
        """Adds each descriptor's distance from the usual: as it is, and against how far it usually is."""
        distance = self._distance(rows)
        return np.hstack([rows / 4, 2 * distance, np.log1p(distance / (self._spread + 0.03))])

    def learn(self, rows: Array, foreground: Array, step_s: float) -> None:
        self._age_s = min(self._age_s + step_s, max(_MEMORY_S, step_s))
        rate = (step_s / self._age_s * np.where(foreground, 0.15, 1)).astype(np.float32)[:, None]
        self._spread += rate * (self._distance(rows) - self._spread)
        self._rows += rate * (rows - self._rows)

    def _distance(self, rows: Array) -> Array:
        return np.sqrt(np.add.reduceat((rows - self._rows) ** 2, _STARTS, axis=1))


def unusualness(compared: Array) -> Array:
    return compared[:, -len(_STARTS) :].mean(axis=1)


def _overlap(cells: Array) -> Array:
    """Averages over a window of two cells' width that is centred on each cell."""
    kernel = np.array([0.25, 0.5, 0.25], np.float32)
    return cv2.sepFilter2D(cells, -1, kernel, kernel)


def _quantise(bgr: Array) -> Array:
    """Eight greys, then six hues at two saturations and two brightnesses."""
    hue, saturation, value = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV))
    vivid = 8 + (hue // (180 // _HUES)) % _HUES * 4 + (saturation > 128) * 2 + (value > 128)
    return np.where((saturation < 40) | (value < 40), value // 32, vivid)
