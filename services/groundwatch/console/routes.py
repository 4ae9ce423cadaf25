"""What the page asks for. These routes serve the page alone; programs use gRPC."""

import codecs
from pathlib import Path
from typing import Annotated, Any

from aiohttp import web
from pydantic import BaseModel, Field, StrictBool

from groundwatch.console import alarm_table
from groundwatch.console.alarm_table import COLUMNS, Filter
from groundwatch.console.monitor import Monitor
from groundwatch.console.protection import CALLER
from groundwatch.console.status import status_of
from groundwatch.errors import UnknownName
from groundwatch.event_text import event_json, health_json
from groundwatch.grid import to_text
from groundwatch.site import Site
from groundwatch.store.alarms import acknowledge
from groundwatch.store.arming import Armings
from groundwatch.store.changes import latest_changes
from groundwatch.store.connection import Store
from groundwatch.store.evidence import EvidenceShelf
from groundwatch.store.models import Registry
from groundwatch.store.sources import glimpses
from groundwatch.store.verdicts import Verdicts
from groundwatch.wire import to_mode

_STATIC = Path(__file__).with_name("static")
_ROWS = 30


class _Judgement(BaseModel):
    person: StrictBool


class _Arm(BaseModel):
    zone: str
    armed: StrictBool | None


class _Pin(BaseModel):
    #: None lets adaptation go on.
    number: Annotated[int, Field(ge=1, lt=2**32)] | None


class Routes:
    def __init__(self, store: Store, site: Site, monitor: Monitor) -> None:
        self._store, self._site, self._monitor, self._registry = store, site, monitor, Registry(store)

    def table(self) -> list[web.AbstractRouteDef]:
        alarm = "/api/alarms/{id:[0-9a-f]{16}}"
        return [
            web.get("/", self.page),
            web.static("/static", _STATIC),
            web.get("/api/layout", self.layout),
            web.get("/api/status", self.status),
            web.post("/api/arming", self.arm),
            web.get("/api/alarms", self.alarms),
            web.get("/api/alarms.csv", self.export),
            web.get(f"{alarm}/evidence", self.evidence),
            web.post(f"{alarm}/acknowledgement", self.acknowledge),
            web.post(f"{alarm}/verdict", self.judge),
            web.get("/api/still", self.still),
            web.post("/api/view", self.accept_view),
            web.get("/api/models", self.models),
            web.post("/api/models", self.pin),
        ]

    async def page(self, _: web.Request) -> web.FileResponse:
        return web.FileResponse(_STATIC / "index.html")

    async def layout(self, _: web.Request) -> web.Response:
        """No URL is among what the page gets."""
        site = self._site
        cameras = [{"name": name, "width": each.width, "height": each.height} for name, each in site.cameras.items()]
        zones = [{"name": name, **zone.model_dump(mode="json")} for name, zone in site.zones.items()]
        return web.json_response({"name": site.name, "cameras": cameras, "zones": zones})

    async def status(self, _: web.Request) -> web.Response:
        status = await status_of(self._store, self._site)
        zones = [
            {name: getattr(each, name) for name in ("zone", "armed", "by_hand", "alarm")}
            | {"mode": to_mode(each.mode).label if each.mode else None}
            | {"score": round(each.score, 3) if each.HasField("score") else None}
            for each in status.zones
        ]
        return web.json_response(
            {
                "zones": zones,
                "sources": [health_json(each) for each in status.sources],
                "log": [event_json(each) for each in await latest_changes(self._store, 12)],
                "scoring": status.scoring,
                "model_version": status.model_version,
            }
        )

    async def arm(self, request: web.Request) -> web.Response:
        wanted = _Arm.model_validate_json(await request.read())
        await Armings(self._store, self._site).set(wanted.zone, wanted.armed, request[CALLER].name)
        return _done()

    async def alarms(self, request: web.Request) -> web.Response:
        rows = await alarm_table.first_rows(self._store, Filter.model_validate(dict(request.query)), _ROWS + 1)
        return web.json_response({"alarms": rows[:_ROWS], "more": len(rows) > _ROWS})

    async def export(self, request: web.Request) -> web.StreamResponse:
        wanted = Filter.model_validate(dict(request.query))
        response = web.StreamResponse(headers={"Content-Type": "text/csv; charset=utf-8"})
        await response.prepare(request)
        await response.write(codecs.BOM_UTF8 + alarm_table.as_csv([COLUMNS]))  # Excel needs the mark to read UTF-8.
        async for rows in alarm_table.pages(self._store, wanted):
            await response.write(alarm_table.as_csv([row[name] for name in COLUMNS] for row in rows))
        return response

    async def evidence(self, request: web.Request) -> web.Response:
        return web.json_response(await EvidenceShelf(self._store, self._site.evidence).get(request.match_info["id"]))

    async def acknowledge(self, request: web.Request) -> web.Response:
        await acknowledge(self._store, request.match_info["id"], request[CALLER].name)
        return _done()

    async def judge(self, request: web.Request) -> web.Response:
        person = _Judgement.model_validate_json(await request.read()).person
        await Verdicts(self._store).give(request.match_info["id"], person)
        return await self.acknowledge(request)

    async def still(self, request: web.Request) -> web.Response:
        camera = request.query.get("camera", "")
        if camera not in self._site.cameras or not (latest := await glimpses(self._store, camera, 1)):
            raise UnknownName(f"no picture has come from {camera[:64]!r} yet")
        return web.Response(body=latest[0].parts["picture"], content_type="image/jpeg")

    async def accept_view(self, request: web.Request) -> web.Response:
        await self._monitor.accept_view(request.query.get("camera", ""))
        return _done()

    async def models(self, _: web.Request) -> web.Response:
        models = await self._registry.models()
        versions: list[dict[str, Any]] = [
            {"number": each.number, "parent": each.parent, "reason": each.reason, "checks": dict(each.checks)}
            | {"created_utc": to_text(each.created_ns)}
            for each in models.versions
        ]
        return web.json_response({"versions": versions, "wanted": models.wanted, "pinned": models.pinned})

    async def pin(self, request: web.Request) -> web.Response:
        number = _Pin.model_validate_json(await request.read()).number
        await (self._registry.pin(number) if number else self._registry.unpin())
        return _done()


def _done() -> web.Response:
    return web.json_response({})
