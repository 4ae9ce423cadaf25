"""Loads `groundwatch up` from this process, and measures the others from outside."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from pathlib import Path

import numpy as np
import psutil
import uvloop

from groundwatch.channels import Target
from groundwatch.gateway.links import uplinks
from groundwatch.gateway.replay import replay, shift_to_now
from groundwatch.grid import LOOKAHEAD_NS, SECOND_NS
from groundwatch.recording.recording import Recording
from groundwatch.signals import Frame
from groundwatch.site import Retention, Site, save_site
from groundwatch.v1.events_pb2 import WatchScoresRequest
from groundwatch.v1.events_pb2_grpc import EventServiceStub
from servers import Server, Service, Triton

_WARM_UP_S = 12


def enlarged(recording: Recording, copies: int, seconds: float) -> Recording:
    """Several copies of the site side by side, each playing the recording again and again."""
    period_ns = round(recording.duration_s) * SECOND_NS
    content = cache(lambda name: list(recording.files[name].read(0)))

    def read(name: str, start_ns: int) -> Iterator:
        for turn in count():
            for each in content(name):
                key = "time_ns" if isinstance(each, Frame) else "start_ns"
                if (at_ns := turn * period_ns + getattr(each, key)) >= seconds * SECOND_NS:
                    return
                moved = replace(each, **{key: start_ns + at_ns})
                yield moved if key == "time_ns" else moved.cut(0, round((seconds - at_ns / SECOND_NS) * each.rate_hz))

    def copied(items: dict, change=lambda each, n: each) -> dict:
        return {f"{name}-{n}": change(each, n) for n in range(copies) for name, each in items.items()}

    def moved(zone, n: int):
        regions = {f"{camera}-{n}": box for camera, box in zone.regions.items()}
        return zone.model_copy(update={"geophone": f"{zone.geophone}-{n}", "regions": regions})

    site = recording.site
    files = {
        name: replace(file, duration_s=seconds, read=partial(read, name)) for name, file in recording.files.items()
    }
    site = Site(
        version=1, geophones=copied(site.geophones), cameras=copied(site.cameras), zones=copied(site.zones, moved)
    )
    return Recording(site, copied(files))


@dataclass
class Measured:
    #: In cores, for all processes but the generator.
    cpu: float
    generator_cpu: float
    delays_s: np.ndarray
    #: Resident megabytes, once a second: of the services, and of Redis.
    memory: np.ndarray
    windows: int
    #: Late, dropped or lost.
    mistimed: int


def under_load(recording: Recording, folder: Path, speed: float = 1, triton: bool = False) -> Measured:
    folder.mkdir()
    save_site(recording.site, folder / "site.yaml")
    with ExitStack() as stack:
        others = [stack.enter_context(Triton(folder))] if triton else []
        options = ("--triton", others[0].address) if triton else ()
        up = stack.enter_context(Service(folder, "up", folder / "site.yaml", *options))
        return uvloop.run(_measure(recording, up, others, speed))


async def _measure(recording: Recording, up: Service, others: list[Server], speed: float) -> Measured:
    roots = [psutil.Process(each.process.pid) for each in (up, *others)]
    processes = roots + [child for root in roots for child in root.children(recursive=True)]
    delays_s, readings, target = [], [], Target(up.address)

    async def watch() -> None:
        async with target.open_async() as channel:
            async for batch in EventServiceStub(channel).WatchScores(WatchScoresRequest()):
                now_ns = time.time_ns()
                if readings:
                    delays_s.extend((now_ns - each.time_ns - LOOKAHEAD_NS) / SECOND_NS for each in batch.scores)

    async def read() -> None:
        await asyncio.sleep(_WARM_UP_S)
        while True:
            resident = [each.memory_info().rss / 1e6 for each in processes]
            spent = sum(sum(each.cpu_times()[:4]) for each in processes)
            redis = sum(size for size, each in zip(resident, processes, strict=True) if "redis" in each.name())
            readings.append((time.monotonic(), spent, time.process_time(), sum(resident) - redis, redis))
            await asyncio.sleep(1)

    for name in recording.files:  # Reads the files before the clock starts.
        next(recording.read(name))
    tasks = [asyncio.ensure_future(each()) for each in (watch, read)]
    async with uplinks(recording.site, recording.files, target, target) as links:
        await replay(recording, links, shift_windows=shift_to_now(recording, speed), speed=speed)
    for task in tasks:
        task.cancel()
    await asyncio.sleep(2)
    wall_s, spent, own = np.subtract(readings[-1], readings[0])[:3]
    mistimed = up.metric("mistimed_windows_total") + up.metric("lost_windows_total")
    windows, memory = up.metric("scored_windows_total"), np.array(readings)[:, 3:]
    return Measured(spent / wall_s, own / wall_s, np.array(delays_s), memory, round(windows), round(mistimed))


def soak(recording: Recording, folder: Path, hours: float) -> Measured:
    """Evidence gets little room, so that it reaches its limit early and hides no leak."""
    long = enlarged(recording, 1, hours * 3600)
    site = long.site.model_copy(update={"evidence": Retention(megabytes=2)})
    return under_load(replace(long, site=site), folder, math.inf)
