"""Turns encoded frames into grey pictures, converting only those that are used."""

from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np

from groundwatch.errors import BadInput, OverLimit
from groundwatch.grid import SECOND_NS
from groundwatch.pictures import Gray, luma
from groundwatch.signals import CODECS, MAX_FRAME_PIXELS, Encoding, Frame

_NANOSECOND = Fraction(1, SECOND_NS)


@dataclass(frozen=True, slots=True)
class Picture:
    time_ns: int
    source: av.VideoFrame | Gray

    def gray(self) -> Gray:
        return self.source if isinstance(self.source, np.ndarray) else luma(self.source)


class Decoder:
    def __init__(self) -> None:
        self._encoding: Encoding | None = None
        self._codec: av.VideoCodecContext | None = None

    def decode(self, frame: Frame) -> list[Picture]:
        """The pictures that `frame` releases, in display order. Video starts at its first keyframe."""
        if not frame.data:
            raise BadInput("the frame has no data")
        if frame.encoding == "gray":
            return [Picture(frame.time_ns, _raw(frame))]
        if frame.encoding != self._encoding:
            if not frame.keyframe:
                return []
            codec = av.CodecContext.create(CODECS[frame.encoding], "r")
            assert isinstance(codec, av.VideoCodecContext)
            codec.thread_count = 1
            codec.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
            self._encoding, self._codec = frame.encoding, codec
        packet = av.Packet(len(frame.data))  # Allocated by FFmpeg, which reads into the padding it adds.
        packet.update(frame.data)
        packet.pts, packet.time_base = frame.time_ns, _NANOSECOND
        return self._pictures(packet)

    def flush(self) -> list[Picture]:
        """The pictures held back for reordering."""
        pictures = self._pictures(None)
        self._encoding = self._codec = None
        return pictures

    def _pictures(self, packet: av.Packet | None) -> list[Picture]:
        if self._codec is None:
            return []
        try:
            return [Picture(out.pts, out) for out in self._codec.decode(packet) if out.pts is not None]
        except av.FFmpegError as error:
            raise BadInput(
                f"the frame cannot be decoded as {self._encoding} of at most {MAX_FRAME_PIXELS} pixels: "
                f"{error.strerror}"
            ) from error


def _raw(frame: Frame) -> Gray:
    pixels = frame.width * frame.height
    if pixels > MAX_FRAME_PIXELS:
        raise OverLimit(f"{frame.width}x{frame.height} is over the limit of {MAX_FRAME_PIXELS} pixels")
    if len(frame.data) != pixels:
        raise BadInput(f"a {frame.width}x{frame.height} gray frame has {pixels} bytes, not {len(frame.data)}")
    return np.frombuffer(frame.data, np.uint8).reshape(frame.height, frame.width)
