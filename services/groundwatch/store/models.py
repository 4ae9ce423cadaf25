"""Model versions, and which of them is wanted."""

import hashlib
import time
from collections.abc import Mapping

from groundwatch.errors import BadInput, UnknownName
from groundwatch.store import keys
from groundwatch.store.connection import Store
from groundwatch.v1.adaptation_pb2 import Models, ModelVersion

#: The newest versions are kept, with whatever they and the wanted one need.
KEPT_VERSIONS = 30
_PIN = """
if redis.call('HEXISTS', KEYS[1], 'file:' .. ARGV[1]) == 0 then return false end
return redis.call('HSET', KEYS[1], 'wanted', ARGV[1], 'pinned', 1)
"""


class Registry:
    def __init__(self, store: Store) -> None:
        self._redis, self._publish = store.redis, store.script("publish")

    async def wanted(self) -> int:
        """0 before the first model is installed."""
        return int(await self._redis.hget(keys.MODELS, "wanted") or 0)

    async def models(self) -> Models:
        wanted, pinned = await self._redis.hmget(keys.MODELS, "wanted", "pinned")
        names = [name for name in await self._redis.hkeys(keys.MODELS) if name.startswith(b"version:")]
        stored = await self._redis.hmget(keys.MODELS, names) if names else []
        versions = sorted((ModelVersion.FromString(each) for each in stored if each), key=lambda v: -v.number)
        return Models(versions=versions, wanted=int(wanted or 0), pinned=pinned == b"1")

    async def version(self, number: int) -> ModelVersion:
        return ModelVersion.FromString(await self._field("version", number))

    async def file(self, number: int) -> bytes:
        return await self._field("file", number)

    async def install(self, content: bytes, reason: str) -> None:
        """Serves a trained model. The caller has checked that it loads."""
        while not await self._add(ModelVersion(parent=await self.wanted(), reason=reason), content):
            pass

    async def install_first(self, content: bytes, reason: str) -> None:
        await self._add(ModelVersion(reason=reason), content)

    async def publish(self, parent: ModelVersion, content: bytes, reason: str, checks: Mapping[str, float]) -> bool:
        """Serves an adapted model, unless its parent has been pinned or replaced."""
        return await self._add(
            ModelVersion(parent=parent.number, base=parent.base, reason=reason, checks=checks), content
        )

    async def pin(self, number: int) -> None:
        if await self._redis.eval(_PIN, 1, keys.MODELS, number) is None:
            raise UnknownName(f"there is no model version {number}")

    async def unpin(self) -> None:
        await self._redis.hset(keys.MODELS, "pinned", 0)

    async def roll_back(self) -> None:
        current = await self.version(await self.wanted())
        if not current.parent:
            raise BadInput(f"version {current.number} is the first, so there is nothing to roll back to")
        await self.pin(current.parent)

    async def _add(self, version: ModelVersion, content: bytes) -> bool:
        adapted = bool(version.base)
        version.number = int(await self._redis.hget(keys.MODELS, "latest") or 0) + 1
        version.base, version.created_ns = version.base or version.number, time.time_ns()
        version.sha256 = hashlib.sha256(content).hexdigest()
        arguments = [version.number, version.parent, int(adapted), version.SerializeToString(), content]
        if added := await self._publish([keys.MODELS], arguments):
            await self._prune()
        return bool(added)

    async def _prune(self) -> None:
        models = await self.models()
        kept = {v.number for v in models.versions[:KEPT_VERSIONS]} | {models.wanted}
        kept |= {v.parent for v in models.versions if v.number == models.wanted}
        kept |= {v.base for v in models.versions if v.number in kept}
        if old := [
            f"{kind}:{v.number}" for v in models.versions if v.number not in kept for kind in ("version", "file")
        ]:
            await self._redis.hdel(keys.MODELS, *old)

    async def _field(self, kind: str, number: int) -> bytes:
        if (stored := await self._redis.hget(keys.MODELS, f"{kind}:{number}")) is None:
            raise UnknownName(f"there is no model version {number}")
        return bytes(stored)
