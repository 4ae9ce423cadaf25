"""What is published on MQTT: the topics, their retained values, and Home Assistant's description of them."""

import hashlib
import json
from typing import Any
from urllib.parse import quote

from groundwatch.event_text import state_label
from groundwatch.site import Site
from groundwatch.v1.console_pb2 import Status
from groundwatch.wire import to_mode


def on_off(value: bool) -> str:
    return "ON" if value else "OFF"


class Topics:
    """Names are percent-encoded, so that one with a slash or a wildcard stays a single level."""

    def __init__(self, site: Site) -> None:
        self._site, self._root = site, f"groundwatch/{quote(site.name, safe='')}"
        self.availability, self.events, self.scoring = (
            f"{self._root}/{each}" for each in ("availability", "events", "scoring")
        )
        self.device_id = f"groundwatch_{_digest(site.name)}"

    def zone(self, name: str, leaf: str) -> str:
        return f"{self._root}/zone/{quote(name, safe='')}/{leaf}"

    def health(self, source: str) -> str:
        return f"{self._root}/source/{quote(source, safe='')}/health"

    def states(self, status: Status) -> dict[str, str]:
        """All but the alarms, which follow the events so that a short one is never skipped."""
        states = {self.scoring: on_off(status.scoring)} | {
            self.health(each.source): state_label(each) for each in status.sources
        }
        for each in status.zones:
            states[self.zone(each.zone, "armed")] = on_off(each.armed)
            states[self.zone(each.zone, "mode")] = to_mode(each.mode).label if each.mode else "blind"
        return states

    def discovery(self, allow_arming: bool) -> dict[str, str]:
        problem = {"device_class": "problem", "entity_category": "diagnostic"}
        # The availability topic is a sensor too, since an entity that turns unavailable triggers little.
        connected = {"device_class": "connectivity", "payload_on": "online", "payload_off": "offline"}
        entities = [
            self._entity("binary_sensor", "Connected", self.availability, connected),
            self._entity("binary_sensor", "Scoring", self.scoring, {"device_class": "running"}),
        ]
        for name in self._site.sources:
            faulty = problem | {"value_template": "{{ 'OFF' if value in ('ok', 'waiting') else 'ON' }}"}
            entities.append(self._entity("binary_sensor", f"{name} fault", self.health(name), faulty))
        for name in self._site.zones:
            blind = problem | {"value_template": "{{ 'ON' if value == 'blind' else 'OFF' }}"}
            command = {"command_topic": self.zone(name, "armed/set")} if allow_arming else {}
            entities += [
                self._entity(
                    "binary_sensor", f"{name} person", self.zone(name, "alarm"), {"device_class": "occupancy"}
                ),
                self._entity("binary_sensor", f"{name} blind", self.zone(name, "mode"), blind),
                self._entity(
                    "switch" if command else "binary_sensor", f"{name} armed", self.zone(name, "armed"), command
                ),
            ]
        return dict(entities)

    def _entity(self, component: str, name: str, topic: str, more: dict[str, str]) -> tuple[str, str]:
        config: dict[str, Any] = {
            "name": name,
            "unique_id": f"{self.device_id}_{_digest(topic)}",
            "state_topic": topic,
            "qos": 1,
            "device": {"identifiers": [self.device_id], "name": f"Groundwatch {self._site.name}"},
        }
        if topic != self.availability:
            config["availability_topic"] = self.availability
        return f"homeassistant/{component}/{self.device_id}/{_digest(topic)}/config", json.dumps(config | more)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
