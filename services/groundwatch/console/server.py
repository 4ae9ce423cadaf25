"""The console service. All replicas watch health and serve the page; one at a time keeps evidence and alerts."""

import asyncio
import uuid
from contextlib import suppress
from functools import partial

import aiohttp

from groundwatch.console.api import ConsoleService
from groundwatch.console.evidence import Collector
from groundwatch.console.health import LOOKS
from groundwatch.console.monitor import Monitor
from groundwatch.console.mqtt import MqttSender
from groundwatch.console.protection import protected_app
from groundwatch.console.routes import Routes
from groundwatch.console.webhooks import HeartbeatSender, WebhookSender
from groundwatch.serving.http import listening
from groundwatch.serving.jobs import Job, repeat
from groundwatch.serving.process import Process
from groundwatch.settings import join_address
from groundwatch.store.arming import Armings
from groundwatch.store.connection import OUTAGES, Store
from groundwatch.store.delivery import Delivery, hold_lease
from groundwatch.store.evidence import EvidenceShelf
from groundwatch.v1 import console_pb2_grpc


async def install(process: Process) -> None:
    store, site, settings, name = process.store, process.site, process.settings, uuid.uuid4().hex
    monitor = Monitor(store, site)
    process.add_job(monitor.look, every_s=site.health_delay_s / LOOKS)
    process.add_job(monitor.check_aim, every_s=site.health_delay_s / 2)
    process.add_job(Armings(store, site).log_schedule, every_s=2)
    process.add_job(EvidenceShelf(store, site.evidence).prune, every_s=60)
    process.add_job(partial(_while_leading, store, name, await _deliveries(process)), every_s=1)
    process.cleanup.push_async_callback(_step_down, store, name)
    process.add_service(
        "ConsoleService", console_pb2_grpc.add_ConsoleServiceServicer_to_server, ConsoleService(process, monitor)
    )

    app = protected_app(process.access)
    app.add_routes(Routes(store, site, monitor).table())
    tls = settings.secrets.server_context() if settings.secrets else None
    page = listening(app, settings.host, settings.console_port, "--console-port", tls)
    port = await process.cleanup.enter_async_context(page)
    process.console_url = f"{'https' if tls else 'http'}://{join_address(settings.host, port)}"


async def _deliveries(process: Process) -> list[Job]:
    """Each receiver has its own task and its own place in the events, so a dead one delays no other."""
    store, site, alerts = process.store, process.site, process.site.alerts
    session = await process.cleanup.enter_async_context(aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()))
    takers = {"evidence": Collector(store, site).take}
    takers |= {f"{each.url} {each.secret}": WebhookSender(site, each, session).take for each in alerts.webhooks}
    jobs: list[Job] = []
    for receiver, take in takers.items():
        delivery = Delivery(store, receiver)
        await delivery.enrol()
        jobs.append(partial(delivery.run, take))
    if alerts.mqtt:
        mqtt = MqttSender(store, site, alerts.mqtt)
        await mqtt.delivery.enrol()
        jobs.append(mqtt.run)
    if alerts.heartbeat:
        jobs.append(HeartbeatSender(store, site, alerts.heartbeat, session).beat)
    return jobs


async def _while_leading(store: Store, name: str, jobs: list[Job]) -> None:
    if not await hold_lease(store, name):
        return
    async with asyncio.TaskGroup() as group:
        tasks, leading = [group.create_task(repeat(job)) for job in jobs], True
        while leading:
            await asyncio.sleep(1)
            with suppress(*OUTAGES):  # Nobody else can take the lease from a Redis that is away.
                leading = await hold_lease(store, name)
        for task in tasks:
            task.cancel()


async def _step_down(store: Store, name: str) -> None:
    with suppress(*OUTAGES):
        await hold_lease(store, name, for_ms=1)
