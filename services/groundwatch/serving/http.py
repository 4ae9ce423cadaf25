"""HTTP listeners, among them the one for metrics and probes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from ssl import SSLContext

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from groundwatch.errors import Unavailable


@asynccontextmanager
async def listening(
    app: web.Application, host: str, port: int, option: str, tls: SSLContext | None = None
) -> AsyncIterator[int]:
    """Yields the port. `option` is the one that chooses it."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port, ssl_context=tls).start()
        except OSError as error:
            raise Unavailable(f"cannot listen on {host}:{port}; choose another port with {option}") from error
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


def metrics_app() -> web.Application:
    """It answers from the event loop, so a process whose loop is stuck fails its probe."""

    async def alive(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    app = web.Application()
    app.add_routes([web.get("/metrics", make_aiohttp_handler()), web.get("/healthz", alive)])
    return app
