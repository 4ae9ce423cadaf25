"""Tells whether a camera still looks where it did."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from groundwatch.pictures import Gray, shrink

_SIZE_WH = (160, 90)
_TAPER = cv2.createHanningWindow(_SIZE_WH, cv2.CV_32F)
#: A view matches when it correlates this well within this many of its pixels, which is 2.5% of its width.
_MATCH, _SHIFT_PX = 0.15, 4.0
#: A view that matches no better than this is learned, which follows dusk and the seasons.
_FADED = 0.4
#: An exact match. Only such views are learned, so that small shifts cannot add up.
_STILL_PX = 0.7


def view_of(picture: Gray) -> bytes:
    return shrink(picture, _SIZE_WH).tobytes()


def compare(view: bytes, known: Sequence[bytes]) -> tuple[bool, bool]:
    """Whether the camera is aimed as it was, and whether this view is worth knowing as well."""
    now = _detail(view)
    found = [cv2.phaseCorrelate(_detail(each), now.copy(), _TAPER) for each in known]
    matches = [(response, math.hypot(*shift)) for shift, response in found if math.hypot(*shift) < _SHIFT_PX]
    response, shift_px = max(matches, default=(0.0, 0.0))
    return response > _MATCH, _MATCH < response < _FADED and shift_px < _STILL_PX


def _detail(view: bytes) -> np.ndarray:
    level = np.log(np.frombuffer(view, np.uint8).reshape(_SIZE_WH[::-1]) + np.float32(16))
    return level - cv2.blur(level, (9, 9))
