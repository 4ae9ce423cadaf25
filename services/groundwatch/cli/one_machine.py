"""`up` and `demo`: every service in one process."""

import asyncio
import json
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from secrets import token_hex

from groundwatch import urls
from groundwatch.channels import Target
from groundwatch.event_text import event_json, event_line
from groundwatch.private_redis import private_redis
from groundwatch.progress import stderr
from groundwatch.security.access import Caller, token_hash
from groundwatch.security.secrets import Credential
from groundwatch.serving.jobs import repeat
from groundwatch.serving.process import Process, running
from groundwatch.settings import Settings, join_address
from groundwatch.site import Site
from groundwatch.store import feeds

SERVICES = ("seismic", "flow", "fusion", "adaptation", "console")


async def run_up(
    site: Site, settings: Settings, data: Path, sources: Sequence[str], record: Path | None, as_json: bool
) -> None:
    for name in sources:
        urls.expand(site.sources[name].url or "")  # Fails on a missing variable before anything has started.
    async with _all_services(site, settings, data, as_json) as process:
        if sources:
            from groundwatch.gateway.live import feed

            target = _own_target(process)
            await feed(site, sources, target, target, record)
        await asyncio.Event().wait()


async def run_demo(settings: Settings, seconds: int | None, as_json: bool) -> None:
    from groundwatch.gateway.links import uplinks
    from groundwatch.gateway.replay import replay, shift_to_now
    from groundwatch.simulator.demo import demo_recording

    recording = demo_recording()
    with tempfile.TemporaryDirectory(prefix="groundwatch-demo-") as data:
        async with _all_services(recording.site, settings, Path(data), as_json) as process:
            stderr.print("The site is simulated. Somebody will cross it in a few seconds.")
            target = _own_target(process)
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    while True:
                        async with uplinks(recording.site, recording.files, target, target) as links:
                            await replay(recording, links, shift_windows=shift_to_now(recording, 1))


@asynccontextmanager
async def _all_services(site: Site, settings: Settings, data: Path, as_json: bool) -> AsyncIterator[Process]:
    """Prints events for as long as the block runs."""
    async with AsyncExitStack() as stack:
        if not settings.redis_url:
            settings = replace(settings, redis_url=await stack.enter_async_context(private_redis(data)))
        process = await stack.enter_async_context(running(SERVICES, site, settings))
        feed = await feeds.event_feed(process.store)

        async def show() -> None:
            async for event in feeds.events(feed):
                if line := json.dumps(event_json(event)) if as_json else event_line(event):
                    print(line, flush=True)

        group = await stack.enter_async_context(asyncio.TaskGroup())
        stack.callback(group.create_task(repeat(show)).cancel)
        zones = f"{len(site.zones)} zone{'s' * (len(site.zones) > 1)}"
        stderr.print(f"Watching {zones}. Console: {process.console_url}  gRPC: {process.address}  Ctrl-C stops.")
        yield process


def _own_target(process: Process) -> Target:
    """Under TLS, the gateway in this process gets a credential that is never written down."""
    host, secrets = process.settings.host, process.settings.secrets
    address = join_address({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), process.port)
    if not secrets or not process.access:
        return Target(address)
    credential = Credential(name="up", token=token_hex(24), authority=secrets.authority.read_text())
    process.access.own[token_hash(credential.token)] = Caller(name="up", role="gateway")
    return Target(address, credential, "localhost")
