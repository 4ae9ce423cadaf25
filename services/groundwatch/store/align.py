"""Hands reports to Redis, which joins them by zone and window, and reads the joined windows back."""

import asyncio
import struct
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import zstandard

from groundwatch.grid import SECOND_NS, SET_BACK_NS, WINDOW_NS, WINDOW_S, window_ns
from groundwatch.signals import Features, Report, ZoneWindow, zone_window
from groundwatch.site import Site
from groundwatch.store.connection import Store
from groundwatch.store.keys import SEPARATOR, Partition
from groundwatch.store.together import Together

#: Data that comes after its window was released is still scored if it is no more than this far behind.
HORIZON_S = 600
MAX_QUEUE = 1024
_MAX_LEAD_WINDOWS = 60
_BEHIND_NS = 30 * SECOND_NS
_PARTS_PER_CALL = 64
#: Redis writes every part to disk twice, so smaller parts spare the disk.
_COMPRESSOR, _DECOMPRESSOR = zstandard.ZstdCompressor(1), zstandard.ZstdDecompressor()


class Outcome(NamedTuple):
    """Counts of zone windows."""

    repeated: int
    late: int
    dropped: int


@dataclass(frozen=True, slots=True)
class Queued:
    number: int
    window: ZoneWindow
    #: The source whose data this is, if it came after the window had been released.
    late_source: str


class Aligner:
    def __init__(self, store: Store, site: Site) -> None:
        self._store, self._site = store, site
        self._script = store.script("align")
        self._limits = [round(site.deadline_s * 1000), round(HORIZON_S / WINDOW_S), _MAX_LEAD_WINDOWS]
        self._together = {each: Together(partial(self._call, each)) for each in store.partitions}
        self._routes: dict[str, dict[Partition, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
        for name, zone in site.zones.items():
            for source in zone.sources:
                self._routes[source][store.partition_of(name)][name] = SEPARATOR.join(zone.sources)

    async def put(self, source: str, reports: Sequence[Report]) -> Outcome:
        """Safe to repeat. Waits for as long as Redis pushes back."""
        outcomes = [[0, 0, 0]]
        # A source that works off a backlog may fill only part of the queue, which leaves room for live ones.
        behind = time.time_ns() - window_ns(reports[-1].window) > _BEHIND_NS
        head = [source, MAX_QUEUE // 4 if behind else MAX_QUEUE]
        for partition, zones in self._routes[source].items():
            parts = [
                (zone, sources, report.window, _pack(report.features.get(zone)))
                for report in reports
                for zone, sources in zones.items()
            ]
            for first in range(0, len(parts), _PARTS_PER_CALL):
                flat = [value for part in parts[first : first + _PARTS_PER_CALL] for value in part]
                while not (counts := await self._together[partition]([*head, len(flat), *flat])):
                    await asyncio.sleep(0.05)
                outcomes.append(counts)
        return Outcome(*map(sum, zip(*outcomes, strict=True)))

    async def sweep(self, partition: Partition) -> None:
        """Releases the windows whose deadline has passed."""
        await self._call(partition, [])

    async def read(self, partition: Partition, after: int, count: int, wait_ms: int | None) -> list[Queued]:
        streams = await self._store.redis.xread({partition.queue: f"{after}-0"}, count, wait_ms)
        return [_queued(entry_id, fields) for _, entries in streams for entry_id, fields in entries]

    async def _call(self, partition: Partition, deliveries: list[list[object]]) -> list[list[int]]:
        latest = (time.time_ns() + SET_BACK_NS) // WINDOW_NS
        return list(await self._script(partition.aligning, [*self._limits, latest, *chain.from_iterable(deliveries)]))


def _queued(entry_id: bytes, fields: dict[bytes, bytes]) -> Queued:
    parts = (_unpack(value) for name, value in fields.items() if name.startswith(SEPARATOR.encode()))
    window = zone_window(fields[b"zone"].decode(), int(fields[b"window"]), parts)
    return Queued(int(entry_id.split(b"-")[0]), window, fields[b"late"].decode())


def _pack(features: Features | None) -> bytes:
    if features is None:
        return b""
    return struct.pack(f"<B{features.ndim}H", features.ndim, *features.shape) + _COMPRESSOR.compress(features.tobytes())


def _unpack(packed: bytes) -> Features | None:
    if not packed:
        return None
    shape = struct.unpack_from(f"<{packed[0]}H", packed, 1)
    return np.frombuffer(_DECOMPRESSOR.decompress(packed[1 + 2 * packed[0] :]), np.uint8).reshape(shape)
