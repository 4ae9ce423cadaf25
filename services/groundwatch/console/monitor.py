"""Watches the sources, and logs each change in their health. Every replica may run it."""

import time
from collections import defaultdict
from collections.abc import Iterator

from prometheus_client import Gauge

from groundwatch.console import aim
from groundwatch.console.health import DETAILS, Debouncer, State, mode_left, observe
from groundwatch.errors import BadInput, UnknownName
from groundwatch.pictures import from_jpeg
from groundwatch.signals import Condition
from groundwatch.site import Site
from groundwatch.store.changes import Logged
from groundwatch.store.connection import Store
from groundwatch.store.sources import Pulse, glimpses, pulses
from groundwatch.store.views import KnownViews
from groundwatch.v1.events_pb2 import SourceHealth

#: A camera that sways in the wind passes through its aim within this long.
_SWAY_S = 8

HEALTHY = Gauge("groundwatch_source_healthy", "1 while a source has no fault.", ["source"])
BLIND = Gauge("groundwatch_zone_blind", "1 while a zone has no usable source.", ["zone"])


class Monitor:
    def __init__(self, store: Store, site: Site) -> None:
        self._store, self._site, self._log = store, site, Logged(store, SourceHealth)
        self._debouncers: dict[str, Debouncer] = defaultdict(Debouncer)
        #: Each source's last pulse, and when we first saw it.
        self._last: dict[str, tuple[Pulse | None, float]] = {}
        self._views = {name: KnownViews(store, site, name) for name in site.cameras}
        self._re_aimed: set[str] = set()

    async def look(self) -> None:
        health, heard, now = await self._log.all(), await pulses(self._store), time.monotonic()
        for name in self._site.sources:
            pulse, old = heard.get(name), health.get(name)
            if name not in self._last or pulse != self._last[name][0]:
                self._last[name] = (pulse, now)
            seen = observe(pulse, now - self._last[name][1], name in self._re_aimed, self._site.deadline_s)
            known = old.state if old else SourceHealth.STATE_UNSPECIFIED
            if (state := self._debouncers[name].settle(known, seen)) != known:
                await self._report(name, state, health)
            HEALTHY.labels(name).set(state in (SourceHealth.OK, SourceHealth.STATE_UNSPECIFIED))
        for name, zone in self._site.zones.items():
            BLIND.labels(name).set(mode_left(zone, health) is None)

    async def check_aim(self) -> None:
        for name, known in self._views.items():
            pulse = self._last.get(name, (None, 0))[0]
            if not pulse or pulse.condition != Condition.OK:
                continue
            views = await known.all()
            for view in await self._latest_views(name):
                aimed, new = aim.compare(view, views) if views else (True, True)
                if new:
                    await known.add(view)
                if aimed:
                    self._re_aimed.discard(name)
                    break
                self._re_aimed.add(name)

    async def accept_view(self, camera: str) -> None:
        if camera not in self._views:
            raise UnknownName(f"the site has no camera called {camera[:64]!r}")
        if not (view := next(await self._latest_views(camera), None)):
            raise BadInput(f"{camera!r} has sent no picture yet")
        await self._views[camera].add(view)

    async def _latest_views(self, camera: str) -> Iterator[bytes]:
        """Newest first."""
        latest = reversed(await glimpses(self._store, camera, _SWAY_S))
        return (aim.view_of(from_jpeg(each.parts["picture"])) for each in latest if "picture" in each.parts)

    async def _report(self, name: str, state: State, health: dict[str, SourceHealth]) -> None:
        old = health.get(name)
        health[name] = new = SourceHealth(source=name, state=state, since_ns=time.time_ns(), detail=DETAILS[state])
        new.blind_zones.extend(
            each for each, zone in self._site.zones_of(name).items() if mode_left(zone, health) is None
        )
        await self._log.change(name, old, new, quietly=old is None and state == SourceHealth.OK)
