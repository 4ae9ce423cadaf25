"""Reads an RTSP camera's packets without decoding them."""

import asyncio
import struct
import threading
import time
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from typing import NamedTuple

import av

from groundwatch import urls
from groundwatch.errors import Unavailable
from groundwatch.gateway.chunking import frame_batches
from groundwatch.grid import SECOND_NS, WINDOW_NS
from groundwatch.recording.video_files import can_pass_on, encoded_frames, frame_size
from groundwatch.signals import Frame

_STALL_S = 5.0
_STALLED = f"it sent nothing for {_STALL_S:g} s"
_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "fflags": "nobuffer",  # What is read while the stream is being identified is stale by then.
    "fpsprobesize": "0",
}
#: RTCP time is used when it is this close to when frames arrive.
_AGREED_NS = SECOND_NS
_ANCHOR_S = 10


class Footage(NamedTuple):
    frames: list[Frame]
    size_wh: tuple[int, int]
    #: How far the camera's own clock is ahead of ours, if it tells it.
    clock_ahead_s: float | None


class FrameClock:
    """Turns stamps into UTC: by the camera's RTCP reports if its clock is right, else by when frames arrive."""

    def __init__(self, offset_ns: int) -> None:
        self._offset_ns = offset_ns
        #: For each of the last seconds, the least that a frame's arrival was after its stamp.
        self._least: deque[tuple[int, int]] = deque(maxlen=_ANCHOR_S)
        self.ahead_s: float | None = None

    def place(self, stamp_ns: int, reported_ns: int | None, now_ns: int) -> int:
        second, lag_ns = now_ns // SECOND_NS, now_ns - stamp_ns
        if self._least and self._least[-1][0] == second:
            lag_ns = min(lag_ns, self._least.pop()[1])
        self._least.append((second, lag_ns))
        arrived_ns = stamp_ns + min(lag for _, lag in self._least)
        if reported_ns is None:
            return arrived_ns + self._offset_ns
        self.ahead_s = (reported_ns - arrived_ns) / SECOND_NS
        agreed = min(abs(reported_ns - arrived_ns), abs(reported_ns + self._offset_ns - arrived_ns)) < _AGREED_NS
        return (reported_ns if agreed else arrived_ns) + self._offset_ns

    def of_packet(self, packet: av.Packet, stamp_ns: int) -> int:
        reported_us = (
            struct.unpack_from("q", bytes(packet.get_sidedata("prft")))[0] if packet.has_sidedata("prft") else None
        )
        return self.place(stamp_ns, reported_us and reported_us * 1000, time.time_ns())


async def read_camera(url: str, offset_ns: int) -> AsyncGenerator[Footage]:
    """One connection's worth. FFmpeg blocks, so it runs in a thread.

    That thread is no daemon: while it waits, FFmpeg calls into Python, which crashes a process that is exiting.
    A stalled camera therefore delays an exit by up to 10 s.
    """
    loop, queue, stop = asyncio.get_running_loop(), asyncio.Queue[Footage | Exception](), threading.Event()

    def pump() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            try:
                for footage in _footage(url, offset_ns):
                    if stop.is_set():
                        return
                    loop.call_soon_threadsafe(queue.put_nowait, footage)
            except Exception as error:
                loop.call_soon_threadsafe(queue.put_nowait, error)

    threading.Thread(target=pump).start()
    try:
        while not isinstance(item := await queue.get(), Exception):
            yield item
        raise item
    finally:
        stop.set()


def _footage(url: str, offset_ns: int) -> Iterator[Footage]:
    clock = FrameClock(offset_ns)
    try:
        with av.open(urls.expand(url), format="rtsp", options=_OPTIONS, timeout=(2 * _STALL_S, _STALL_S)) as container:
            if not container.streams.video or not can_pass_on(stream := container.streams.video[0]):
                raise Unavailable("it sends no H.264, H.265 or MJPEG; choose one of them in the camera's settings")
            for frames in frame_batches(until_stalled(encoded_frames(container, clock.of_packet)), WINDOW_NS):
                yield Footage(frames, frame_size(stream), clock.ahead_s)
    except av.FFmpegError as error:  # Its own text holds the URL, password and all.
        raise Unavailable(_explain(error)) from None
    raise Unavailable("the camera ended the stream")


def until_stalled(frames: Iterator[Frame]) -> Iterator[Frame]:
    """When a read times out, FFmpeg first hands over the frame that it was holding, which would be a sign of life."""
    asked = time.monotonic()
    for frame in frames:
        if time.monotonic() - asked >= _STALL_S:
            raise Unavailable(_STALLED)
        yield frame
        asked = time.monotonic()


def _explain(error: av.FFmpegError) -> str:
    if isinstance(error, av.ExitError):
        return _STALLED
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return "it refused the user name or password"
    if isinstance(error, av.HTTPNotFoundError):
        return "it has no stream at that path"
    return str(error.strerror)
