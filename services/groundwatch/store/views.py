"""What each camera is known to see when it is aimed as it should be."""

import hashlib

from groundwatch.site import Site
from groundwatch.store import keys
from groundwatch.store.connection import Store

#: Enough for day, dusk, infrared and snow.
_KEPT = 8
_LIFE_S = 90 * 86400


class KnownViews:
    """Redrawing a camera's regions starts it afresh."""

    def __init__(self, store: Store, site: Site, camera: str) -> None:
        regions = sorted(zone.regions[camera] for zone in site.zones_of(camera).values())
        self._redis, self._key = store.redis, keys.views(camera, hashlib.sha256(str(regions).encode()).hexdigest()[:8])

    async def all(self) -> list[bytes]:
        await self._redis.expire(self._key, _LIFE_S)
        return list(await self._redis.lrange(self._key, 0, -1))

    async def add(self, view: bytes) -> None:
        await self._redis.lpush(self._key, view)
        await self._redis.ltrim(self._key, 0, _KEPT - 1)
