import asyncio

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch import offline
from groundwatch.errors import BadInput
from groundwatch.signals import Condition, Report
from groundwatch.site import Box, Camera, Geophone, Site, Zone
from groundwatch.store import align, keys
from groundwatch.store.align import Aligner
from groundwatch.store.connection import connect

BASE = 3_500_000_000
REGION = {"cam": Box(0, 0, 8, 8)}


def site(deadline_s=30.0):
    # These names would collide, or break a hash tag, if they were pasted into keys.
    zones = {
        "a": Zone(geophone="geo", regions=REGION),
        "a:1 {x}": Zone(regions=REGION),
        "ä": Zone(geophone="geo"),
    }
    return Site(
        version=1,
        deadline_s=deadline_s,
        geophones={"geo": Geophone()},
        cameras={"cam": Camera(width=16, height=16)},
        zones=zones,
    )


def report(source, window):
    shape = (2, 3) if source == "geo" else (1, 2, 2, 2)
    return Report(
        BASE + window,
        Condition.OK,
        dict.fromkeys(site().zones_of(source), np.full(shape, window % 256, np.uint8)),
    )


def plain(window):
    heard = None if window.seismic is None else window.seismic.tobytes()
    return window.zone, window.window - BASE, heard, [tiles.tobytes() for tiles in window.cameras]


async def queued(aligner, store, zone=None):
    entries = [each for partition in store.partitions for each in await aligner.read(partition, 0, 10_000, 1)]
    return [each for each in entries if zone in (None, each.window.zone)]


@given(st.sets(st.integers(0, 20)), st.sets(st.integers(0, 20)), st.randoms(use_true_random=False))
def test_any_interleaving_and_any_repeats_give_the_offline_join(redis, geo, cam, random):
    reports = {
        name: [report(name, w) for w in sorted(windows | {21})] for name, windows in (("geo", geo), ("cam", cam))
    }

    async def play():
        redis.client.flushall()
        store = await connect(redis.url, partitions=3)
        aligner, sent = Aligner(store, site()), {"geo": 0, "cam": 0}
        while behind := [name for name in sent if sent[name] < len(reports[name])]:
            at_once = []
            for name in random.sample(behind, random.randint(1, len(behind))):
                first, sent[name] = random.randint(0, sent[name]), sent[name] + random.randint(1, 4)
                at_once.append((name, reports[name][first : sent[name]]))
            await asyncio.gather(*(aligner.put(*each) for each in at_once))
        found = await queued(aligner, store)
        await store.redis.aclose()
        return [plain(each.window) for each in found]

    def by_zone(windows):
        return sorted(windows, key=lambda each: each[0])

    assert by_zone(asyncio.run(play())) == by_zone(map(plain, offline.align(site(), reports)))
    assert redis.client.keys("*parts") == []


async def test_a_silent_source_is_waited_for_then_its_data_is_late_or_dropped(store):
    aligner = Aligner(store, site(deadline_s=0.5))
    await aligner.put("geo", [report("geo", 2000)])
    await aligner.sweep(store.partitions[0])
    assert await queued(aligner, store, "a") == []
    await asyncio.sleep(0.55)
    await aligner.sweep(store.partitions[0])
    assert await aligner.put("cam", [report("cam", 5), report("cam", 2000)]) == (0, 1, 1)
    found = [
        (each.late_source, each.window.seismic is not None, len(each.window.cameras))
        for each in await queued(aligner, store, "a")
    ]
    assert found == [("", True, 0), ("cam", False, 1)]


async def test_a_source_that_is_catching_up_is_not_silent(store):
    aligner = Aligner(store, site(deadline_s=0.5))
    await aligner.put("geo", [report("geo", w) for w in range(5)])
    for window in range(5):
        await asyncio.sleep(0.2)
        await aligner.put("cam", [report("cam", window)])
        await aligner.sweep(store.partitions[0])
    assert [len(each.window.cameras) for each in await queued(aligner, store, "a")] == [1] * 5


async def test_a_full_queue_pushes_back(store, monkeypatch):
    monkeypatch.setattr(align, "MAX_QUEUE", 12)  # These windows are old, so they get a quarter of it.
    aligner = Aligner(store, site())
    await aligner.put("geo", [report("geo", w) for w in range(3)])
    writing = asyncio.ensure_future(aligner.put("geo", [report("geo", 3)]))
    assert not (await asyncio.wait([writing], timeout=0.3))[0]
    await store.redis.xtrim(store.partitions[0].queue, 0, approximate=False)
    assert await writing == (0, 0, 0)


async def test_data_of_another_format_is_refused(redis):
    redis.client.hset(keys.LAYOUT, "format", 99)
    with pytest.raises(BadInput, match="format 99"):
        await connect(redis.url)
