"""A scorer's results. They are written together with its place in the queue, so none is lost or doubled."""

from collections.abc import Mapping, Sequence

from groundwatch.store import keys
from groundwatch.store.alarms import place_of
from groundwatch.store.connection import Store
from groundwatch.store.keys import Partition
from groundwatch.v1.events_pb2 import Event, Scores

#: In each partition. The oldest give way.
MAX_ALARMS = 100_000
_SCORER_TIMEOUT_MS = 3000


class Ledger:
    def __init__(self, store: Store, partition: Partition) -> None:
        self._redis, self._partition = store.redis, partition
        self._script = store.script("commit")

    async def load(self) -> tuple[int, dict[str, bytes]]:
        """The number of the last window scored, and each zone's state after it."""
        states = {
            field.decode(): value for field, value in (await self._redis.hgetall(self._partition.trackers)).items()
        }
        return int(states.pop("", 0)), states

    async def commit(
        self,
        cursors: tuple[int, int],
        states: Mapping[str, bytes],
        events: Sequence[Event],
        scores: Scores,
        embeddings: bytes,
    ) -> bool:
        """False, with nothing written, if another scorer got there first."""
        arguments: list[bytes | str | int] = [
            *cursors,
            scores.SerializeToString(),
            embeddings,
            MAX_ALARMS,
            len(states),
        ]
        for zone, state in states.items():
            arguments += [zone, state]
        for event in events:
            alarm = event.alarm.alarm
            arguments += [
                event.SerializeToString(),
                alarm.id,
                alarm.SerializeToString(),
                alarm.zone,
                place_of(alarm),
                int(alarm.active),
            ]
        p = self._partition
        touched = [p.queue, p.trackers, p.events, p.scores, p.alarms, p.alarm_order, p.active_alarms]
        return bool(await self._script(touched, arguments))


async def backlog(store: Store, partition: Partition) -> tuple[int, float]:
    """How many windows wait to be scored, and for how many seconds the first has."""
    if not (first := await store.redis.xrange(partition.queue, count=1)):
        return 0, 0.0
    return await store.redis.xlen(partition.queue), (await store.now_ms() - int(first[0][1][b"queued_ms"])) / 1000


async def share_of(store: Store, scorer: str) -> list[Partition]:
    """Calls in, and returns this scorer's partitions. Two scorers may briefly both think that they have one."""
    now_ms = await store.now_ms()
    await store.redis.zadd(keys.SCORERS, {scorer: now_ms})
    await store.redis.zremrangebyscore(keys.SCORERS, "-inf", now_ms - _SCORER_TIMEOUT_MS)
    await store.redis.zremrangebyscore(keys.SCORERS, now_ms + _SCORER_TIMEOUT_MS, "inf")  # The clock was set back.
    alive = sorted({scorer.encode(), *await store.redis.zrange(keys.SCORERS, 0, -1)})
    return store.partitions[alive.index(scorer.encode()) :: len(alive)]


async def leave(store: Store, scorer: str) -> None:
    await store.redis.zrem(keys.SCORERS, scorer)
