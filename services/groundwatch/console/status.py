"""The site at a glance."""

from groundwatch import wire
from groundwatch.console.health import mode_left
from groundwatch.site import Site
from groundwatch.store import feeds
from groundwatch.store.alarms import zones_in_alarm
from groundwatch.store.arming import Armings
from groundwatch.store.changes import Logged
from groundwatch.store.connection import Store
from groundwatch.store.models import Registry
from groundwatch.v1.console_pb2 import Status
from groundwatch.v1.events_pb2 import SourceHealth


async def is_scoring(store: Store, site: Site) -> bool:
    return bool(await feeds.latest_scores(store, await store.now_ms(), _lately_s(site), 1))


async def status_of(store: Store, site: Site) -> Status:
    now_ms, armings = await store.now_ms(), Armings(store, site)
    await armings.refresh()
    batches = await feeds.latest_scores(store, now_ms, _lately_s(site), 16 + 2 * len(site.zones))
    scores = {each.zone: each.score for batch in reversed(batches) for each in batch.scores if not each.late}
    health, alarming = await Logged(store, SourceHealth).all(), await zones_in_alarm(store)
    status = Status(scoring=bool(batches), model_version=await Registry(store).wanted())
    status.sources.extend(health.get(name, SourceHealth(source=name)) for name in site.sources)
    for name, zone in site.zones.items():
        mode = mode_left(zone, health)
        status.zones.add(
            zone=name,
            armed=armings.armed(name, (now_ms + 1) * 10**6),
            by_hand=armings.by_hand(name, (now_ms + 1) * 10**6),
            mode=None if mode is None else wire.mode_number(mode),
            score=scores.get(name),
            alarm=name in alarming,
        )
    return status


def _lately_s(site: Site) -> float:
    return site.deadline_s + 2
