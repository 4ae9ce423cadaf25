"""The fusion service: takes its share of the partitions, scores them, and serves the event API."""

import asyncio
import uuid
from contextlib import suppress

from prometheus_client import Gauge

from groundwatch.fusion.api import EventService
from groundwatch.fusion.inference import Inference
from groundwatch.fusion.scorer import PartitionScorer
from groundwatch.serving.first_model import registry_with_model
from groundwatch.serving.jobs import patiently, repeat
from groundwatch.serving.process import Process
from groundwatch.store import ledger
from groundwatch.store.align import Aligner
from groundwatch.store.arming import Armings
from groundwatch.store.connection import OUTAGES
from groundwatch.store.keys import Partition
from groundwatch.v1 import events_pb2_grpc

_CALL_IN_S = 1.0

BACKLOG = Gauge("groundwatch_backlog_windows", "Zone windows that wait in this scorer's partitions.")
BACKLOG_AGE = Gauge("groundwatch_backlog_age_seconds", "How long the oldest of them has waited.")
PARTITIONS = Gauge("groundwatch_partitions", "Partitions that this scorer works on.")


async def install(process: Process) -> None:
    site, store, name = process.site, process.store, uuid.uuid4().hex
    inference = Inference(await registry_with_model(process), site.preset, process.settings)
    process.cleanup.push_async_callback(inference.close)
    await patiently(inference.reconcile)
    aligner, armings = Aligner(store, site), Armings(store, site)
    await armings.refresh()

    async def score_own_share() -> None:
        running: dict[Partition, asyncio.Task] = {}

        async def rebalance() -> None:
            share = set(await ledger.share_of(store, name))
            for partition in running.keys() - share:
                running.pop(partition).cancel()
            for partition in share - running.keys():
                running[partition] = group.create_task(
                    repeat(PartitionScorer(store, site, partition, aligner, inference, armings).run)
                )
            backlogs = [await ledger.backlog(store, partition) for partition in share]
            BACKLOG.set(sum(count for count, _ in backlogs))
            BACKLOG_AGE.set(max((age_s for _, age_s in backlogs), default=0))
            PARTITIONS.set(len(share))

        async with asyncio.TaskGroup() as group:
            await repeat(rebalance, _CALL_IN_S)

    async def leave() -> None:
        with suppress(*OUTAGES):
            await ledger.leave(store, name)

    process.add_job(score_own_share)
    process.add_job(inference.reconcile, every_s=1)
    process.add_job(armings.refresh, every_s=1)
    process.cleanup.push_async_callback(leave)
    process.add_service("EventService", events_pb2_grpc.add_EventServiceServicer_to_server, EventService(process))
