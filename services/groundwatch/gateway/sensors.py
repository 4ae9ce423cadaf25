"""Opens whichever kind of live sensor a source's `url` names."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from groundwatch import urls
from groundwatch.gateway.datacast import Ports, read_shake
from groundwatch.gateway.rtsp import Footage, read_camera
from groundwatch.gateway.seedlink import SeedLink
from groundwatch.grid import SECOND_NS
from groundwatch.signals import Samples
from groundwatch.site import Camera, Geophone


class Sensor:
    def __init__(self, source: Camera | Geophone, ports: Ports) -> None:
        assert source.url
        self._source, self._url, self._ports = source, source.url, ports
        self.place = urls.place(source.url)
        expanded = urls.expand(source.url)  # A missing variable is an error at the start.
        self._seedlink = SeedLink(expanded) if expanded.startswith("seedlink") else None

    async def read(self) -> AsyncGenerator[Samples | Footage]:
        """One connection's worth. It ends with `Unavailable`, whose text is safe to show."""
        source, offset_ns = self._source, round(self._source.clock_offset_s * SECOND_NS)
        pieces: AsyncGenerator[Samples | Footage]
        if isinstance(source, Camera):
            pieces = read_camera(self._url, offset_ns)
        else:
            pieces = self._seedlink.read() if self._seedlink else read_shake(self._url, source.channel, self._ports)
        async with aclosing(pieces):
            async for piece in pieces:
                yield replace(piece, start_ns=piece.start_ns + offset_ns) if isinstance(piece, Samples) else piece
