"""One process that hosts some of the services: its gRPC server, health, metrics and background tasks."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from groundwatch.channels import SERVER_OPTIONS
from groundwatch.errors import Unavailable
from groundwatch.settings import Settings
from groundwatch.site import Site
from groundwatch.store.connection import OUTAGES, Store, connect

log = logging.getLogger(__name__)

Job = Callable[[], Awaitable[object]]

_DRAIN_S = 1.0


class Process:
    def __init__(self, site: Site, store: Store, settings: Settings) -> None:
        self.site, self.store, self.settings = site, store, settings
        self.server = grpc.aio.server(options=SERVER_OPTIONS)
        self.service_names: list[str] = []
        self.jobs: list[Job] = []
        #: Unwound after the server and the jobs have stopped.
        self.cleanup = AsyncExitStack()
        self.address = ""

    def add_service(self, name: str, register: Callable[[Any, grpc.aio.Server], None], servicer: object) -> None:
        register(servicer, self.server)
        self.service_names.append(f"groundwatch.v1.{name}")

    def add_job(self, job: Job, every_s: float = 0.0) -> None:
        """Runs `job` again and again. Outages are waited out. Any other failure stops the whole process,
        which must never look alive while it is deaf."""
        self.jobs.append(lambda: repeat(job, every_s))


async def repeat(job: Job, every_s: float = 0.0) -> None:
    complained = False
    while True:
        try:
            await job()
            complained = False
            await asyncio.sleep(every_s)
        except (*OUTAGES, Unavailable) as error:
            if not complained:
                log.warning("waiting out an outage: %s", error)
            complained = True
            await asyncio.sleep(0.3)


@asynccontextmanager
async def running(services: Sequence[str], site: Site, settings: Settings) -> AsyncIterator[Process]:
    """Serves until the block ends, or until a job fails, which cancels the block."""
    store = await connect(settings.redis_url, settings.partitions)
    process = Process(site, store, settings)
    async with process.cleanup:
        process.cleanup.push_async_callback(store.redis.aclose)
        for service in services:
            await import_module(f"groundwatch.{service}.server").install(process)
        checks = await _listen(process)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job()) for job in process.jobs]  # type: ignore[arg-type,var-annotated]
            try:
                yield process
            finally:
                await checks.enter_graceful_shutdown()
                await process.server.stop(_DRAIN_S)
                for task in tasks:
                    task.cancel()


async def _listen(process: Process) -> Any:
    settings, server = process.settings, process.server
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection([*process.service_names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    try:
        process.address = f"{settings.host}:{server.add_insecure_port(f'{settings.host}:{settings.port}')}"
    except RuntimeError as error:
        raise Unavailable(f"cannot listen on {settings.host}:{settings.port}; choose another with --port") from error
    try:
        metrics, _ = start_http_server(settings.metrics_port, settings.host)
    except OSError as error:
        raise Unavailable(
            f"cannot listen on port {settings.metrics_port}; choose another with --metrics-port"
        ) from error
    process.cleanup.callback(metrics.shutdown)
    for name in process.service_names:
        await checks.set(name, health_pb2.HealthCheckResponse.SERVING)
    await server.start()
    return checks
