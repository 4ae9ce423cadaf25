"""Posts events to signed webhooks, and a heartbeat for as long as windows are being scored."""

import asyncio
import hashlib
import hmac
import json
import logging
import time
from typing import Any

import aiohttp
from prometheus_client import Counter

from groundwatch import urls
from groundwatch.console.status import is_scoring
from groundwatch.event_text import event_json
from groundwatch.grid import to_text
from groundwatch.site import Heartbeat, Site, Webhook
from groundwatch.store.connection import Store
from groundwatch.v1.events_pb2 import AlarmEvent, Event

log = logging.getLogger(__name__)

ALERTS = Counter("groundwatch_alerts", "Tries to deliver an event or a heartbeat.", ["receiver", "outcome"])
for _outcome in ("delivered", "failed", "given_up"):
    ALERTS.labels("webhook", _outcome)
LONGEST_WAIT_S = 15.0
_TIMEOUT = aiohttp.ClientTimeout(10)
#: These say that one event is at fault. It is given up after a few tries, so that it holds up no later one.
_REJECTIONS, _REJECTED_TRIES = (400, 413, 422), 3


def alert_json(site: Site, event: Event) -> dict[str, Any] | None:
    """None for an alarm's updates, which tell a receiver nothing new."""
    return None if event.alarm.change == AlarmEvent.UPDATE else {"version": 1, "site": site.name} | event_json(event)


class WebhookSender:
    def __init__(self, site: Site, webhook: Webhook, session: aiohttp.ClientSession) -> None:
        self._site, self._session, self._place = site, session, urls.place(webhook.url)
        self._url, self._secret = urls.expand(webhook.url), urls.expand(webhook.secret).encode()

    async def take(self, event: Event) -> None:
        """Returns when the receiver has the event."""
        if (alert := alert_json(self._site, event)) is None:
            return
        body, tries, rejections = json.dumps(alert).encode(), 0, 0
        while (problem := await _post(self._session, self._url, body, self._headers(event.id, body), "webhook")) != 0:
            rejections += problem in _REJECTIONS
            if rejections == _REJECTED_TRIES:
                ALERTS.labels("webhook", "given_up").inc()
                return log.error(
                    "the webhook at %s rejects event %s with %s; skipping it", self._place, event.id, problem
                )
            if not tries:
                log.warning("the webhook at %s failed with %s; trying on", self._place, problem)
            await asyncio.sleep(min(0.25 * 2 ** min(tries, 10), LONGEST_WAIT_S))
            tries += 1

    def _headers(self, event_id: str, body: bytes) -> dict[str, str]:
        now = str(int(time.time()))
        signature = hmac.new(self._secret, f"{now}.".encode() + body, hashlib.sha256).hexdigest()
        return {
            "Groundwatch-Id": event_id,
            "Groundwatch-Timestamp": now,
            "Groundwatch-Signature": f"sha256={signature}",
        }


class HeartbeatSender:
    def __init__(self, store: Store, site: Site, heartbeat: Heartbeat, session: aiohttp.ClientSession) -> None:
        self._store, self._site, self._heartbeat, self._session = store, site, heartbeat, session
        self._url = urls.expand(heartbeat.url)

    async def beat(self) -> None:
        wait_s = self._heartbeat.every_s
        if await is_scoring(self._store, self._site):
            beat = {"version": 1, "site": self._site.name, "type": "heartbeat", "time_utc": to_text(time.time_ns())}
            if problem := await _post(self._session, self._url, json.dumps(beat).encode(), {}, "heartbeat"):
                log.warning("the heartbeat to %s failed with %s", urls.place(self._heartbeat.url), problem)
        else:
            wait_s = min(wait_s, 1)
        await asyncio.sleep(wait_s)


async def _post(session: aiohttp.ClientSession, url: str, body: bytes, headers: dict[str, str], kind: str) -> int | str:
    """0, or what went wrong: a status, or the name of an error, whose text could hold a secret URL."""
    problem: int | str
    try:
        headers = headers | {"Content-Type": "application/json"}
        async with session.post(url, data=body, headers=headers, allow_redirects=False, timeout=_TIMEOUT) as response:
            problem = 0 if 200 <= response.status < 300 else response.status
    except (aiohttp.ClientError, TimeoutError) as error:
        problem = type(error).__name__
    ALERTS.labels(kind, "failed" if problem else "delivered").inc()
    return problem
