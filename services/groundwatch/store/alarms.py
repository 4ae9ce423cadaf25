"""Stored alarms, and who has seen them."""

import time
from collections import defaultdict
from collections.abc import Sequence

from groundwatch.errors import UnknownName
from groundwatch.store import keys
from groundwatch.store.connection import Store
from groundwatch.store.keys import SEPARATOR, Partition
from groundwatch.v1.console_pb2 import Acknowledgement
from groundwatch.v1.events_pb2 import Alarm


def place_of(alarm: Alarm) -> str:
    """Text that sorts alarms by start. It also serves as a page token."""
    return f"{alarm.start_ns:019}:{alarm.id}"


async def list_alarms(
    store: Store, count: int, zone: str = "", since_ns: int = 0, until_ns: int = 0, before: str = ""
) -> list[Alarm]:
    """Newest first, from those whose place is before `before`."""
    upper = min(before or ":", f"{until_ns:019}" if until_ns else ":")
    bounds = (f"({zone}{SEPARATOR}{upper}", f"[{zone}{SEPARATOR}{max(since_ns, 0):019}")
    places: list[tuple[str, int]] = []
    for partition in [store.partition_of(zone)] if zone else store.partitions:
        members = await store.redis.zrevrangebylex(partition.alarm_order, *bounds, 0, count)
        places += [(member.decode().split(SEPARATOR)[1], partition.number) for member in members]
    ids = defaultdict(list)
    for place, number in sorted(places, reverse=True)[:count]:
        ids[number].append(place.split(":")[1])
    stored = [each for n, some in ids.items() for each in await store.redis.hmget(Partition(n).alarms, some)]
    return sorted((Alarm.FromString(each) for each in stored if each), key=place_of, reverse=True)


async def get_alarm(store: Store, alarm_id: str) -> Alarm:
    for partition in store.partitions:
        if stored := await store.redis.hget(partition.alarms, alarm_id):
            return Alarm.FromString(stored)
    raise UnknownName(f"there is no alarm {alarm_id[:64]!r}")


async def zones_in_alarm(store: Store) -> set[str]:
    return {zone.decode() for each in store.partitions for zone in await store.redis.hvals(each.active_alarms)}


async def acknowledge(store: Store, alarm_id: str, by: str) -> Acknowledgement:
    """The first acknowledgement stands."""
    await get_alarm(store, alarm_id)
    seen = Acknowledgement(alarm_id=alarm_id, time_ns=time.time_ns(), by=by)
    await store.redis.hsetnx(keys.ACKNOWLEDGEMENTS, alarm_id, seen.SerializeToString())
    return (await acknowledgements(store, [alarm_id]))[alarm_id]


async def acknowledgements(store: Store, alarm_ids: Sequence[str]) -> dict[str, Acknowledgement]:
    stored = await store.redis.hmget(keys.ACKNOWLEDGEMENTS, alarm_ids) if alarm_ids else []
    return {each.alarm_id: each for each in map(Acknowledgement.FromString, filter(None, stored))}
