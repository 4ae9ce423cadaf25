"""Motion between two pictures, with camera shake and changes of light taken out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from groundwatch.flow.shake import find_landmarks, find_shake
from groundwatch.pictures import Gray

Map = NDArray[Any]

#: On a log scale a change of light is an offset. The added 32 keeps noise in darkness small.
_LOG = (np.log(np.arange(256) + 32.0) * 128).astype(np.float32)
_FLOW_WINDOW_PX = 5
#: Pulls flow towards zero where there is no texture to measure it by.
_REGULARISER = 4.0
_DETAIL_PX = 7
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
    def detail(self) -> Gray:
        """What is left without the smooth part, which moving light would change and so pass for shake."""
        return np.asarray(cv2.addWeighted(self.level, 2, smooth(self.level, _DETAIL_PX), -2, 128, dtype=cv2.CV_8U))

    @cached_property
    def landmarks(self) -> Map:
        return find_landmarks(*self.gradient)


def smooth(picture: Map, size: int) -> Map:
    return cv2.blur(picture, (size, size))


def _gradient(level: Map) -> tuple[Map, Map]:
    return cv2.Sobel(level, -1, 1, 0, scale=1 / 8), cv2.Sobel(level, -1, 0, 1, scale=1 / 8)


def difference(shot: Shot, other: Shot) -> Map:
    """`shot - other` on the log scale, in `shot`'s coordinates, without shake and light."""
    change = cv2.subtract(shot.level, other.level)
    if (shake := find_shake(shot.detail, other.detail, lambda: shot.landmarks)) is not None:
        height, width = change.shape
        steady = shot.level + np.float32(-cv2.mean(change)[0])  # What left the frame counts as unchanged.
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(other.level, shake, (width, height), steady, flags, cv2.BORDER_TRANSPARENT)
        change = cv2.subtract(shot.level, steady)
    return cv2.subtract(change, _light(change))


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
