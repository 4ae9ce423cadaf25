"""Connects to Redis or Redis Cluster, and checks that what it holds is ours to read."""

from dataclasses import dataclass
from importlib import resources
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.asyncio import Redis, RedisCluster
from redis.asyncio.connection import DefaultParser
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from groundwatch.errors import BadInput, Unavailable
from groundwatch.store import keys
from groundwatch.store.keys import Partition

#: What a Redis that is away, loading, full or failing over raises. Trying again later is right for all.
OUTAGES = (
    redis.ConnectionError,
    redis.TimeoutError,
    redis.ReadOnlyError,
    redis.OutOfMemoryError,
    redis.exceptions.ClusterError,
    redis.exceptions.RedisClusterException,
    redis.exceptions.TryAgainError,
)
# redis-py has no class for a full disk, too few replicas, a failover during a blocking read, or a slow script.
DefaultParser.EXCEPTION_CLASSES.update(
    dict.fromkeys(("MISCONF", "NOREPLICAS", "UNBLOCKED", "BUSY"), redis.ReadOnlyError)
)


@dataclass(frozen=True)
class Store:
    #: A `Redis` or a `RedisCluster`, which have the same commands and no common type.
    redis: Any
    partitions: list[Partition]

    def partition_of(self, zone: str) -> Partition:
        return Partition.of(zone, len(self.partitions))

    def script(self, name: str) -> Any:
        return self.redis.register_script(resources.files(__package__).joinpath(f"{name}.lua").read_text())

    async def now_ms(self) -> int:
        """Redis's clock, which all replicas share."""
        return int(
            await self.redis.eval("local t = redis.call('TIME') return t[1] * 1000 + t[2] / 1000", 1, keys.LAYOUT)
        )


async def connect(url: str, partitions: int = 1) -> Store:
    """`partitions` counts only when Redis is empty, because zones cannot move between partitions."""
    settings: dict[str, Any] = {
        "socket_timeout": 3,
        "socket_connect_timeout": 2,
        "retry": Retry(NoBackoff(), 1),
        "protocol": 2,
        "max_connections": 10_000,
    }
    try:
        client: Any = Redis.from_url(url, **settings)
    except ValueError as error:
        raise BadInput("the Redis URL must start with redis://, rediss:// or unix://") from error
    try:
        info = await client.info()
        if int(str(info["redis_version"]).split(".")[0]) < 7:
            raise BadInput(f"Redis 7 or later is needed, and this is {info['redis_version']}")
        if info.get("cluster_enabled"):
            await client.aclose()
            client = RedisCluster.from_url(url, **settings)
        await client.hsetnx(keys.LAYOUT, "format", keys.FORMAT_VERSION)
        await client.hsetnx(keys.LAYOUT, "partitions", partitions)
        found, count = map(int, await client.hmget(keys.LAYOUT, "format", "partitions"))
    except OUTAGES as error:
        await client.aclose()
        place = urlsplit(url)
        raise Unavailable(f"cannot use Redis at {place.netloc.rpartition('@')[2] or place.path}: {error}") from error
    if found != keys.FORMAT_VERSION:
        raise BadInput(f"Redis holds data of format {found}, and this release reads {keys.FORMAT_VERSION}")
    return Store(client, [Partition(number) for number in range(count)])
