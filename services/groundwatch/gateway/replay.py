"""Replays a recording to the services, with the same result at any speed."""

import asyncio
import heapq
import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping

from groundwatch.gateway.chunking import sample_chunks, video_chunks
from groundwatch.gateway.uplink import Chunk, Uplink
from groundwatch.grid import SECOND_NS, WINDOW_NS
from groundwatch.recording.recording import Recording

#: No source is sent further than this ahead of what every other has had acknowledged.
_LEAD_NS = 2 * SECOND_NS


def shift_to_now(recording: Recording, speed: float) -> int:
    """The shift in windows that makes a replay at `speed` end at the present, and never run ahead of it."""
    gained_s = recording.duration_s * max(0.0, 1 - 1 / speed)
    return (time.time_ns() - round(gained_s * SECOND_NS) - recording.start_ns) // WINDOW_NS


async def replay(
    recording: Recording,
    links: Mapping[str, Uplink],
    *,
    shift_windows: int,
    speed: float = 1.0,
    chunk_s: float = 0.5,
    on_progress: Callable[[float], object] = lambda seconds: None,
) -> None:
    start_ns = recording.start_ns + shift_windows * WINDOW_NS

    def messages(name: str) -> Iterator[tuple[int, str, Chunk | None]]:
        cut = sample_chunks if name in recording.site.geophones else video_chunks
        ready_ns = start_ns
        for ready_ns, chunk in cut(recording.read(name, shift_windows), round(chunk_s * SECOND_NS)):
            yield ready_ns, name, chunk
        yield ready_ns, name, None

    # At real speed, the data is sent when its shifted time comes, as a live sensor would send it.
    behind_s = (time.time_ns() - start_ns) / SECOND_NS
    began = time.monotonic() - (behind_s if speed == 1 and 0 <= behind_s < 1 else 0)
    unsettled: deque[tuple[int, Uplink, int]] = deque()
    for ready_ns, name, chunk in heapq.merge(*map(messages, links), key=lambda each: each[0]):
        seconds = (ready_ns - start_ns) / SECOND_NS
        if math.isfinite(speed) and (wait_s := began + seconds / speed - time.monotonic()) > 0:
            await asyncio.sleep(wait_s)
        while unsettled and unsettled[0][0] < ready_ns - _LEAD_NS:
            _, link, sequence = unsettled.popleft()
            await link.until_settled(sequence)
        if chunk is None:
            links[name].end()
            continue
        links[name].send(chunk)
        unsettled.append((ready_ns, links[name], links[name].sent))
        on_progress(seconds)
