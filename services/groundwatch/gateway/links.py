"""Opens an uplink for each source."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from groundwatch.channels import open_async_channel
from groundwatch.gateway.uplink import Uplink
from groundwatch.site import Site
from groundwatch.v1.sensors_pb2_grpc import FlowServiceStub, SeismicServiceStub


@asynccontextmanager
async def uplinks(
    site: Site, sources: Iterable[str], seismic_address: str, flow_address: str
) -> AsyncIterator[dict[str, Uplink]]:
    """Leaving the block waits until the uplinks have ended and delivered everything."""
    async with open_async_channel(seismic_address) as seismic, open_async_channel(flow_address) as flow:
        samples, video = SeismicServiceStub(seismic).StreamSamples, FlowServiceStub(flow).StreamVideo
        links = {name: Uplink(name, samples if name in site.geophones else video) for name in sources}
        async with asyncio.TaskGroup() as group:
            for link in links.values():
                group.create_task(link.run())
            yield links
