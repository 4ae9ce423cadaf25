"""The seismic service's gRPC face."""

from collections.abc import AsyncIterator
from dataclasses import replace

import grpc

from groundwatch import wire
from groundwatch.errors import BadInput, OverLimit
from groundwatch.seismic.windows import SeismicWindows, check_rate
from groundwatch.serving.ingest import FrontEnd, Ingest, Span
from groundwatch.serving.process import Process
from groundwatch.signals import Report, Samples
from groundwatch.site import Site
from groundwatch.store.align import Aligner
from groundwatch.v1 import sensors_pb2_grpc
from groundwatch.v1.sensors_pb2 import Ack, SampleChunk

MAX_CHUNK_S = 60


class GeophoneStream(FrontEnd[SampleChunk]):
    def __init__(self, site: Site, name: str) -> None:
        self._windows = SeismicWindows(site.zones_of(name), site.preset)

    def span(self, chunk: SampleChunk) -> Span:
        check_rate(chunk.rate_hz)
        if not chunk.samples:
            raise BadInput("the chunk has no samples")
        if (seconds := len(chunk.samples) / chunk.rate_hz) > MAX_CHUNK_S:
            raise OverLimit(f"the chunk holds {seconds:.0f} s, and the limit is {MAX_CHUNK_S} s")
        return Span(chunk.start_ns, chunk.start_ns + round(seconds * 1e9), chunk.start_ns)

    async def push(self, chunk: SampleChunk, offset_ns: int) -> list[Report]:
        samples: Samples = wire.to_samples(chunk)
        return self._windows.push(replace(samples, start_ns=samples.start_ns + offset_ns))


class SeismicService(sensors_pb2_grpc.SeismicServiceServicer):
    def __init__(self, site: Site, aligner: Aligner) -> None:
        self._ingest = Ingest[SampleChunk]("geophone", site.geophones, lambda name: GeophoneStream(site, name), aligner)

    async def StreamSamples(
        self, chunks: AsyncIterator[SampleChunk], context: grpc.aio.ServicerContext
    ) -> AsyncIterator[Ack]:
        async for ack in self._ingest.handle(chunks, context):
            yield ack


async def install(process: Process) -> None:
    service = SeismicService(process.site, Aligner(process.store, process.site))
    process.add_service("SeismicService", sensors_pb2_grpc.add_SeismicServiceServicer_to_server, service)
