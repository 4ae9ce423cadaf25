"""Runs a live command: its event loop, its signals and its log."""

import asyncio
import json
import logging
import signal
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import uvloop

from groundwatch.grid import to_text
from groundwatch.serving.process import running
from groundwatch.settings import Settings
from groundwatch.site import Site

log = logging.getLogger(__name__)


class _JsonLines(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {"time": to_text(int(record.created * 1e9)), "level": record.levelname.lower(), "service": self._service}
        line |= {"logger": record.name, "message": record.getMessage()}
        return json.dumps(line | ({"exception": self.formatException(record.exc_info)} if record.exc_info else {}))


def run(work: Coroutine[Any, Any, None], service: str = "") -> None:
    """Runs until `work` ends. Ctrl-C or SIGTERM cancels it, once, and lets it clean up.

    A single service logs JSON lines. The other commands are watched by people, and log only trouble.
    """
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines(service) if service else logging.Formatter("%(asctime)s  %(message)s", "%H:%M:%S"))
    logging.basicConfig(level=logging.INFO if service else logging.WARNING, handlers=[handler])

    async def until_signalled() -> None:
        task = asyncio.ensure_future(work)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # As under nohup.
                asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        with suppress(asyncio.CancelledError):
            await task

    uvloop.run(until_signalled())


async def run_service(service: str, site: Site, settings: Settings) -> None:
    async with running([service], site, settings) as process:
        log.info("listening on %s %s", process.address, process.console_url)
        await asyncio.Event().wait()
