import asyncio

import pytest

from groundwatch.site import Retention
from groundwatch.store.evidence import EvidenceShelf


async def test_evidence_gives_way_by_size_and_by_age(store):
    shelf = EvidenceShelf(store, Retention(megabytes=0.0035))
    for number in range(10):
        await shelf.put(str(number), {"views": "x" * 1000})
    assert [number for number in range(10) if await shelf.get(str(number))] == [7, 8, 9]
    await asyncio.sleep(1.1)
    await EvidenceShelf(store, Retention(days=1e-8)).prune()
    assert await shelf.get("9") is None


@pytest.mark.parametrize("turns", range(1, 12))
async def test_a_job_stops_at_whatever_moment_it_is_cancelled(store, turns):
    async def job():
        for _ in range(50):
            await store.redis.ping()

    task = asyncio.ensure_future(job())
    for _ in range(turns):
        await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()
