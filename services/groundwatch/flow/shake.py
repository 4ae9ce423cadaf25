"""Finds how the camera moved between two pictures. A wrong answer does more harm than none."""

import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from groundwatch.pictures import Gray, shrink

Array = NDArray[Any]

#: Less than this is no shake.
_STILL_PX = 0.05
#: One fit is clearly better than another if it leaves this share of the mismatch.
_BETTER = 0.98
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02)
_ROWS, _COLUMNS = 5, 7


def find_landmarks(gx: Array, gy: Array) -> Array:
    """The most textured point in each cell of a grid, so that no one object can outvote the scene."""
    corner = cv2.min(*(cv2.blur(cv2.convertScaleAbs(each, alpha=4), (5, 5)) for each in (gx, gy)))
    height, width = (corner.shape[0] - 8) // _ROWS, (corner.shape[1] - 8) // _COLUMNS
    cells = corner[4 : 4 + _ROWS * height, 4 : 4 + _COLUMNS * width].reshape(_ROWS, height, _COLUMNS, width)
    y, x = np.divmod(cells.transpose(0, 2, 1, 3).reshape(_ROWS, _COLUMNS, -1).argmax(axis=2), width)
    points = np.stack([x + np.arange(_COLUMNS) * width, y + np.arange(_ROWS)[:, None] * height], axis=2)
    return (points.reshape(-1, 1, 2) + 4).astype(np.float32)


def find_shake(picture: Gray, other: Gray, landmarks: Callable[[], Array]) -> Array | None:
    """The turn and shift from `picture` to `other`, or None where they match as well without."""
    if min(picture.shape) < 32:
        return None
    unmoved = _mismatch(picture, other)
    shift_px = _small_shift_px(picture, other, unmoved)
    if shift_px < _STILL_PX:
        return None
    shake = _track(picture, other, landmarks(), None if shift_px < 1 else _large_shift(picture, other))
    if shake is None:
        return None
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    steadied = cv2.warpAffine(other, shake, other.shape[::-1], None, flags, cv2.BORDER_REPLICATE)
    return shake if _mismatch(picture, steadied) < _BETTER * unmoved else None


def _mismatch(picture: Gray, other: Array, down: int = 0, right: int = 0) -> float:
    height, width = picture.shape
    return cv2.norm(
        picture[1:-1, 1:-1], other[1 + down : height - 1 + down, 1 + right : width - 1 + right], cv2.NORM_L1
    )


def _small_shift_px(picture: Gray, other: Gray, unmoved: float) -> float:
    """From the mismatch a pixel to each side, which forms a V around the true shift. Infinite if it lies beyond."""
    sides = [[_mismatch(picture, other, *step) for step in pair] for pair in (((0, -1), (0, 1)), ((-1, 0), (1, 0)))]
    if unmoved >= _BETTER * min(map(min, sides)):
        return math.inf
    return math.hypot(*((a - b) / (2 * (max(a, b) - unmoved)) for a, b in sides))


def _large_shift(picture: Gray, other: Gray) -> Array:
    height, width = picture.shape
    halves = (shrink(each, (width // 2, height // 2)).astype(np.float32) - 128 for each in (picture, other))
    return 2 * np.array(cv2.phaseCorrelate(*halves)[0], np.float32)


def _track(picture: Gray, other: Gray, points: Array, shift: Array | None) -> Array | None:
    """A large `shift` comes with a turn, which takes a second level of the pyramid to follow."""
    guess, levels = (points.copy(), 0) if shift is None else (points + shift, 1)
    found, ok, _ = cv2.calcOpticalFlowPyrLK(
        picture, other, points, guess, None, None, (11, 11), levels, _STOP, cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    if (tracked := ok.ravel() == 1).sum() < 8:
        return None
    return cv2.estimateAffinePartial2D(points[tracked], found[tracked], method=cv2.LMEDS, maxIters=50, refineIters=1)[0]
