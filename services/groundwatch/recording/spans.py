"""Labels as spans of time in which somebody is in a zone."""

import math
from collections import defaultdict
from pathlib import Path

from groundwatch.errors import BadInput
from groundwatch.grid import SECOND_NS
from groundwatch.recording.recording import Recording
from groundwatch.recording.table import Table, instant_ns, number, time_of_day_s

Spans = dict[str, list[tuple[float, float]]]

_PEOPLE = {"", "person", "people", "human", "footsteps", "walker", "walking", "1", "true", "yes"}
_NOBODY = {
    "nobody",
    "none",
    "background",
    "other",
    "other_transient",
    "animal",
    "vehicle",
    "0",
    "false",
    "no",
}


def read_spans(path: Path, recording: Recording) -> Spans:
    """By zone, in seconds from the start of the recording."""
    table = Table.open(path, header_word="start")
    start, end = table.column("start_s", "start", "start_utc"), table.column("end_s", "end", "end_utc")
    zone, label = table.column("zone"), table.column("label")
    zones = list(recording.site.zones)
    if start is None or end is None or (zone is None and len(zones) > 1):
        raise BadInput(f"{path}: expected a header with the columns zone, start_s and end_s")
    spans: Spans = defaultdict(list)
    for line, cells in table.rows():
        name = zones[0] if zone is None else cells[zone]
        if name not in recording.site.zones:
            raise table.error(
                line, f"the site has no zone called {name!r}; it has {', '.join(zones[:5])}{', ...' * (len(zones) > 5)}"
            )
        kind = "" if label is None else cells[label].lower()
        if kind not in _PEOPLE | _NOBODY:
            raise table.error(line, f"the label {kind!r} should be 'person' or 'nobody'")
        first_s, last_s = (seconds_in(table, line, cells[column], recording) for column in (start, end))
        if not first_s <= last_s:
            raise table.error(line, f"the span ends at {cells[end]}, before it starts at {cells[start]}")
        if last_s < 0 or first_s > recording.duration_s + 1:
            raise table.error(line, f"the span lies outside the recording's {recording.duration_s:.0f} s")
        if kind in _PEOPLE:
            spans[name].append((first_s, last_s))
    return spans


def seconds_in(table: Table, line: int, text: str, recording: Recording) -> float:
    """Seconds, `h:mm:ss` from the start, or an ISO 8601 time."""
    if (time_ns := instant_ns(text)) is not None:
        return since_start_s(time_ns, recording, table.path)
    if (
        number(text) is None
        and text.replace(":", "").replace(".", "").replace(",", "").isdecimal()
        and (offset_s := time_of_day_s(text)) is not None
    ):
        return offset_s
    if (value := number(text)) is None or not math.isfinite(value):
        raise table.error(line, f"{text!r} is neither seconds nor a time such as 2026-05-17T21:30:00Z")
    return table.number(line, text)


def since_start_s(time_ns: int, recording: Recording, path: Path) -> float:
    if not recording.has_clock:
        raise BadInput(f"{path}: it gives clock times, and the recording has no clock; set `start` in the site file")
    return (time_ns - recording.start_ns) / SECOND_NS
