"""Receives Raspberry Shake's UDP datacast: packets such as `{'EHZ', 1582315130.292, 14168, 14927, ...}`."""

import asyncio
import errno
import re
import socket
from collections import Counter, deque
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from groundwatch.errors import Unavailable
from groundwatch.gateway.uplink import DROPPED
from groundwatch.settings import is_loopback
from groundwatch.signals import Samples

_PACKET = re.compile(rb"\{'(\w{3})', *(\d{1,10}(?:\.\d+)?)((?:, *-?\d{1,10}){1,2000})\}\s*")
#: The vertical geophone. The accelerometers of some models are ENZ, ENN and ENE.
_GEOPHONES = ("EHZ", "SHZ")
_STALL_S = 5.0

Inbox = asyncio.Queue[bytes]


class Port(asyncio.DatagramProtocol):
    """One UDP port, which several Shakes may send to. Whoever is not listed is ignored."""

    def __init__(self) -> None:
        self._inboxes: list[tuple[set[str], Inbox]] = []
        self.stranger = ""

    def datagram_received(self, data: bytes, address: Any) -> None:
        inboxes = [inbox for senders, inbox in self._inboxes if address[0] in senders]
        self.stranger = self.stranger if inboxes else address[0]
        for inbox in inboxes:
            try:
                inbox.put_nowait(data)
            except asyncio.QueueFull:
                DROPPED.labels("buffer_full").inc()

    @contextmanager
    def inbox(self, senders: set[str]) -> Iterator[Inbox]:
        self._inboxes.append(entry := (senders, Inbox(256)))
        try:
            yield entry[1]
        finally:
            self._inboxes.remove(entry)


class Ports:
    def __init__(self) -> None:
        self._open: dict[tuple[str, int], tuple[asyncio.DatagramTransport, Port]] = {}
        self._opening = asyncio.Lock()

    async def get(self, host: str, number: int) -> Port:
        async with self._opening:
            if (host, number) not in self._open:
                loop = asyncio.get_running_loop()
                self._open[host, number] = await loop.create_datagram_endpoint(Port, (host, number))
        return self._open[host, number][1]

    def close(self) -> None:
        for transport, _ in self._open.values():
            transport.close()


async def read_shake(url: str, channel: str | None, ports: Ports) -> AsyncGenerator[Samples]:
    """`url` names the sender, and our own port."""
    parts = urlsplit(url)
    number, channels = parts.port or 8888, (channel.upper(),) if channel else _GEOPHONES
    try:
        found = await asyncio.get_running_loop().getaddrinfo(parts.hostname, number, family=socket.AF_INET)
        senders = {str(each[4][0]) for each in found}
        port = await ports.get("127.0.0.1" if all(map(is_loopback, senders)) else "0.0.0.0", number)
    except OSError as error:
        hint = "; stop any `groundwatch up` or gateway that reads it" * (error.errno == errno.EADDRINUSE)
        raise Unavailable(f"cannot listen for it on UDP port {number}: {error.strerror}{hint}") from error
    rate, others = _Rate(), set()
    with port.inbox(senders) as inbox, suppress(TimeoutError):
        while True:
            async with asyncio.timeout(_STALL_S):
                while not (packet := _PACKET.fullmatch(await inbox.get())) or packet[1].decode() not in channels:
                    others.add(packet[1].decode() if packet else "unreadable packets")
                    DROPPED.labels("unreadable").inc(not packet)
            values = np.array(packet[3].split(b",")[1:], float)
            for samples in rate.timed(round(float(packet[2]) * 1e6) * 1000, values):
                yield samples
    if others:
        raise Unavailable(f"it sends {', '.join(sorted(others)[:8])}, but no {' or '.join(channels)}; set `channel`")
    stranger = f", but {port.stranger} sends there" if port.stranger else "; add this machine to the Shake's datacast"
    raise Unavailable(f"nothing came from it to UDP port {number}{stranger}")


class _Rate:
    """Packets do not tell their rate, so it is the commonest one that their stamps imply."""

    def __init__(self) -> None:
        self._implied: deque[int] = deque(maxlen=9)
        self._waiting: deque[tuple[int, Any]] = deque(maxlen=9)
        self._last: tuple[int, int] | None = None

    def timed(self, start_ns: int, values: Any) -> list[Samples]:
        if self._last and start_ns > self._last[0]:
            self._implied.append(round(self._last[1] * 1e9 / (start_ns - self._last[0])))
        self._last = (start_ns, len(values))
        self._waiting.append((start_ns, values))
        rate_hz, votes = next(iter(Counter(self._implied).most_common(1)), (0, 0))
        if votes < 3 or not rate_hz:
            return []
        return [
            Samples(at_ns, rate_hz, each)
            for at_ns, each in (self._waiting.popleft() for _ in range(len(self._waiting)))
        ]
