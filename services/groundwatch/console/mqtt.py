"""Keeps an MQTT broker told of the site's events and states."""

import asyncio
import json
import logging
import ssl
from contextlib import suppress
from functools import partial
from urllib.parse import unquote, urlsplit

import aiomqtt

from groundwatch import urls
from groundwatch.console.status import status_of
from groundwatch.console.topics import Topics, on_off
from groundwatch.console.webhooks import ALERTS, LONGEST_WAIT_S, alert_json
from groundwatch.serving.jobs import repeat
from groundwatch.site import Mqtt, Site
from groundwatch.store.alarms import zones_in_alarm
from groundwatch.store.arming import Armings
from groundwatch.store.connection import Store
from groundwatch.store.delivery import Delivery
from groundwatch.v1.events_pb2 import Event

log = logging.getLogger(__name__)

_KEEPALIVE_S = 20
_COMMANDS = {b"ON": True, b"OFF": False, b"SCHEDULE": None}


class MqttSender:
    def __init__(self, store: Store, site: Site, mqtt: Mqtt) -> None:
        self._store, self._site, self._mqtt, self._topics = store, site, mqtt, Topics(site)
        self._url = urlsplit(urls.expand(mqtt.url))
        self.delivery = Delivery(store, "mqtt")
        self._retained: dict[str, str] = {}
        self._wait_s = 0.0

    async def run(self) -> None:
        """One connection's worth, and then a wait."""
        try:
            async with self._client() as client:
                try:
                    await self._serve(client)
                finally:  # A broker sends the will only when a client vanishes.
                    with suppress(aiomqtt.MqttError):
                        await client.publish(self._topics.availability, "offline", 1, retain=True, timeout=1)
        except* aiomqtt.MqttError as errors:
            ALERTS.labels("mqtt", "failed").inc()
            if not self._wait_s:
                log.warning("MQTT at %s: %s; trying on", urls.place(self._mqtt.url), errors.exceptions[0])
            self._wait_s = min(2 * self._wait_s + 0.25, LONGEST_WAIT_S)
        await asyncio.sleep(self._wait_s)

    def _client(self) -> aiomqtt.Client:
        url, secure = self._url, self._url.scheme == "mqtts"
        return aiomqtt.Client(
            url.hostname or "",
            url.port or (8883 if secure else 1883),
            username=url.username and unquote(url.username),
            password=url.password and unquote(url.password),
            identifier=self._topics.device_id,  # A replica that takes over displaces the old connection.
            will=aiomqtt.Will(self._topics.availability, "offline", qos=1, retain=True),
            keepalive=_KEEPALIVE_S,
            tls_context=ssl.create_default_context() if secure else None,
            max_queued_incoming_messages=100,
        )

    async def _serve(self, client: aiomqtt.Client) -> None:
        topics, alarming = self._topics, await zones_in_alarm(self._store)
        self._retained, self._wait_s = {}, 0.0
        alarms = {topics.zone(name, "alarm"): on_off(name in alarming) for name in self._site.zones}
        await self._retain(client, {topics.availability: "online"} | topics.discovery(self._mqtt.allow_arming) | alarms)
        async with asyncio.TaskGroup() as group:
            group.create_task(repeat(partial(self.delivery.run, partial(self._take, client))))
            group.create_task(repeat(partial(self._tell_states, client), every_s=1))
            group.create_task(repeat(partial(self._obey, client)))

    async def _take(self, client: aiomqtt.Client, event: Event) -> None:
        if alert := alert_json(self._site, event):
            await client.publish(self._topics.events, json.dumps(alert), qos=1)
            ALERTS.labels("mqtt", "delivered").inc()
        if event.HasField("alarm"):
            alarm = event.alarm.alarm
            active = alarm.active or (alarm.late and alarm.zone in await zones_in_alarm(self._store))
            await self._retain(client, {self._topics.zone(alarm.zone, "alarm"): on_off(active)})

    async def _tell_states(self, client: aiomqtt.Client) -> None:
        states = {self._topics.scoring: on_off(False)}  # Which stands if Redis is away.
        try:
            states = self._topics.states(await status_of(self._store, self._site))
        finally:
            await self._retain(client, states)

    async def _obey(self, client: aiomqtt.Client) -> None:
        """Reading is also what notices a lost connection."""
        zones = {self._topics.zone(name, "armed/set"): name for name in self._site.zones if self._mqtt.allow_arming}
        if zones:
            await client.subscribe([(topic, 1) for topic in zones])
        async for message in client.messages:
            # A retained command would disarm the zone again at every reconnect.
            if not message.retain and (zone := zones.get(message.topic.value)) and message.payload in _COMMANDS:
                await Armings(self._store, self._site).set(zone, _COMMANDS[message.payload], "MQTT")

    async def _retain(self, client: aiomqtt.Client, values: dict[str, str]) -> None:
        for topic, value in values.items():
            if self._retained.get(topic) != value:
                await client.publish(topic, value, qos=1, retain=True)
                self._retained[topic] = value
