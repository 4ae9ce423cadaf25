"""Grey pictures, as the flow service, the tracker and the file reader all need them."""

import av
import cv2
import numpy as np
from numpy.typing import NDArray

Gray = NDArray[np.uint8]

_LUMA_FIRST = {"gray", "yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"}


def luma(frame: av.VideoFrame) -> Gray:
    plane = (frame if frame.format.name in _LUMA_FIRST else frame.reformat(format="gray")).planes[0]
    return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: frame.height, : frame.width]


def shrink(gray: Gray, size_wh: tuple[int, int]) -> Gray:
    return np.asarray(cv2.resize(gray, size_wh, interpolation=cv2.INTER_AREA))
