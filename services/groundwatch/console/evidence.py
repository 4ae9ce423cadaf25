"""Copies what the sensors sensed around the start of an alarm out of their rings."""

import asyncio
import base64
from typing import Any

import cv2
import numpy as np

from groundwatch.grid import SECOND_NS
from groundwatch.pictures import from_jpeg, to_jpeg
from groundwatch.site import Box, Camera, Site
from groundwatch.store.connection import Store
from groundwatch.store.evidence import EvidenceShelf
from groundwatch.store.sources import Glimpse, glimpses
from groundwatch.v1.events_pb2 import AlarmEvent, Event

FORMAT_VERSION = 1
#: Around the moment at which the alarm was raised.
_BEFORE_S, _AFTER_S = 9, 6
_PICTURES_BEFORE_S = 4
_WIDEST = 320
#: Blue, green, red.
_MOTION, _OUTLINE = np.array([0, 170, 255], np.float32), (235, 200, 120)


class Collector:
    def __init__(self, store: Store, site: Site) -> None:
        self._store, self._site, self._shelf = store, site, EvidenceShelf(store, site.evidence)

    async def take(self, event: Event) -> None:
        """An alarm's start brings what led up to it, and its next event the seconds after. Times are in seconds
        from when it was raised."""
        alarm = event.alarm.alarm
        if not event.HasField("alarm") or not (zone := self._site.zones.get(alarm.zone)):
            return
        starting = event.alarm.change == AlarmEvent.START
        evidence: Any = {"version": FORMAT_VERSION, "scores": [], "trace": [], "views": {}, "complete": False}
        if not starting:
            evidence = await self._shelf.get(alarm.id)
            if not evidence or evidence["complete"]:
                return
            evidence["complete"] = True
        times_s = [(each - alarm.raised_ns) / SECOND_NS for each in event.alarm.score_times_ns]
        _extend(
            evidence["scores"], [[at, round(score, 3)] for at, score in zip(times_s, event.alarm.scores, strict=True)]
        )
        if zone.geophone:
            _extend(evidence["trace"], _trace(await glimpses(self._store, zone.geophone), alarm.raised_ns))
        for name, region in zone.regions.items():
            views = evidence["views"].setdefault(name, [])
            since_s = views[-1][0] if views else -_PICTURES_BEFORE_S
            for glimpse in await glimpses(self._store, name):
                if since_s < (at_s := (glimpse.time_ns - alarm.raised_ns) / SECOND_NS) <= _AFTER_S:
                    views.append([at_s, await asyncio.to_thread(_crop, glimpse, self._site.cameras[name], region)])
        await self._shelf.put(alarm.id, evidence)


def _extend(rows: list[list[float]], more: list[list[float]]) -> None:
    since_s = rows[-1][0] if rows else -_BEFORE_S
    rows += [row for row in more if since_s < row[0] <= _AFTER_S]


def _trace(ring: list[Glimpse], zero_ns: int) -> list[list[float]]:
    """Rows of time, lowest value and highest value."""
    rows = []
    for glimpse in ring:
        times_s, low, high = np.frombuffer(glimpse.parts["trace"]).reshape(3, -1)
        times_s = (times_s + (glimpse.time_ns - zero_ns) / SECOND_NS).round(3)
        rows += [
            [at, float(f"{a:.7g}"), float(f"{b:.7g}")] for at, a, b in zip(times_s.tolist(), low, high, strict=True)
        ]
    return rows


def _crop(glimpse: Glimpse, camera: Camera, region: Box) -> str:
    """The region and some of its surroundings as a JPEG in base64, with its motion tinted."""
    picture, motion = from_jpeg(glimpse.parts["picture"]), from_jpeg(glimpse.parts["motion"])
    height, width = picture.shape
    scale = np.array([width / camera.width, height / camera.height])
    first, last = np.array(region[:2]) * scale, np.add(region[:2], region[2:]) * scale
    centre, size = (first + last) / 2, np.maximum(1.2 * (last - first), (0, 0.6 * (last - first)[0])) + 12
    left, top = np.maximum(centre - size / 2, 0).astype(int)
    part = np.s_[top : int(centre[1] + size[1] / 2), left : int(centre[0] + size[0] / 2)]
    moved = cv2.resize(motion, (width, height))[part].astype(np.float32)
    tint = 0.7 * np.clip((moved - 3 * np.median(moved) - 6) / 20, 0, 1)[..., None]
    colour = (picture[part][..., None] * (1 - tint) + _MOTION * tint).astype(np.uint8)
    zoom = _WIDEST / max(colour.shape)
    shown = cv2.resize(colour, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA)
    corners = [((corner - (left, top)) * zoom).astype(int).tolist() for corner in (first, last)]
    return base64.b64encode(to_jpeg(cv2.rectangle(shown, corners[0], corners[1], _OUTLINE), 70)).decode()
