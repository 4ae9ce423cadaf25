"""Alarms' evidence, within the site's limits of age and size."""

import json
from typing import Any

from groundwatch.site import Retention
from groundwatch.store import keys
from groundwatch.store.connection import Store


class EvidenceShelf:
    def __init__(self, store: Store, retention: Retention) -> None:
        self._redis, self._script = store.redis, store.script("evidence")
        self._limits = [round(retention.days * 86400e3), round(retention.megabytes * 1e6)]

    async def put(self, alarm_id: str, evidence: dict[str, Any]) -> None:
        await self._script(keys.EVIDENCE, [*self._limits, alarm_id, json.dumps(evidence, separators=(",", ":"))])

    async def get(self, alarm_id: str) -> dict[str, Any] | None:
        stored = await self._redis.hget(keys.EVIDENCE[0], alarm_id)
        return json.loads(stored) if stored else None

    async def prune(self) -> None:
        await self._script(keys.EVIDENCE, self._limits)
