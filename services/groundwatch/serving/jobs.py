"""Background work that outlasts outages, and stops whenever it is told to."""

import asyncio
import logging
import sys
from collections.abc import Awaitable, Callable
from typing import TypeVar

from groundwatch.errors import Unavailable
from groundwatch.store.connection import OUTAGES

log = logging.getLogger(__name__)

T = TypeVar("T")
Job = Callable[[], Awaitable[object]]

#: Servers that start together get this long to come up.
_START_S = 10
#: A cancelled job gets this long to clean up.
_STOP_S = 2

if sys.version_info < (3, 12):
    # This Python's `wait_for` swallows a cancellation that comes with the result, and redis-py and aiomqtt use it.
    async def _wait_for(fut: Awaitable[T], timeout: float | None) -> T:
        async with asyncio.timeout(timeout):
            return await fut

    asyncio.wait_for = _wait_for  # type: ignore[assignment]


async def repeat(job: Job, every_s: float = 0.0) -> None:
    """Runs `job` again and again, and waits out outages. Any other failure is raised."""
    task = asyncio.create_task(_repeat(job, every_s))
    try:
        await asyncio.shield(task)
    finally:
        # An outage while the job cleans up takes the place of its cancellation, so one may not be enough.
        while task.cancel():
            await asyncio.wait([task], timeout=_STOP_S)


async def _repeat(job: Job, every_s: float) -> None:
    complaint = ""
    while True:
        try:
            await job()
            complaint = ""
            await asyncio.sleep(every_s)
        except (*OUTAGES, Unavailable) as error:
            if str(error) != complaint:
                log.warning("waiting out an outage: %s", error)
            complaint = str(error)
            await asyncio.sleep(0.3)


async def patiently(step: Callable[[], Awaitable[T]]) -> T:
    for _ in range(2 * _START_S):
        try:
            return await step()
        except Unavailable:
            await asyncio.sleep(0.5)
    return await step()
