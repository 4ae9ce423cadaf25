"""Reads whatever video FFmpeg does. H.264, H.265 and JPEG pass on undecoded; the rest becomes raw frames."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.bitstream import BitStreamFilterContext
from av.container import InputContainer

from groundwatch.errors import BadInput
from groundwatch.grid import SECOND_NS, SLOT_NS
from groundwatch.pictures import luma
from groundwatch.recording.source_file import SourceFile
from groundwatch.recording.table import instant_ns
from groundwatch.signals import CODECS, Encoding, Frame

_ENCODINGS: dict[str, Encoding] = {codec: encoding for encoding, codec in CODECS.items()}
#: These containers do not keep display times, so only a decoder can put the frames in order.
_UNTIMED = {"avi", "h264", "hevc"}


def open_container(path: Path) -> InputContainer:
    path.stat()
    try:
        # A playlist must not make us reach into the network.
        container = av.open(path, options={"protocol_whitelist": "file"})
    except av.FFmpegError as error:
        raise BadInput(f"{path}: not a video that can be read: {error.strerror}") from error
    if not container.streams.video or not all(frame_size(container.streams.video[0])):
        container.close()
        raise BadInput(f"{path}: the file holds no video that FFmpeg can decode")
    return container


def open_video(path: Path) -> SourceFile[Frame]:
    with open_container(path) as container:
        stream = container.streams.video[0]
        clock_ns = instant_ns(container.metadata.get("creation_time", ""))
        duration_s, size_wh = (container.duration or 0) / av.time_base, frame_size(stream)

    def read(start_ns: int) -> Iterator[Frame]:
        with open_container(path) as container:
            stream = container.streams.video[0]
            timed = container.format.name not in _UNTIMED
            try:
                if timed and can_pass_on(stream):
                    first = (stream.start_time or 0) * (stream.time_base or 1)
                    zero_ns = start_ns - round(first * SECOND_NS)
                    yield from encoded_frames(container, lambda _, stamp_ns: zero_ns + stamp_ns)
                else:
                    yield from _raw_frames(container, start_ns, timed)
            except av.FFmpegError as error:
                raise BadInput(f"{path}: the video is damaged: {error.strerror}") from error

    return SourceFile(path, clock_ns if clock_ns and clock_ns > 0 else None, duration_s, read, size_wh)


def frame_size(stream: av.VideoStream) -> tuple[int, int]:
    """Zeros where FFmpeg has no decoder."""
    return (stream.codec_context.width, stream.codec_context.height) if stream.codec_context else (0, 0)


def can_pass_on(stream: av.VideoStream) -> bool:
    return bool(stream.codec_context) and stream.codec_context.codec.canonical_name in _ENCODINGS


def encoded_frames(container: InputContainer, to_utc: Callable[[av.Packet, int], int]) -> Iterator[Frame]:
    """The first video stream's packets, each keyframe with its parameter sets.

    `to_utc` takes a packet and its stamp in nanoseconds to the frame's time.
    """
    stream = container.streams.video[0]
    codec = stream.codec_context.codec.canonical_name
    filters = "null" if codec == "mjpeg" else f"{codec}_mp4toannexb" + ",dump_extra" * _has_bare_headers(stream)
    to_annex_b = BitStreamFilterContext(filters, stream)
    tick = stream.time_base or Fraction(1, 90_000)
    for packet in container.demux(stream):
        for out in to_annex_b.filter(packet) if packet.size else ():
            if out.pts is not None:
                time_ns = to_utc(out, out.pts * tick.numerator * SECOND_NS // tick.denominator)
                yield Frame(time_ns, _ENCODINGS[codec], bytes(out), out.is_keyframe)


def _has_bare_headers(stream: av.VideoStream) -> bool:
    """RTSP gives the parameter sets once, apart from the packets."""
    return (stream.codec_context.extradata or b"").startswith((b"\0\0\1", b"\0\0\0\1"))


def _raw_frames(container: InputContainer, start_ns: int, timed: bool) -> Iterator[Frame]:
    stream = container.streams.video[0]
    # With reordering, an untimed container's stamps belong to other frames, so frames are counted instead.
    counted = not timed and (container.format.name != "avi" or stream.codec_context.has_b_frames)
    rate = stream.guessed_rate or 25
    first_s, slot = None, None
    for index, picture in enumerate(container.decode(stream)):
        stamped = not counted and picture.pts is not None and bool(picture.time_base)
        at_s = picture.pts * picture.time_base if stamped else Fraction(index) / rate  # type: ignore[operator]
        first_s = at_s if first_s is None else first_s
        time_ns = start_ns + int((at_s - first_s) * SECOND_NS)
        if time_ns // SLOT_NS != slot:
            slot = time_ns // SLOT_NS
            yield Frame(time_ns, "gray", luma(picture).tobytes(), True, picture.width, picture.height)
