"""What sources say of themselves about once a second: their condition, and a glimpse of what they sense."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from groundwatch.signals import Condition
from groundwatch.store import keys
from groundwatch.store.connection import Store

RING_LENGTH = 30
_RING_LIFE_S = 86400


class Pulse(NamedTuple):
    condition: Condition
    #: How far the source's own stamps were behind the service's clock.
    behind_s: float
    #: On the service's clock. Readers only watch whether it changes.
    heard_ns: int


class Glimpse(NamedTuple):
    time_ns: int
    parts: Mapping[str, bytes]


async def call_in(store: Store, calls: Sequence[tuple[str, Pulse, Glimpse]]) -> None:
    pipe = store.redis.pipeline(transaction=False)
    pipe.hset(keys.PULSES, mapping={source: json.dumps(pulse) for source, pulse, _ in calls})
    for source, _, (time_ns, parts) in calls:
        pipe.xadd(keys.ring(source), {"time_ns": time_ns, **parts}, maxlen=RING_LENGTH, approximate=False)
        pipe.expire(keys.ring(source), _RING_LIFE_S)
    await pipe.execute()


async def pulses(store: Store) -> dict[str, Pulse]:
    return {name.decode(): Pulse(*json.loads(each)) for name, each in (await store.redis.hgetall(keys.PULSES)).items()}


async def glimpses(store: Store, source: str, count: int = RING_LENGTH) -> list[Glimpse]:
    """The latest ones, oldest first."""
    return [
        Glimpse(int(fields.pop(b"time_ns")), {name.decode(): part for name, part in fields.items()})
        for _, fields in reversed(await store.redis.xrevrange(keys.ring(source), count=count))
    ]
