"""Weekly schedules, such as `Mon-Fri 18:00-07:00`, in wall-clock time."""

import re
from collections.abc import Sequence
from functools import cache
from zoneinfo import ZoneInfo

from groundwatch.grid import SECOND_NS, to_datetime

NEVER_NS = 2**63 - 1

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY, _WEEK = 24 * 60, 7 * 24 * 60
_MINUTE_NS = 60 * SECOND_NS
_SPAN = re.compile(r"([a-z, -]*?) *(?:(\d\d?):([0-5]\d) *- *(\d\d?):([0-5]\d))?")


def checked(span: str) -> str:
    _minutes(span)
    return span


def covers(spans: Sequence[str], timezone: ZoneInfo, time_ns: int) -> bool:
    local = to_datetime(time_ns).astimezone(timezone)
    minute = local.weekday() * _DAY + local.hour * 60 + local.minute
    return any((minute - start) % _WEEK < length for span in spans for start, length in _minutes(span))


def next_change_ns(spans: Sequence[str], timezone: ZoneInfo, time_ns: int) -> int:
    now = covers(spans, timezone, time_ns)
    minutes_ns = ((time_ns // _MINUTE_NS + step) * _MINUTE_NS for step in range(1, _WEEK + _DAY))
    return next((each for each in minutes_ns if covers(spans, timezone, each) != now), NEVER_NS)


@cache
def _minutes(span: str) -> list[tuple[int, int]]:
    """The start, from Monday 00:00, and the length of each stretch. One that passes midnight starts on its day."""
    match = _SPAN.fullmatch(span.lower().replace("\N{EN DASH}", "-").strip())
    if not match or not match[0]:
        raise ValueError(f"{span[:40]!r} is not days, 24-hour times or both, as in 'Mon-Fri 18:00-07:00'")
    start, end = (int(match[i]) * 60 + int(match[i + 1]) for i in (2, 4)) if match[2] else (0, _DAY)
    if start >= _DAY or end > _DAY or start == end:
        raise ValueError(f"{span!r}: times run from 00:00 to 24:00, and the two must differ")
    days = []
    for part in (match[1] or "mon-sun").split(","):
        first, _, last = part.partition("-")
        days += [_day(first) + step for step in range((_day(last or first) - _day(first)) % 7 + 1)]
    return [(day * _DAY + start, (end - start) % _DAY or _DAY) for day in days]


def _day(name: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(name.strip()) >= 3 and day.startswith(name.strip()):
            return number
    raise ValueError(f"{name.strip()!r} is not a day, such as Mon")
