"""A camera's latest picture and the motion in it, small enough to keep for a while."""

import cv2

from groundwatch.flow.windows import FlowWindows
from groundwatch.pictures import shrink, to_jpeg
from groundwatch.store.sources import Glimpse

_WIDEST = 800


def thumbnail(windows: FlowWindows) -> Glimpse:
    time_ns, gray, moved = windows.latest()
    height, width = gray.shape
    factor = -(-width // _WIDEST)
    picture = gray if factor == 1 else shrink(gray, (width // factor, max(1, height // factor)))
    return Glimpse(time_ns, {"picture": to_jpeg(picture), "motion": to_jpeg(cv2.convertScaleAbs(moved, alpha=4), 50)})
