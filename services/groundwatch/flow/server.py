"""The flow service's gRPC face."""

import asyncio
import os
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor

import grpc

from groundwatch import wire
from groundwatch.errors import BadInput, OverLimit
from groundwatch.flow.thumbnail import thumbnail
from groundwatch.flow.windows import FlowWindows
from groundwatch.serving.ingest import FrontEnd, Ingest, Span
from groundwatch.serving.process import Process
from groundwatch.signals import Report
from groundwatch.site import Site
from groundwatch.store.sources import Glimpse
from groundwatch.v1 import sensors_pb2_grpc
from groundwatch.v1.sensors_pb2 import Ack, VideoChunk

MAX_CHUNK_FRAMES = 256
#: Cameras take turns of this many frames, so that one with a backlog holds up no other.
_TURN_FRAMES = 16
#: FFmpeg and OpenCV release the interpreter lock, so cameras run side by side. More threads only fight over it.
_WORKERS = ThreadPoolExecutor(max(1, (os.cpu_count() or 1) // 2))


class CameraStream(FrontEnd[VideoChunk]):
    def __init__(self, site: Site, name: str) -> None:
        self._windows = FlowWindows(name, site.cameras[name], site.zones_of(name), site.preset)

    def span(self, chunk: VideoChunk) -> Span:
        if not chunk.frames:
            raise BadInput("the chunk has no frames")
        if len(chunk.frames) > MAX_CHUNK_FRAMES:
            raise OverLimit(f"the chunk holds {len(chunk.frames)} frames, and the limit is {MAX_CHUNK_FRAMES}")
        times_ns = [frame.time_ns for frame in chunk.frames]
        entry_ns = next((frame.time_ns for frame in chunk.frames if wire.is_keyframe(frame)), None)
        return Span(min(times_ns), max(times_ns), entry_ns)

    async def push(self, chunk: VideoChunk, offset_ns: int) -> list[Report]:
        frames = [wire.to_frame(each, offset_ns) for each in chunk.frames]
        loop, reports = asyncio.get_running_loop(), []
        for first in range(0, len(frames), _TURN_FRAMES):
            reports += await loop.run_in_executor(_WORKERS, self._windows.push, frames[first : first + _TURN_FRAMES])
        return reports

    def glimpse(self) -> Glimpse:
        return thumbnail(*self._windows.latest())

    def finish(self) -> list[Report]:
        return self._windows.finish()


class FlowService(sensors_pb2_grpc.FlowServiceServicer):
    def __init__(self, process: Process) -> None:
        site = process.site
        self._ingest = Ingest[VideoChunk](process, "camera", site.cameras, lambda name: CameraStream(site, name))

    async def StreamVideo(
        self, chunks: AsyncIterator[VideoChunk], context: grpc.aio.ServicerContext
    ) -> AsyncIterator[Ack]:
        async for ack in self._ingest.handle(chunks, context):
            yield ack


async def install(process: Process) -> None:
    service = FlowService(process)
    process.add_service("FlowService", sensors_pb2_grpc.add_FlowServiceServicer_to_server, service)
