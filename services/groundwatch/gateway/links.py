"""Opens an uplink for each source."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from groundwatch.channels import Target
from groundwatch.gateway.uplink import Uplink
from groundwatch.site import Site
from groundwatch.v1.sensors_pb2_grpc import FlowServiceStub, SeismicServiceStub


@asynccontextmanager
async def uplinks(
    site: Site, sources: Iterable[str], seismic_target: Target, flow_target: Target, patient: bool = False
) -> AsyncIterator[dict[str, Uplink]]:
    """Leaving the block waits until the uplinks have ended and delivered everything."""
    async with seismic_target.open_async() as seismic, flow_target.open_async() as flow:
        samples, video = SeismicServiceStub(seismic).StreamSamples, FlowServiceStub(flow).StreamVideo
        links = {name: Uplink(name, samples if name in site.geophones else video, patient) for name in sources}
        async with asyncio.TaskGroup() as group:
            for link in links.values():
                group.create_task(link.run())
            yield links
