"""Runs cameras' windows off the event loop.

One thread costs least. Several would queue for the interpreter lock, so a site that needs several gets processes.
"""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import Any, TypeVar

from groundwatch.flow.windows import FlowWindows
from groundwatch.site import Site

T = TypeVar("T")

#: About half a core's worth.
_PIXELS_PER_WORKER = 16 * 640 * 360
#: A replica cannot know its share of a large site's cameras.
_MOST_WORKERS = 8
#: In a worker: the state of each stream that it serves.
_streams: dict[int, FlowWindows] = {}


class Remote:
    """One stream's `FlowWindows`. A worker takes calls in order."""

    _keys = count()

    def __init__(self, worker: Executor, site: Site, name: str) -> None:
        self._worker, self._key = worker, next(self._keys)
        worker.submit(_open, self._key, name, site.cameras[name], site.zones_of(name), site.preset)

    async def call(self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(self._worker.submit(_call, self._key, function, *arguments))

    def close(self) -> None:
        with suppress(RuntimeError):  # The worker has already gone.
            self._worker.submit(_close, self._key)


class Workers:
    def __init__(self, site: Site) -> None:
        pixels = sum(camera.width * camera.height for camera in site.cameras.values())
        wanted = min(-(-pixels // _PIXELS_PER_WORKER), os.cpu_count() or 1, _MOST_WORKERS)
        self._site, self._turns = site, count()
        spawn = multiprocessing.get_context("spawn")
        self._all: list[Executor] = (
            [ProcessPoolExecutor(1, spawn, _begin) for _ in range(wanted)] if wanted > 1 else [ThreadPoolExecutor(1)]
        )

    def open(self, camera: str) -> Remote:
        return Remote(self._all[next(self._turns) % len(self._all)], self._site, camera)

    async def check(self) -> None:
        """Raises if one has died."""
        await asyncio.gather(*(asyncio.wrap_future(worker.submit(int)) for worker in self._all))

    def close(self) -> None:
        for worker in self._all:
            worker.shutdown(cancel_futures=True)


def _begin() -> None:
    """A worker outlasts Ctrl-C, so that its parent can drain, and never outlasts its parent."""

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(0)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


def _open(key: int, *arguments: Any) -> None:
    _streams[key] = FlowWindows(*arguments)


def _call(key: int, function: Callable[..., T], *arguments: object) -> T:
    return function(_streams[key], *arguments)


def _close(key: int) -> None:
    del _streams[key]
