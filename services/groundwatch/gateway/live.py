"""Keeps live sensors connected, and hands on what they send."""

import asyncio
import logging
import random
from collections.abc import Sequence
from contextlib import ExitStack, aclosing, closing
from pathlib import Path

from prometheus_client import Gauge

from groundwatch import wire
from groundwatch.channels import Target
from groundwatch.errors import Unavailable
from groundwatch.gateway.datacast import Ports
from groundwatch.gateway.links import uplinks
from groundwatch.gateway.recorder import Recorder
from groundwatch.gateway.sensors import Sensor
from groundwatch.gateway.uplink import Uplink
from groundwatch.signals import Samples
from groundwatch.site import Site

log = logging.getLogger(__name__)

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 10.0
_DRAIN_S = 3.0

CONNECTED = Gauge("groundwatch_gateway_connected", "Whether the gateway is receiving from a source.", ["source"])


async def feed(site: Site, sources: Sequence[str], seismic: Target, flow: Target, record: Path | None) -> None:
    """Runs until it is cancelled, and then gives the services a moment to take what is buffered."""
    with ExitStack() as stack:
        ports = stack.enter_context(closing(Ports()))
        sensors = {name: Sensor(site.sources[name], ports) for name in sources}
        recorder = stack.enter_context(closing(Recorder(site, record))) if record else None
        async with uplinks(site, sources, seismic, flow, patient=True) as links:
            try:
                async with asyncio.TaskGroup() as group:
                    for name, sensor in sensors.items():
                        group.create_task(_follow(sensor, links[name], recorder))
            finally:
                settling = [asyncio.ensure_future(link.until_settled(link.sent)) for link in links.values()]
                for task in (await asyncio.wait(settling, timeout=_DRAIN_S))[1]:
                    task.cancel()


async def _follow(sensor: Sensor, link: Uplink, recorder: Recorder | None) -> None:
    name, wait_s, complaint = link.source, _FIRST_WAIT_S, ""
    connected = CONNECTED.labels(name)
    while True:
        try:
            async with aclosing(sensor.read()) as pieces:
                async for piece in pieces:
                    link.send(
                        wire.sample_chunk(piece) if isinstance(piece, Samples) else wire.video_chunk(piece.frames)
                    )
                    if recorder:
                        recorder.add(name, piece)
                    connected.set(1)
                    wait_s, complaint = _FIRST_WAIT_S, ""
        except Unavailable as error:
            if str(error) != complaint:
                log.warning("%s at %s: %s; trying on", name, sensor.place, error)
            complaint = str(error)
        connected.set(0)
        await asyncio.sleep(wait_s * random.uniform(0.5, 1))
        wait_s = min(2 * wait_s, _LONGEST_WAIT_S)
