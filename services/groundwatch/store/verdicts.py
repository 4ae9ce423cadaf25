"""Operators' verdicts, and the embeddings that they label."""

import struct
import time
from collections.abc import Sequence

import numpy as np

from groundwatch.model.guard import Labelled
from groundwatch.perturbation.mlp import Array
from groundwatch.store import keys
from groundwatch.store.alarms import get_alarm
from groundwatch.store.connection import Store
from groundwatch.v1.adaptation_pb2 import Verdict

#: A verdict can teach for this long after its alarm. It can be recorded for as long as the alarm is kept.
TEACHABLE_S = 7 * 86400
#: Adaptation learns from this many of the latest verdicts.
MAX_TEACHING = 100
_MAX_WINDOWS = 12


def _row(width: int) -> np.dtype:
    """A stored window: the trained model that its embedding belongs to, its mode, and the embedding."""
    return np.dtype([("base", "<u4"), ("mode", "u1"), ("embedding", "<f4", width)])


class Verdicts:
    def __init__(self, store: Store) -> None:
        self._store, self._redis = store, store.redis

    async def keep_windows(self, alarm_id: str, base: int, windows: Sequence[tuple[int, int, Array]]) -> None:
        key = keys.alarm_windows(alarm_id)
        if windows and await self._redis.hlen(key) < _MAX_WINDOWS:
            spread = windows[:: 1 + len(windows) // 5]
            rows = {w: np.array((base, mode, e), _row(len(e))).tobytes() for w, mode, e in spread}
            await self._redis.hset(key, mapping=rows)
            await self._redis.expire(key, TEACHABLE_S)

    async def give(self, alarm_id: str, person: bool) -> Verdict:
        await get_alarm(self._store, alarm_id)
        windows = await self._redis.hvals(keys.alarm_windows(alarm_id))
        if windows:
            await self._redis.hset(keys.VERDICT_WINDOWS, alarm_id, struct.pack("<I", len(windows)) + b"".join(windows))
        verdict = Verdict(alarm_id=alarm_id, person=person, time_ns=time.time_ns(), windows=len(windows))
        await self._redis.hset(keys.VERDICTS, alarm_id, verdict.SerializeToString())
        return verdict

    async def of(self, alarm_ids: Sequence[str]) -> dict[str, Verdict]:
        stored = await self._redis.hmget(keys.VERDICTS, alarm_ids) if alarm_ids else []
        return {verdict.alarm_id: verdict for verdict in map(Verdict.FromString, filter(None, stored))}

    async def teaching(self) -> list[Verdict]:
        """Newest first. Older ones lose their windows here, which bounds what is kept."""
        ids = [each.decode() for each in await self._redis.hkeys(keys.VERDICT_WINDOWS)]
        newest = sorted((await self.of(ids)).values(), key=lambda verdict: -verdict.time_ns)
        if old := newest[MAX_TEACHING:]:
            await self._redis.hdel(keys.VERDICT_WINDOWS, *(verdict.alarm_id for verdict in old))
        return newest[:MAX_TEACHING]

    async def labelled(self, verdicts: Sequence[Verdict], base: int, width: int) -> list[Labelled]:
        """Each alarm's windows. Embeddings from another trained model mean nothing to this one, and are left out."""
        row = _row(width)
        packs = await self._redis.hmget(keys.VERDICT_WINDOWS, [v.alarm_id for v in verdicts]) if verdicts else []
        alarms = []
        for verdict, pack in zip(verdicts, packs, strict=True):
            if pack and len(pack) == 4 + row.itemsize * struct.unpack_from("<I", pack)[0]:
                rows = np.frombuffer(pack, row, offset=4)
                rows = rows[rows["base"] == base]
                alarms.append(Labelled(rows["embedding"], rows["mode"].astype(int), np.full(len(rows), verdict.person)))
        return alarms
