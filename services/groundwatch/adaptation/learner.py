"""Follows the scorers' embeddings, and now and then publishes adapted heads."""

import asyncio
import logging
from dataclasses import dataclass

import numpy as np
from prometheus_client import Counter, Histogram

from groundwatch.adaptation.heads import Heads
from groundwatch.adaptation.pool import Pool
from groundwatch.adaptation.step import Adapter
from groundwatch.errors import BadInput, UnknownName
from groundwatch.grid import WINDOW_NS
from groundwatch.model.guard import read_guard
from groundwatch.model.local import LocalModel
from groundwatch.site import Site
from groundwatch.store import feeds
from groundwatch.store.connection import Store
from groundwatch.store.models import Registry
from groundwatch.store.verdicts import Verdicts
from groundwatch.wire import to_mode

log = logging.getLogger(__name__)

#: A step needs this many new windows with somebody sensed, or a new verdict.
_ACTIVITY = 20

STEPS = Counter("groundwatch_adaptation_steps", "Adaptation steps, by outcome.", ["outcome"])
for _outcome in ("no_candidate", "published", "overtaken"):
    STEPS.labels(_outcome)
STEP_TIME = Histogram("groundwatch_adaptation_step_seconds", "The time that a step takes, with selection and checks.")


@dataclass
class _Lineage:
    """All that belongs to one trained model. Installing another retires it."""

    base: int
    width: int
    adapter: Adapter
    pool: Pool
    acted_on: tuple[int, int] = (0, 0)


class Learner:
    def __init__(self, store: Store, site: Site, registry: Registry) -> None:
        self._store, self._site, self._registry = store, site, registry
        self._verdicts = Verdicts(store)
        self._lineage: _Lineage | None = None
        self._bases: dict[int, int] = {}
        self._rng = np.random.default_rng()

    async def follow_scores(self) -> None:
        async for batch, packed in feeds.scores(await feeds.score_feed(self._store)):
            if (lineage := await self._lineage_of(batch.scores[0].model_version)) is not None:
                embeddings = np.frombuffer(packed, np.float32).reshape(len(batch.scores), -1)
                for score, embedding in zip(batch.scores, embeddings, strict=True):
                    if not score.late:
                        lineage.pool.add(score.zone, score.time_ns // WINDOW_NS, to_mode(score.mode), embedding)
                # Each alarm's windows are set aside as they pass, because a verdict may come days later.
                for alarm in batch.alarms:
                    windows = lineage.pool.between(alarm.zone, alarm.start_ns // WINDOW_NS, alarm.end_ns // WINDOW_NS)
                    await self._verdicts.keep_windows(alarm.id, lineage.base, windows)

    async def act(self) -> None:
        models = await self._registry.models()
        lineage = await self._lineage_of(models.wanted)
        verdicts = await self._verdicts.teaching()
        if models.pinned or lineage is None or not self._site.adapt:
            return
        news = (lineage.pool.activity, verdicts[0].time_ns if verdicts else 0)
        if (news[0] - lineage.acted_on[0] < _ACTIVITY and news[1] == lineage.acted_on[1]) or (
            recent := lineage.pool.recent()
        ) is None:
            return
        parent = next(each for each in models.versions if each.number == models.wanted)
        content = await self._registry.file(parent.number)
        labelled = await self._verdicts.labelled(verdicts, lineage.base, lineage.width)
        with STEP_TIME.time():
            candidate = await asyncio.to_thread(lineage.adapter.step, Heads.read(content), recent, labelled, self._rng)
        if candidate is None:
            lineage.acted_on = news  # After a success it tries again, since one small step may not be enough.
            return STEPS.labels("no_candidate").inc()
        published = await self._registry.publish(
            parent, candidate.heads.written_into(content), candidate.reason, candidate.checks
        )
        STEPS.labels("published" if published else "overtaken").inc()
        if published:
            log.info("published a model: %s", candidate.reason)

    async def _lineage_of(self, number: int) -> _Lineage | None:
        """None for a version that descends from a model that is no longer the wanted one's."""
        try:
            if number not in self._bases:
                self._bases = {each.number: each.base for each in (await self._registry.models()).versions}
            base = self._bases.get(number)
            if base is not None and (self._lineage is None or base != self._lineage.base):
                if base != (await self._registry.version(await self._registry.wanted())).base:
                    return None
                self._lineage = await asyncio.to_thread(self._begin, base, await self._registry.file(base))
        except (BadInput, UnknownName) as error:
            log.warning("cannot adapt model version %d: %s", number, error)
            return None
        return self._lineage if base is not None else None

    def _begin(self, base: int, content: bytes) -> _Lineage:
        guard, trained = read_guard(LocalModel(content).metadata), Heads.read(content)
        return _Lineage(base, guard.embeddings.shape[1], Adapter(trained, guard), Pool(trained, len(self._site.zones)))
