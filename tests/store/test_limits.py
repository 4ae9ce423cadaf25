import asyncio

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
