"""The seismic service's gRPC face."""

import asyncio
from collections.abc import AsyncIterator

import grpc

from groundwatch import wire
from groundwatch.errors import BadInput, OverLimit
from groundwatch.seismic.envelope import Envelope
from groundwatch.seismic.windows import SeismicWindows, check_rate
from groundwatch.serving.ingest import FrontEnd, Ingest, Span
from groundwatch.serving.process import Process
from groundwatch.signals import Report
from groundwatch.site import Site
from groundwatch.store.sources import Glimpse
from groundwatch.v1 import sensors_pb2_grpc
from groundwatch.v1.sensors_pb2 import Ack, SampleChunk

MAX_CHUNK_S = 60
#: Larger chunks go to a thread, so that they hold up no other stream.
_QUICK_SAMPLES = 50_000


class GeophoneStream(FrontEnd[SampleChunk]):
    def __init__(self, site: Site, name: str) -> None:
        self._windows = SeismicWindows(site.zones_of(name), site.preset)
        self._envelope = Envelope()

    def span(self, chunk: SampleChunk) -> Span:
        check_rate(chunk.rate_hz)
        if not chunk.samples:
            raise BadInput("the chunk has no samples")
        if (seconds := len(chunk.samples) / chunk.rate_hz) > MAX_CHUNK_S:
            raise OverLimit(f"the chunk holds {seconds:.0f} s, and the limit is {MAX_CHUNK_S} s")
        return Span(chunk.start_ns, chunk.start_ns + round(seconds * 1e9), chunk.start_ns)

    async def push(self, chunk: SampleChunk, offset_ns: int) -> list[Report]:
        if len(chunk.samples) > _QUICK_SAMPLES:
            return await asyncio.to_thread(self._push, chunk, offset_ns)
        return self._push(chunk, offset_ns)

    async def glimpse(self) -> Glimpse:
        return self._envelope.take()

    def _push(self, chunk: SampleChunk, offset_ns: int) -> list[Report]:
        samples = wire.to_samples(chunk, offset_ns)
        reports = self._windows.push(samples)
        self._envelope.add(samples)
        return reports


class SeismicService(sensors_pb2_grpc.SeismicServiceServicer):
    def __init__(self, process: Process) -> None:
        site = process.site
        self._ingest = Ingest[SampleChunk](process, "geophone", site.geophones, lambda name: GeophoneStream(site, name))

    async def StreamSamples(
        self, chunks: AsyncIterator[SampleChunk], context: grpc.aio.ServicerContext
    ) -> AsyncIterator[Ack]:
        async for ack in self._ingest.handle(chunks, context):
            yield ack


async def install(process: Process) -> None:
    service = SeismicService(process)
    process.add_service("SeismicService", sensors_pb2_grpc.add_SeismicServiceServicer_to_server, service)
