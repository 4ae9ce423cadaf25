"""Grey pictures, as the flow service, the console and the file reader all need them."""

from typing import Any, cast

import av
import cv2
import numpy as np
from numpy.typing import NDArray

Gray = NDArray[np.uint8]

_LUMA_FIRST = {"gray", "yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"}


def luma(frame: av.VideoFrame) -> Gray:
    plane = (frame if frame.format.name in _LUMA_FIRST else frame.reformat(format="gray")).planes[0]
    return np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, plane.line_size)[: frame.height, : frame.width]


def shrink(gray: Gray, size_wh: tuple[int, int]) -> Gray:
    return np.asarray(cv2.resize(gray, size_wh, interpolation=cv2.INTER_AREA))


def to_jpeg(picture: NDArray[Any], quality: int = 75) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def from_jpeg(jpeg: bytes) -> Gray:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE))
