"""Cuts sensor data into messages that end on the grid, so that no window waits for a message to fill."""

import math
from collections.abc import Iterable, Iterator

from groundwatch import wire
from groundwatch.grid import SECOND_NS, SLOT_NS
from groundwatch.signals import Frame, Samples
from groundwatch.v1.sensors_pb2 import SampleChunk, VideoChunk

_MAX_FRAMES = 128
_MAX_BYTES = 4 << 20


def sample_chunks(pieces: Iterable[Samples], chunk_ns: int) -> Iterator[tuple[int, SampleChunk]]:
    """Each message with the time at which it is complete."""
    for piece in pieces:
        first = 0
        while first < len(piece.values):
            boundary_ns = (piece.time_ns(first) // chunk_ns + 1) * chunk_ns
            stop = max(first + 1, math.ceil((boundary_ns - piece.start_ns) * piece.rate_hz / SECOND_NS))
            part, first = piece.cut(first, stop), stop
            yield part.end_ns, wire.sample_chunk(part)


def video_chunks(frames: Iterable[Frame], chunk_ns: int) -> Iterator[tuple[int, VideoChunk]]:
    for batch in frame_batches(frames, chunk_ns):
        yield max(frame.time_ns for frame in batch), wire.video_chunk(batch)


def frame_batches(frames: Iterable[Frame], chunk_ns: int) -> Iterator[list[Frame]]:
    """A window is complete with the first frame of its last slot, so that is where messages end."""
    held: list[Frame] = []
    latest_ns, size, sent = 0, 0, None
    for frame in frames:
        held.append(frame)
        latest_ns, size = max(frame.time_ns, latest_ns if len(held) > 1 else 0), size + len(frame.data)
        number = (latest_ns + SLOT_NS) // chunk_ns
        if number != sent or len(held) >= _MAX_FRAMES or size >= _MAX_BYTES:
            yield held
            held, size, sent = [], 0, number
    if held:
        yield held
