"""Motion between two pictures, with camera shake and changes of light taken out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from groundwatch.pictures import Gray

Map = NDArray[Any]

#: On a log scale a change of light is an offset. The added 32 keeps noise in darkness small.
_LOG = (np.log(np.arange(256) + 32.0) * 128).astype(np.float32)
_FLOW_WINDOW_PX = 5
#: Pulls flow towards zero where there is no texture to measure it by.
_REGULARISER = 4.0
_SHAKE_PX = 0.03
_LIGHT_CELL_PX = 8


@dataclass
class Shot:
    """A picture at working size, with what is derived from it once."""

    time_ns: int
    gray: Gray

    @cached_property
    def level(self) -> Map:
        return cv2.LUT(self.gray, _LOG)

    @cached_property
    def gradient(self) -> tuple[Map, Map]:
        return _gradient(self.level)

    @cached_property
    def energy(self) -> tuple[float, float]:
        gx, gy = self.gradient
        return float(np.vdot(gx, gx)) + 1, float(np.vdot(gy, gy)) + 1

    @cached_property
    def landmarks(self) -> Map:
        """The most textured point in each cell of a grid, so that no one object can outvote the scene."""
        gx, gy = self.gradient
        corner = cv2.min(smooth(np.abs(gx), 5), smooth(np.abs(gy), 5))
        rows, cols = 5, 7
        height, width = (corner.shape[0] - 8) // rows, (corner.shape[1] - 8) // cols
        cells = corner[4 : 4 + rows * height, 4 : 4 + cols * width].reshape(rows, height, cols, width)
        y, x = np.divmod(cells.transpose(0, 2, 1, 3).reshape(rows, cols, -1).argmax(axis=2), width)
        points = np.stack([x + np.arange(cols) * width, y + np.arange(rows)[:, None] * height], axis=2)
        return (points.reshape(-1, 1, 2) + 4).astype(np.float32)


def smooth(picture: Map, size: int) -> Map:
    return cv2.blur(picture, (size, size))


def _gradient(level: Map) -> tuple[Map, Map]:
    return cv2.Sobel(level, -1, 1, 0, scale=1 / 8), cv2.Sobel(level, -1, 0, 1, scale=1 / 8)


def difference(shot: Shot, other: Shot) -> Map:
    """`shot - other` on the log scale, in `shot`'s coordinates, without shake and light."""
    change = cv2.subtract(shot.level, other.level)
    if (shake := _shake(shot, other, change)) is not None:
        height, width = change.shape
        steady = shot.level + np.float32(-cv2.mean(change)[0])  # What left the frame counts as unchanged.
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(other.level, shake, (width, height), steady, flags, cv2.BORDER_TRANSPARENT)
        change = cv2.subtract(shot.level, steady)
    return cv2.subtract(change, _light(change))


def _shake(shot: Shot, other: Shot, change: Map) -> Map | None:
    """The turn and shift from `shot` to `other`. Tracking is skipped where the whole scene holds still."""
    gx, gy = shot.gradient
    shift = np.hypot(np.vdot(gx, change) / shot.energy[0], np.vdot(gy, change) / shot.energy[1])
    if shift < _SHAKE_PX or min(change.shape) < 32:
        return None
    gain = (cv2.mean(shot.gray)[0] + 1) / (cv2.mean(other.gray)[0] + 1)
    matched = cv2.convertScaleAbs(other.gray, alpha=gain)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02)
    found, ok, _ = cv2.calcOpticalFlowPyrLK(
        shot.gray, matched, shot.landmarks, shot.landmarks.copy(), winSize=(11, 11), criteria=stop
    )
    tracked = ok.ravel() == 1
    if tracked.sum() < 8:
        return None
    before, after = shot.landmarks[tracked], found[tracked]
    if np.mean(np.linalg.norm(after - before, axis=2) < _SHAKE_PX) > 0.35:
        return None  # Something large moves in front of a scene that holds still.
    return cv2.estimateAffinePartial2D(before, after, method=cv2.LMEDS, maxIters=50)[0]


def _light(change: Map) -> Map:
    """The smooth part of a change. A median keeps a walker from leaving a halo in it."""
    height, width = change.shape
    coarse = cv2.medianBlur(np.ascontiguousarray(change[::_LIGHT_CELL_PX, ::_LIGHT_CELL_PX]), 5)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)


def flow_terms(shot: Shot, change: Map) -> list[Map]:
    """The five local sums of dense Lucas-Kanade. They are smooth, so they can be sampled before solving."""
    gx, gy = shot.gradient
    pairs = ((gx, gx), (gx, gy), (gy, gy), (gx, change), (gy, change))
    return [smooth(cv2.multiply(a, b), _FLOW_WINDOW_PX) for a, b in pairs]


def solve_flow(xx: Map, xy: Map, yy: Map, xt: Map, yt: Map) -> tuple[Map, Map]:
    """The displacement in pixels that the sums of `flow_terms` imply."""
    xx, yy = xx + _REGULARISER, yy + _REGULARISER
    inverse = 1 / (xx * yy - xy * xy)
    return (xy * yt - yy * xt) * inverse, (xy * xt - xx * yt) * inverse


def strength(change: Map) -> Map:
    return smooth(np.abs(change), 3)
