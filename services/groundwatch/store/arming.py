"""Whether zones are armed: by their schedule, unless an operator has said otherwise."""

import time

from groundwatch import schedule
from groundwatch.errors import UnknownName
from groundwatch.site import Site
from groundwatch.store.changes import Logged
from groundwatch.store.connection import Store
from groundwatch.v1.events_pb2 import Arming


class Armings:
    def __init__(self, store: Store, site: Site) -> None:
        self._site, self._log = site, Logged(store, Arming)
        self._last: dict[str, Arming] = {}

    async def refresh(self) -> None:
        self._last = await self._log.all()

    def by_hand(self, zone: str, time_ns: int) -> bool:
        return (last := self._last.get(zone)) is not None and last.since_ns <= time_ns < last.until_ns

    def armed(self, zone: str, time_ns: int) -> bool:
        """A window is judged by its own time, so disarming never swallows what happened before."""
        return self._last[zone].armed if self.by_hand(zone, time_ns) else self._scheduled(zone, time_ns)

    async def set(self, zone: str, armed: bool | None, by: str) -> Arming:
        """None hands the zone back to its schedule."""
        if zone not in self._site.zones:
            raise UnknownName(f"the site has no zone called {zone[:64]!r}")
        now_ns, spans, timezone = time.time_ns(), self._site.zones[zone].armed, self._site.timezone
        new = Arming(zone=zone, armed=self._scheduled(zone, now_ns), since_ns=now_ns, by=by)
        if armed not in (None, new.armed):
            new.armed = not new.armed
            new.until_ns = schedule.next_change_ns(spans, timezone, now_ns) if spans and timezone else schedule.NEVER_NS
        while True:
            await self.refresh()
            if await self._log.change(zone, self._last.get(zone), new):
                return new

    async def log_schedule(self) -> None:
        await self.refresh()
        now_ns = time.time_ns()
        for zone in self._site.zones:
            last, armed = self._last.get(zone), self.armed(zone, now_ns)
            # Another replica's clock may be a little ahead of ours.
            if armed != (last.armed if last else True) and not (last and last.since_ns > now_ns):
                await self._log.change(zone, last, Arming(zone=zone, armed=armed, since_ns=now_ns))

    def _scheduled(self, zone: str, time_ns: int) -> bool:
        known, timezone = self._site.zones.get(zone), self._site.timezone
        return schedule.covers(known.armed, timezone, time_ns) if known and known.armed and timezone else True
