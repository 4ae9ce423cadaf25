"""One process that hosts some of the services: its gRPC server, health, metrics and background tasks."""

import asyncio
import gc
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from importlib import import_module
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from groundwatch.channels import server_options
from groundwatch.errors import Forbidden, Unavailable
from groundwatch.security.access import LOCAL, Access, Caller
from groundwatch.serving.doorkeeper import Doorkeeper, identify
from groundwatch.serving.http import listening, metrics_app
from groundwatch.serving.jobs import Job, patiently, repeat
from groundwatch.settings import Settings, join_address
from groundwatch.site import Site
from groundwatch.store.connection import Store, connect

#: Open calls, beyond the streams that the site's sources may have.
MAX_OTHER_CALLS = 256
_DRAIN_S = 1.0


class Process:
    def __init__(self, site: Site, store: Store, settings: Settings) -> None:
        self.site, self.store, self.settings = site, store, settings
        self.access = Access(settings.secrets.access) if settings.secrets else None
        self.server = grpc.aio.server(
            options=server_options(settings.max_connection_age_s),
            interceptors=[Doorkeeper(self.access)] if self.access else None,
            maximum_concurrent_rpcs=4 * len(site.sources) + MAX_OTHER_CALLS,
        )
        self.service_names: list[str] = []
        self.jobs: list[Callable[[], Coroutine[Any, Any, None]]] = []
        #: Unwound after the server and the jobs have stopped.
        self.cleanup = AsyncExitStack()
        self.port = 0
        self.console_url = ""

    @property
    def address(self) -> str:
        return join_address(self.settings.host, self.port)

    def add_service(self, name: str, register: Callable[[Any, grpc.aio.Server], None], servicer: object) -> None:
        register(servicer, self.server)
        self.service_names.append(f"groundwatch.v1.{name}")

    def add_job(self, job: Job, every_s: float = 0.0) -> None:
        """A failure other than an outage stops the whole process, which must never look alive while it is deaf."""
        self.jobs.append(partial(repeat, job, every_s))

    def caller(self, context: grpc.aio.ServicerContext) -> Caller:
        if found := identify(self.access, context.invocation_metadata()) if self.access else LOCAL:
            return found
        raise Forbidden("the credential has been revoked")


@asynccontextmanager
async def running(services: Sequence[str], site: Site, settings: Settings) -> AsyncIterator[Process]:
    """Serves until the block ends, or until a job fails, which cancels the block."""
    store = await patiently(lambda: connect(settings.redis_url, settings.partitions))
    process = Process(site, store, settings)
    async with process.cleanup:
        process.cleanup.push_async_callback(store.redis.aclose)
        _bind(process)
        for service in services:
            await import_module(f"groundwatch.{service}.server").install(process)
        metrics = listening(metrics_app(), settings.host, settings.metrics_port, "--metrics-port")
        await process.cleanup.enter_async_context(metrics)
        gc.freeze()  # Otherwise each full collection walks every imported module, and delays scores.
        checks = await _start(process)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job()) for job in process.jobs]
            try:
                yield process
            finally:
                await checks.enter_graceful_shutdown()
                await process.server.stop(_DRAIN_S)
                for task in tasks:
                    task.cancel()


def _bind(process: Process) -> None:
    address, secrets = join_address(process.settings.host, process.settings.port), process.settings.secrets
    try:
        if secrets:
            tls = grpc.ssl_server_credentials([(secrets.key.read_bytes(), secrets.certificate.read_bytes())])
            process.port = process.server.add_secure_port(address, tls)
        else:
            process.port = process.server.add_insecure_port(address)
    except RuntimeError as error:
        raise Unavailable(f"cannot listen on {address}; choose another port with --port") from error


async def _start(process: Process) -> Any:
    checks, server = health.aio.HealthServicer(), process.server
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection([*process.service_names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    for name in process.service_names:
        await checks.set(name, health_pb2.HealthCheckResponse.SERVING)
    await server.start()
    return checks
