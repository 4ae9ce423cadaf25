"""A machine without a clock battery comes up from a power cut with an earlier time than it last had."""

import asyncio
import time
from dataclasses import replace

import pytest

import scenes
from groundwatch.channels import Target
from groundwatch.gateway.chunking import sample_chunks
from groundwatch.gateway.links import uplinks
from groundwatch.serving.process import running
from groundwatch.settings import Settings
from groundwatch.site import Geophone, Site, Zone
from groundwatch.store import feeds, keys, ledger
from groundwatch.store.delivery import hold_lease
from groundwatch.v1.events_pb2 import AlarmEvent

SITE = Site(version=1, geophones={"geo": Geophone()}, zones={"gate": Zone(geophone="geo")})
HOUR_MS = 3_600_000


@pytest.fixture
def set_clock(monkeypatch):
    true_ns = time.time_ns
    return lambda ahead_ms: monkeypatch.setattr(time, "time_ns", lambda: true_ns() + ahead_ms * 10**6)


async def send_until_now(link, seconds):
    walk = scenes.walk_past_samples()
    samples = replace(walk.cut(0, round(seconds * walk.rate_hz)), start_ns=time.time_ns() - seconds * scenes.SECOND)
    for _, chunk in sample_chunks([samples], scenes.SECOND):
        link.send(chunk)
    await link.until_settled(link.sent)


async def test_a_walk_alarms_before_and_after(redis, set_clock):
    async with running(["seismic", "fusion"], SITE, Settings(redis.url)) as process, asyncio.timeout(60):
        events, target = feeds.events(await feeds.event_feed(process.store)), Target(process.address)
        for ahead_ms in (HOUR_MS, 0):
            set_clock(ahead_ms)
            async with uplinks(SITE, ["geo"], target, target) as links:
                await send_until_now(links["geo"], 40)
                links["geo"].end()
            alarm = await anext(each.alarm.alarm async for each in events if each.alarm.change == AlarmEvent.START)
            assert 0 < time.time_ns() - alarm.raised_ns < 100 * scenes.SECOND
        await events.aclose()


async def test_an_open_stream_follows(redis, set_clock):
    async with running(["seismic"], SITE, Settings(redis.url)) as process, asyncio.timeout(60):
        target = Target(process.address)
        async with uplinks(SITE, ["geo"], target, target) as links:
            for ahead_ms in (HOUR_MS, 0):
                set_clock(ahead_ms)
                await send_until_now(links["geo"], 5)
                assert abs(time.time_ns() - links["geo"].ack.stored_until_ns) < 100 * scenes.SECOND
            links["geo"].end()


async def test_what_the_old_process_held_is_taken_over(store):
    later_ms = await store.now_ms() + HOUR_MS
    await store.redis.zadd(keys.SCORERS, {"dead": later_ms})
    await store.redis.set(keys.ALERT_SENDER, "dead", px=HOUR_MS)
    await store.redis.xadd(store.partitions[0].scores, {"scores": "", "at_s": later_ms // 1000}, f"{later_ms}-0")
    assert await ledger.share_of(store, "new") == store.partitions
    assert await hold_lease(store, "new") and not await hold_lease(store, "other")
    assert await feeds.latest_scores(store, await store.now_ms(), 5, 1) == []
