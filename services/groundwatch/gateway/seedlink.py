"""Reads one channel from a SeedLink server, by version 3 of the protocol, which version 4 servers also speak."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import closing
from urllib.parse import urlsplit

from pymseed import MiniSEEDError, MS3Record, sourceid2nslc

from groundwatch.errors import Unavailable
from groundwatch.gateway.uplink import DROPPED
from groundwatch.grid import SECOND_NS
from groundwatch.signals import Samples

_HEADER_BYTES, _RECORD_BYTES = 8, 512
_REPLY_S = 5.0
#: A record is sent when it is full, which takes up to this many samples.
_MOST_SAMPLES = 721


class SeedLink:
    """Remembers its place, so that a new connection goes on from the server's buffer."""

    def __init__(self, url: str) -> None:
        self._url = urlsplit(url)
        self._codes = tuple(self._url.path[1:].upper().split("."))
        self._next: int | None = None
        self._patience_s = _REPLY_S + _MOST_SAMPLES / 50

    async def read(self) -> AsyncGenerator[Samples]:
        # A server that has restarted may number afresh, and be silent until it reaches our number.
        resume, self._next = self._next, None
        try:
            async with asyncio.timeout(_REPLY_S):
                reader, writer = await asyncio.open_connection(self._url.hostname, self._url.port or 18000)
            with closing(writer):
                async with asyncio.timeout(_REPLY_S):
                    await self._shake_hands(reader, writer, resume)
                resume = None
                while True:
                    async with asyncio.timeout(self._patience_s):
                        packet = await reader.readexactly(_HEADER_BYTES + _RECORD_BYTES)
                    if samples := self._unpack(packet):
                        self._patience_s = _REPLY_S + (samples.end_ns - samples.start_ns) * 3 / SECOND_NS
                        yield samples
        except TimeoutError:
            raise Unavailable(f"it sent nothing of {'.'.join(self._codes)} in time") from None
        except (OSError, EOFError, ValueError) as error:
            raise Unavailable(str(error) if isinstance(error, OSError) else "it stopped speaking SeedLink") from error
        finally:
            self._next = resume if self._next is None else self._next

    async def _shake_hands(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, resume: int | None
    ) -> None:
        network, station, location, channel = self._codes
        writer.write(b"HELLO\r\n")
        if not (await reader.readline()).startswith(b"SeedLink"):
            raise Unavailable("it is not a SeedLink server")
        await reader.readline()
        data = "DATA" if resume is None else f"DATA {resume:06X}"
        for command in (f"STATION {station} {network}", f"SELECT {location}{channel}.D", data):
            writer.write(f"{command}\r\n".encode())
            if not (await reader.readline()).startswith(b"OK"):
                raise Unavailable(f"it refused `{command}`; check the codes in the URL")
        writer.write(b"END\r\n")

    def _unpack(self, packet: bytes) -> Samples | None:
        if not packet.startswith(b"SL"):
            raise ValueError
        self._next = (int(packet[2:_HEADER_BYTES], 16) + 1) % (1 << 24)
        try:
            record = MS3Record.parse(packet[_HEADER_BYTES:], unpack_data=True)
        except MiniSEEDError:
            DROPPED.labels("unreadable").inc()
            return None
        if sourceid2nslc(record.sourceid) != self._codes or not record.samprate or not record.numsamples:
            return None
        return Samples(record.starttime, record.samprate, record.np_datasamples.astype(float))
