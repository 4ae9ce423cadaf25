"""Hands each event to a receiver at least once, across restarts and replicas."""

import hashlib
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from groundwatch.store import feeds, keys
from groundwatch.store.connection import Store
from groundwatch.v1.events_pb2 import Event

LEASE_MS = 4000
#: A lease that runs for too long was taken before the clock was set back.
_LEASE = f"""
if (redis.call('GET', KEYS[1]) or ARGV[1]) == ARGV[1] or redis.call('PTTL', KEYS[1]) > {LEASE_MS} then
  return redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
end
"""


class Delivery:
    def __init__(self, store: Store, receiver: str) -> None:
        self._store, self._field = store, hashlib.sha256(receiver.encode()).hexdigest()[:16]

    async def enrol(self) -> None:
        """A new receiver gets the events from now on."""
        await self._store.redis.hsetnx(keys.DELIVERED, self._field, (await feeds.event_feed(self._store)).cursor)

    async def run(self, take: Callable[[Event], Awaitable[object]]) -> None:
        """If `take` raises, the next run begins with the same event."""
        cursor = await self._store.redis.hget(keys.DELIVERED, self._field) or b"start"
        async with aclosing(feeds.events(await feeds.event_feed(self._store, cursor.decode()))) as events:
            async for event in events:
                await take(event)
                await self._store.redis.hset(keys.DELIVERED, self._field, event.cursor)


async def hold_lease(store: Store, holder: str, for_ms: int = LEASE_MS) -> bool:
    """Whether `holder` is now the one replica that delivers."""
    return bool(await store.redis.eval(_LEASE, 1, keys.ALERT_SENDER, holder, for_ms))
