"""Stored alarms with what operators said of them: filtered, for the page and as CSV."""

import csv
import io
from collections.abc import AsyncIterator, Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from groundwatch.event_text import alarm_json
from groundwatch.grid import to_text
from groundwatch.store.alarms import acknowledgements, list_alarms, place_of
from groundwatch.store.connection import Store
from groundwatch.store.verdicts import Verdicts
from groundwatch.v1.events_pb2 import Alarm

COLUMNS = (
    *("alarm_id", "zone", "start_utc", "end_utc", "score", "mode", "model_version", "late"),
    *("acknowledged_utc", "acknowledged_by", "verdict"),
)
_PAGE = 2000

Row = dict[str, Any]


class Filter(BaseModel):
    model_config = ConfigDict(extra="forbid")

    zone: str = ""
    since_ms: int = Field(0, ge=0, lt=2**43)
    until_ms: int = Field(0, ge=0, lt=2**43)
    show: Literal["all", "new", "person", "false"] = "all"
    #: The `place` of the last row of the page before.
    before: str = ""


async def pages(store: Store, wanted: Filter, size: int = _PAGE) -> AsyncIterator[list[Row]]:
    """Newest first. A page may be empty."""
    before, span_ns = wanted.before, (wanted.since_ms * 10**6, wanted.until_ms * 10**6)
    while alarms := await list_alarms(store, size, wanted.zone, *span_ns, before):
        ids = [alarm.id for alarm in alarms]
        seen, verdicts = await acknowledgements(store, ids), await Verdicts(store).of(ids)
        said = {key: "person" if verdict.person else "false" for key, verdict in verdicts.items()}
        rows = []
        for alarm in alarms:
            new = alarm.id not in seen and alarm.id not in said
            if wanted.show in ("all", "new" if new else said.get(alarm.id)):
                rows.append(_row(alarm, seen.get(alarm.id), said.get(alarm.id)))
        yield rows
        before, size = place_of(alarms[-1]), _PAGE


async def first_rows(store: Store, wanted: Filter, count: int) -> list[Row]:
    rows: list[Row] = []
    async for page in pages(store, wanted, count):
        if len(rows := rows + page) >= count:
            break
    return rows[:count]


def _row(alarm: Alarm, seen: Any, verdict: str | None) -> Row:
    return alarm_json(alarm) | {
        "place": place_of(alarm),
        "acknowledged_utc": seen and to_text(seen.time_ns),
        "acknowledged_by": seen and seen.by,
        "verdict": verdict,
    }


def as_csv(rows: Iterable[Iterable[Any]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_inert, row) for row in rows)
    return buffer.getvalue().encode()


def _inert(cell: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
