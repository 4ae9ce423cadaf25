"""Converts between protobuf messages and the plain types that the stages work on."""

from collections.abc import Sequence

import numpy as np

from groundwatch.errors import BadInput
from groundwatch.model.layout import Mode
from groundwatch.signals import Encoding, Frame, Samples
from groundwatch.v1 import events_pb2, sensors_pb2

#: Enough for one raw frame of the largest size.
MAX_MESSAGE_BYTES = 16 << 20
BAD_SEQUENCE = "groundwatch-bad-sequence"

_ENCODINGS: dict[Encoding, sensors_pb2.VideoFrame.Encoding.ValueType] = {
    "h264": sensors_pb2.VideoFrame.H264,
    "h265": sensors_pb2.VideoFrame.H265,
    "jpeg": sensors_pb2.VideoFrame.JPEG,
    "gray": sensors_pb2.VideoFrame.GRAY,
}
_ENCODING_NAMES = {number: name for name, number in _ENCODINGS.items()}


def sample_chunk(samples: Samples) -> sensors_pb2.SampleChunk:
    return sensors_pb2.SampleChunk(start_ns=samples.start_ns, rate_hz=samples.rate_hz, samples=samples.values.tolist())


def to_samples(chunk: sensors_pb2.SampleChunk, offset_ns: int) -> Samples:
    return Samples(chunk.start_ns + offset_ns, chunk.rate_hz, np.array(chunk.samples, np.float64))


def video_chunk(frames: Sequence[Frame]) -> sensors_pb2.VideoChunk:
    chunk = sensors_pb2.VideoChunk()
    for each in frames:
        chunk.frames.add(
            time_ns=each.time_ns,
            encoding=_ENCODINGS[each.encoding],
            data=each.data,
            keyframe=each.keyframe,
            width=each.width,
            height=each.height,
        )
    return chunk


def to_frame(frame: sensors_pb2.VideoFrame, offset_ns: int) -> Frame:
    if (encoding := _ENCODING_NAMES.get(frame.encoding)) is None:
        raise BadInput("a frame's encoding must be H264, H265, JPEG or GRAY")
    return Frame(frame.time_ns + offset_ns, encoding, frame.data, is_keyframe(frame), frame.width, frame.height)


def is_keyframe(frame: sensors_pb2.VideoFrame) -> bool:
    return frame.keyframe or frame.encoding in (frame.JPEG, frame.GRAY)


def mode_number(mode: Mode) -> events_pb2.Mode.ValueType:
    return events_pb2.Mode.Value(mode.name)


def to_mode(number: events_pb2.Mode.ValueType) -> Mode:
    return Mode[events_pb2.Mode.Name(number)]
