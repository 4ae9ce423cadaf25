"""The UTC grid that every source is cut on. Window `k` is the instant `k * 0.5 s` after the epoch."""

from datetime import UTC, datetime, timedelta

SECOND_NS = 1_000_000_000
WINDOW_NS = SECOND_NS // 2
WINDOW_S = WINDOW_NS / SECOND_NS
#: A window at `t` uses data from `t - HISTORY_NS` to `t + LOOKAHEAD_NS`, and nothing else.
LOOKAHEAD_NS = SECOND_NS
HISTORY_NS = 5 * SECOND_NS
#: Of a camera's pictures, the first in each slot is used.
SLOT_NS = WINDOW_NS // 2

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
#: What was written this far ahead of now comes from before this machine's clock was set back, as after a power cut.
SET_BACK_NS = 60 * SECOND_NS


def window_ns(window: int) -> int:
    return window * WINDOW_NS


def to_ns(moment: datetime) -> int:
    """A time without a zone is taken as UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000


def to_datetime(time_ns: int) -> datetime:
    return _EPOCH + timedelta(microseconds=time_ns // 1000)


def to_text(time_ns: int) -> str:
    return to_datetime(time_ns).isoformat(timespec="milliseconds").replace("+00:00", "Z")
