"""What the live commands do once their options are read."""

import asyncio
import json
import logging
import signal
import tempfile
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundwatch.errors import BadInput
from groundwatch.grid import SECOND_NS, to_datetime, to_text
from groundwatch.private_redis import private_redis
from groundwatch.progress import bar, stderr
from groundwatch.serving.process import Process, repeat, running
from groundwatch.settings import Settings
from groundwatch.site import Site
from groundwatch.store import feeds
from groundwatch.v1.events_pb2 import AlarmEvent, Event
from groundwatch.wire import to_mode

if TYPE_CHECKING:
    from groundwatch.recording.recording import Recording

log = logging.getLogger(__name__)

SERVICES = ("seismic", "flow", "fusion", "adaptation")


def run(work: Coroutine[Any, Any, None], quiet: bool = False) -> None:
    """Runs until `work` ends. Ctrl-C or SIGTERM cancels it, once, and lets it clean up."""
    logging.basicConfig(
        level=logging.WARNING if quiet else logging.INFO, format="%(asctime)s %(levelname)s %(message)s"
    )

    async def until_signalled() -> None:
        task = asyncio.ensure_future(work)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(until_signalled())


async def run_service(service: str, site: Site, settings: Settings) -> None:
    async with running([service], site, settings) as process:
        log.info("%s is listening on %s", service, process.address)
        await asyncio.Event().wait()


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
                if line := _as_json(event) if as_json else _for_people(event):
                    print(line, flush=True)

        group = await stack.enter_async_context(asyncio.TaskGroup())
        stack.callback(group.create_task(repeat(show)).cancel)
        stderr.print(f"Watching {len(site.zones)} zones. gRPC is listening on {process.address}. Ctrl-C stops.")
        yield process


async def run_up(site: Site, settings: Settings, data: Path, as_json: bool) -> None:
    async with _all_services(site, settings, data, as_json):
        await asyncio.Event().wait()


async def run_demo(seconds: int | None, as_json: bool) -> None:
    from groundwatch.gateway.links import uplinks
    from groundwatch.gateway.replay import replay, shift_to_now
    from groundwatch.simulator.demo import demo_recording

    recording = demo_recording()
    with tempfile.TemporaryDirectory(prefix="groundwatch-demo-") as data, suppress(TimeoutError):
        async with _all_services(recording.site, Settings("", port=0, metrics_port=0), Path(data), as_json) as process:
            stderr.print("The site is simulated. Somebody will cross it in a few seconds.")
            async with asyncio.timeout(seconds):
                while True:
                    async with uplinks(recording.site, recording.files, process.address, process.address) as links:
                        await replay(recording, links, shift_windows=shift_to_now(recording, 1))


async def run_replay(
    recording: "Recording",
    sources: list[str],
    addresses: tuple[str, str],
    speed: float,
    keep_time: bool,
    chunk_s: float,
) -> None:
    from groundwatch.gateway.links import uplinks
    from groundwatch.gateway.replay import replay, shift_to_now

    if keep_time and not recording.has_clock:
        raise BadInput("the recording's files carry no clock, so --keep-time has no times to keep")
    shift = 0 if keep_time else shift_to_now(recording, speed)
    with bar() as progress:
        task = progress.add_task("Replaying", total=recording.duration_s or None)
        async with uplinks(recording.site, sources, *addresses) as links:
            await replay(
                recording,
                links,
                shift_windows=shift,
                speed=speed,
                chunk_s=chunk_s,
                on_progress=lambda seconds: progress.update(task, completed=seconds),
            )
    for name, link in links.items():
        if unscored := link.repeated_windows + link.ack.dropped_windows:
            stderr.print(
                f"warning: {name}: {unscored} zone windows were not scored, because the services were already past their time"
            )
    stderr.print(f"Replayed {recording.duration_s:.0f} s from {len(links)} sources.")


def _as_json(event: Event) -> str:
    alarm = event.alarm.alarm
    return json.dumps(
        {
            "type": "alarm",
            "change": AlarmEvent.Change.Name(event.alarm.change).lower(),
            "id": alarm.id,
            "zone": alarm.zone,
            "start_utc": to_text(alarm.start_ns),
            "end_utc": to_text(alarm.end_ns),
            "score": round(alarm.score, 4),
            "mode": to_mode(alarm.mode).label,
            "late": alarm.late,
        }
    )


def _for_people(event: Event) -> str | None:
    alarm = event.alarm.alarm
    if event.alarm.change == AlarmEvent.START:
        late = "  (from late data)" * alarm.late
        return f"{_local(alarm.raised_ns)}  ALARM  {alarm.zone}  score {alarm.score:.2f}  {to_mode(alarm.mode).label}{late}"
    if event.alarm.change == AlarmEvent.END:
        return f"{_local(alarm.end_ns)}  clear  {alarm.zone}  after {(alarm.end_ns - alarm.start_ns) / SECOND_NS:.0f} s"
    return None


def _local(time_ns: int) -> str:
    return f"{to_datetime(time_ns).astimezone():%H:%M:%S}"
