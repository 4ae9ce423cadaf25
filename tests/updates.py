"""Changes the model under a running cluster."""

import asyncio

import numpy as np

from groundwatch.adaptation.heads import Heads
from groundwatch.model.layout import Mode
from groundwatch.store.connection import connect
from groundwatch.store.models import Registry
from servers import wait_for


def churn(cluster, updates):
    """Publishes updates and a corrupt file, restarts a Triton and rolls back. Every scorer must follow each time."""
    scorers, (restarted, other) = cluster.replicas["fusion"], cluster.replicas["triton"]

    def until_serving(number):
        wait_for(lambda: all(each.metric("model_version") == number for each in scorers), 60)
        seen = len(cluster.scores)
        wait_for(lambda: any(each.model_version == number for each in cluster.scores[seen:]))

    for number in range(2, updates + 2):
        _with_registry(cluster, _publish)
        until_serving(number)
    _with_registry(cluster, lambda registry: _publish(registry, corrupt=True))
    wait_for(lambda: all(each.metric("refused_models_total") for each in scorers))
    until_serving(updates + 1)

    restarted.kill()
    restarted.start()
    other.kill()  # Only the one that has forgotten every update is left.
    until_serving(updates + 1)
    other.start()

    for number in (updates + 1, updates):
        _with_registry(cluster, Registry.roll_back)
        until_serving(number)


async def _publish(registry, corrupt=False):
    parent = await registry.version(await registry.wanted())
    content = await registry.file(parent.number)
    head = (heads := Heads.read(content)).networks[Mode.FUSED]
    content = heads.with_head(Mode.FUSED, head.moved(np.float32(1e-7) * head.weights)).written_into(content)
    assert await registry.publish(parent, content[: len(content) // (1 + corrupt)], "a small change", {})


def _with_registry(cluster, action):
    async def run():
        store = await connect(cluster.redis.url)
        await action(Registry(store))
        await store.redis.aclose()

    asyncio.run(run())
