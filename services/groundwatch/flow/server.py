"""The flow service's gRPC face."""

from collections.abc import AsyncIterator

import grpc

from groundwatch import wire
from groundwatch.errors import BadInput, OverLimit
from groundwatch.flow.thumbnail import thumbnail
from groundwatch.flow.windows import FlowWindows
from groundwatch.flow.workers import Remote, Workers
from groundwatch.serving.ingest import FrontEnd, Ingest, Span
from groundwatch.serving.process import Process
from groundwatch.signals import Report
from groundwatch.store.sources import Glimpse
from groundwatch.v1 import sensors_pb2_grpc
from groundwatch.v1.sensors_pb2 import Ack, VideoChunk

MAX_CHUNK_FRAMES = 256
#: Cameras take turns of this many frames, so that one with a backlog holds up no other.
_TURN_FRAMES = 16


class CameraStream(FrontEnd[VideoChunk]):
    def __init__(self, windows: Remote) -> None:
        self._windows = windows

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
        reports = []
        for first in range(0, len(frames), _TURN_FRAMES):
            reports += await self._windows.call(FlowWindows.push, frames[first : first + _TURN_FRAMES])
        return reports

    async def glimpse(self) -> Glimpse:
        return await self._windows.call(thumbnail)

    async def finish(self) -> list[Report]:
        return await self._windows.call(FlowWindows.finish)

    def close(self) -> None:
        self._windows.close()


class FlowService(sensors_pb2_grpc.FlowServiceServicer):
    def __init__(self, process: Process, workers: Workers) -> None:
        cameras = process.site.cameras
        self._ingest = Ingest[VideoChunk](process, "camera", cameras, lambda name: CameraStream(workers.open(name)))

    async def StreamVideo(
        self, chunks: AsyncIterator[VideoChunk], context: grpc.aio.ServicerContext
    ) -> AsyncIterator[Ack]:
        async for ack in self._ingest.handle(chunks, context):
            yield ack


async def install(process: Process) -> None:
    workers = Workers(process.site)
    process.cleanup.callback(workers.close)
    await workers.check()
    process.add_job(workers.check, every_s=2)
    service = FlowService(process, workers)
    process.add_service("FlowService", sensors_pb2_grpc.add_FlowServiceServicer_to_server, service)
