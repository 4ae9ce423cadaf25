"""The fusion service: takes its share of the partitions, scores them, and serves the event API."""

import asyncio
import uuid
from contextlib import suppress

from groundwatch.fusion.api import EventService
from groundwatch.fusion.inference import Inference
from groundwatch.fusion.scorer import BACKLOG, PartitionScorer
from groundwatch.serving.first_model import registry_with_model
from groundwatch.serving.process import Process, repeat
from groundwatch.store import ledger
from groundwatch.store.align import Aligner
from groundwatch.store.connection import OUTAGES
from groundwatch.store.keys import Partition
from groundwatch.v1 import events_pb2_grpc

_CALL_IN_S = 1.0


async def install(process: Process) -> None:
    site, store, name = process.site, process.store, uuid.uuid4().hex
    inference = Inference(await registry_with_model(process), site.preset, process.settings.triton_url)
    process.cleanup.push_async_callback(inference.close)
    await inference.reconcile()
    aligner = Aligner(store, site)

    async def score_own_share() -> None:
        running: dict[Partition, asyncio.Task] = {}

        async def rebalance() -> None:
            share = set(await ledger.share_of(store, name))
            for partition in running.keys() - share:
                running.pop(partition).cancel()
                BACKLOG.labels(partition.number).set(0)
            for partition in share - running.keys():
                running[partition] = group.create_task(
                    repeat(PartitionScorer(store, site, partition, aligner, inference).run)
                )

        async with asyncio.TaskGroup() as group:
            await repeat(rebalance, _CALL_IN_S)

    async def leave() -> None:
        with suppress(*OUTAGES):
            await ledger.leave(store, name)

    process.add_job(score_own_share)
    process.add_job(inference.reconcile, every_s=0.5)
    process.cleanup.push_async_callback(leave)
    process.add_service("EventService", events_pb2_grpc.add_EventServiceServicer_to_server, EventService(store))
