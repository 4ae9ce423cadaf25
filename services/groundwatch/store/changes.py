"""States that are kept by name and logged as events whenever they change."""

import hashlib
from typing import Generic, TypeVar

from groundwatch.store import keys
from groundwatch.store.connection import Store
from groundwatch.v1.events_pb2 import Arming, Event, SourceHealth

State = TypeVar("State", SourceHealth, Arming)


class Logged(Generic[State]):
    def __init__(self, store: Store, kind: type[State]) -> None:
        self._redis, self._script = store.redis, store.script("change")
        self._kind: type[State] = kind
        self._key = keys.HEALTH if kind is SourceHealth else keys.ARMING

    async def all(self) -> dict[str, State]:
        stored = await self._redis.hgetall(self._key)
        return {name.decode(): self._kind.FromString(each) for name, each in stored.items()}

    async def change(self, name: str, old: State | None, new: State, quietly: bool = False) -> bool:
        """False if the state is no longer `old`."""
        content = new.SerializeToString()
        event = Event(health=new) if isinstance(new, SourceHealth) else Event(arming=new)
        event.id = f"{hashlib.sha256(content).hexdigest()[:16]}-{event.WhichOneof('body')}"
        arguments = [
            name,
            old.SerializeToString() if old else "",
            content,
            "" if quietly else event.SerializeToString(),
        ]
        return bool(await self._script([self._key, keys.SITE_EVENTS], arguments))


async def latest_changes(store: Store, count: int) -> list[Event]:
    entries = await store.redis.xrevrange(keys.SITE_EVENTS, count=count)
    return [Event.FromString(fields[b"event"]) for _, fields in entries]
