"""Follows the event and score streams of all partitions as one."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing

from groundwatch.errors import BadInput
from groundwatch.store import keys
from groundwatch.store.connection import Store
from groundwatch.v1.events_pb2 import Event, Scores

_WAIT_MS = 2000


class Feed:
    """A position in several streams. They may lie on different shards, so each is read by itself."""

    def __init__(self, store: Store, streams: list[str], positions: list[str]) -> None:
        self._redis, self._streams, self._positions = store.redis, streams, positions

    @classmethod
    async def open(cls, store: Store, streams: list[str], cursor: str = "") -> "Feed":
        if cursor == "start":
            positions = ["0-0"] * len(streams)
        elif not cursor:
            newest = [await store.redis.xrevrange(stream, count=1) for stream in streams]
            positions = [entries[0][0].decode() if entries else "0-0" for entries in newest]
        else:
            positions = cursor.split(",")
            if len(positions) != len(streams) or not all(
                re.fullmatch(r"[0-9]{1,18}-[0-9]{1,18}", p) for p in positions
            ):
                raise BadInput("the cursor is not one that this site gave out")
        return cls(store, streams, positions)

    @property
    def cursor(self) -> str:
        return ",".join(self._positions)

    async def entries(self) -> AsyncGenerator[dict[bytes, bytes]]:
        def read(i: int) -> asyncio.Task:
            return asyncio.ensure_future(self._redis.xread({self._streams[i]: self._positions[i]}, 100, _WAIT_MS))

        reading = {read(i): i for i in range(len(self._streams))}
        try:
            while True:
                for task in (await asyncio.wait(reading, return_when=asyncio.FIRST_COMPLETED))[0]:
                    i = reading.pop(task)
                    for entry_id, fields in (entry for _, entries in task.result() for entry in entries):
                        self._positions[i] = entry_id.decode()
                        yield fields
                    reading[read(i)] = i
        finally:
            for task in reading:
                task.cancel()
            await asyncio.gather(*reading, return_exceptions=True)


async def event_feed(store: Store, cursor: str = "") -> Feed:
    return await Feed.open(store, [keys.SITE_EVENTS, *(each.events for each in store.partitions)], cursor)


async def events(feed: Feed) -> AsyncGenerator[Event]:
    async with aclosing(feed.entries()) as entries:
        async for fields in entries:
            event = Event.FromString(fields[b"event"])
            event.cursor = feed.cursor
            yield event


async def score_feed(store: Store) -> Feed:
    return await Feed.open(store, [partition.scores for partition in store.partitions])


async def scores(feed: Feed) -> AsyncGenerator[tuple[Scores, bytes]]:
    """Each batch of scores with its embeddings, as rows of float32."""
    async for fields in feed.entries():
        yield Scores.FromString(fields[b"scores"]), fields[b"embeddings"]


async def latest_scores(store: Store, now_ms: int, within_s: float, most: int) -> list[Scores]:
    """Each partition's batches of the seconds before `now_ms` on Redis's clock, newest first."""
    return [
        Scores.FromString(fields[b"scores"])
        for partition in store.partitions
        for _, fields in await store.redis.xrevrange(partition.scores, "+", now_ms - round(within_s * 1000), most)
        # An entry's id is not its time after the clock has been set back.
        if abs(now_ms // 1000 - int(fields[b"at_s"])) <= within_s + 1
    ]
