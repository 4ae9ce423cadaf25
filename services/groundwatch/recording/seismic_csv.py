"""Geophone samples from a logger's CSV file, whose stamps are rounded, jittery, coarse or absent."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from groundwatch.errors import BadInput
from groundwatch.grid import SECOND_NS
from groundwatch.recording.channels import pick_channel
from groundwatch.recording.source_file import SourceFile
from groundwatch.recording.table import Row, Table, instant_ns, number, time_of_day_s
from groundwatch.signals import Samples

Floats = NDArray[np.float64]

_BLOCK_ROWS = 50_000
_TIME_NAME = re.compile(r"time|date|epoch|stamp|elapsed|millis|micros|^(t|dt|ts|s|ms|us|sec|secs|seconds)($|[\W_])")
_UNITS_S = {
    r"milli|(^|[\W_])ms($|\W)": 1e-3,
    r"micro|(^|[\W_])[uµ]s($|\W)": 1e-6,
    r"nano|(^|[\W_])ns($|\W)": 1e-9,
}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_SPREADSHEET_EPOCH_DAYS = 25569


@dataclass(frozen=True)
class _TimeColumn:
    index: int
    #: Takes a cell to seconds from `clock_ns`, or from any origin if there is no clock.
    seconds: Callable[[str], float | None]
    clock_ns: int | None = None
    #: Times of day start again at this many seconds.
    wraps_s: float = 0


def open_csv(path: Path, channel: str | None, rate_hz: float | None) -> SourceFile[Samples]:
    table = Table.open(path)
    sample = list(islice(table.rows(), _BLOCK_ROWS))
    if len(sample) < 2:
        raise BadInput(f"{path}: found no rows of samples")
    stamps = _time_column(table, sample)
    column = _value_column(table, sample, stamps, channel)
    if rate_hz is not None:
        rate, clock_ns, stamps = rate_hz, stamps.clock_ns if stamps else None, None
    elif stamps is not None:
        rate, clock_ns = _rate(table, _times_s(table, sample, stamps, None)), stamps.clock_ns
    else:
        raise BadInput(
            f"{path}: no column holds times; give the sample rate with --rate, or `rate_hz` in the site file"
        )

    def read(start_ns: int) -> Iterator[Samples]:
        rows, count, first_s, last_s = table.rows(), 0, None, None
        while block := list(islice(rows, _BLOCK_ROWS)):
            values = [np.nan if c[column].lower() in _MISSING else table.number(n, c[column]) for n, c in block]
            times_s = _times_s(table, block, stamps, last_s) if stamps else (count + np.arange(len(block))) / rate
            count, last_s = count + len(block), times_s[-1]
            times_s = _spread(times_s, rate)
            first_s = times_s[0] if first_s is None else first_s
            yield from _even_runs(times_s - first_s, np.array(values), rate, start_ns)

    row_bytes = sum(sum(map(len, cells)) + len(cells) for _, cells in sample) / len(sample)
    rows_in_all = len(sample) if len(sample) < _BLOCK_ROWS else path.stat().st_size / row_bytes
    return SourceFile(path, clock_ns, rows_in_all / rate, read)


def _time_column(table: Table, sample: list[Row]) -> _TimeColumn | None:
    cells = sample[0][1]
    named = [i for i, name in enumerate(table.header) if _TIME_NAME.search(name)]
    for i in [*named, *range(table.width)]:
        if (first_ns := instant_ns(cells[i])) is not None:
            return _TimeColumn(i, _since(first_ns), first_ns)
        if time_of_day_s(cells[i]) is not None:
            return _TimeColumn(i, time_of_day_s, wraps_s=86400 if cells[i].count(":") > 1 else 3600)
        if table.width > 1 and (i in named or (i == 0 and not named)) and (found := _numeric_time(table, sample, i)):
            return found
    return None


def _since(first_ns: int) -> Callable[[str], float | None]:
    return lambda text: None if (time_ns := instant_ns(text)) is None else (time_ns - first_ns) / SECOND_NS


def _numeric_time(table: Table, sample: list[Row], i: int) -> _TimeColumn | None:
    values = np.array([number(cells[i]) for _, cells in sample[:2000]], float)
    name, first, steps = table.header[i] if i < len(table.header) else "", values[0], np.diff(values)
    if not values[-1] > first or np.mean(steps >= 0) < 0.98:
        return None
    unit_s = next((unit for pattern, unit in _UNITS_S.items() if re.search(pattern, name)), None)
    epoch_unit_s = next((unit for unit in (1, 1e-3, 1e-6, 1e-9) if 8e8 < first * unit < 4e9), None)
    if epoch_unit_s and unit_s in (None, epoch_unit_s):
        unit_s, clock_ns = epoch_unit_s, round(first * epoch_unit_s * 1e6) * 1000
    elif 30_000 < first < 70_000 and np.median(steps) < 1e-6:  # A spreadsheet's count of days.
        unit_s, clock_ns = 86400, round((first - _SPREADSHEET_EPOCH_DAYS) * 86400e3) * 1_000_000
    elif unit_s is None and np.median(steps) >= 1:  # A row number, or a unit that we would have to guess.
        return None
    else:
        unit_s, clock_ns = unit_s or 1, None
    return _TimeColumn(i, lambda text: None if (v := number(text)) is None else (v - first) * unit_s, clock_ns)


def _value_column(table: Table, sample: list[Row], stamps: _TimeColumn | None, channel: str | None) -> int:
    columns = {}
    for i in range(table.width):
        values = np.array([number(cells[i]) for _, cells in sample[:2000]], float)
        counts_up = table.width > 1 and bool((np.diff(values) > 0).all())
        if np.isfinite(values).mean() > 0.5 and not counts_up and not (stamps and i == stamps.index):
            columns[i] = np.nan_to_num(values)
    if channel is None:
        columns = {i: values for i, values in columns.items() if values.std() > 0} or columns
    if not columns:
        raise BadInput(f"{table.path}: no column holds samples")
    # Loggers often write one signal in several units, and gain does not matter.
    if (
        channel is None
        and len(columns) > 1
        and all(v.std() > 0 for v in columns.values())
        and (np.abs(np.corrcoef(list(columns.values()))) > 0.9999).all()
    ):
        return min(columns)
    names = [(table.header[i] if i < len(table.header) else "") or str(i + 1) for i in columns]
    return list(columns)[pick_channel(names, channel)]


def _times_s(table: Table, rows: list[Row], stamps: _TimeColumn, last_s: float | None) -> Floats:
    times_s = np.array([stamps.seconds(cells[stamps.index]) for _, cells in rows], float)
    if np.isnan(times_s).any():
        line, cells = rows[int(np.isnan(times_s).argmax())]
        raise table.error(line, f"{cells[stamps.index]!r} is not a time like those above it")
    times_s = np.r_[times_s[0] if last_s is None else last_s, times_s]
    if stamps.wraps_s:
        times_s = np.unwrap(times_s, period=stamps.wraps_s)
    if (behind := np.maximum.accumulate(times_s) - times_s > 10).any():
        raise table.error(rows[int(behind.argmax()) - 1][0], "time runs backwards; sort the rows by time")
    return times_s[1:]


def _spread(times_s: Floats, rate_hz: float) -> Floats:
    """Gives each row its own time where many rows share one stamp."""
    starts = np.flatnonzero(np.diff(times_s, prepend=-np.inf) != 0)
    if len(starts) > len(times_s) / 2:
        return times_s
    rows = np.arange(len(times_s))
    tick = starts[np.maximum(np.searchsorted(starts, rows, "right") - 1, min(1, len(starts) - 1))]
    return times_s[tick] + (rows - tick) / rate_hz


def _rate(table: Table, times_s: Floats) -> float:
    ticks = np.flatnonzero(np.diff(times_s) != 0) + 1
    if len(ticks) < 2:
        raise BadInput(f"{table.path}: the times are too coarse to tell the sample rate; give it with --rate")
    steps_s, rows = np.diff(times_s[ticks]), np.diff(ticks)
    unbroken = (steps_s > 0) & (steps_s < max(1.7 * float(np.median(steps_s)), 0.015))
    rate_hz = rows[unbroken].sum() / steps_s[unbroken].sum()
    if rate_hz > 3 * (mean_hz := len(times_s) / np.ptp(times_s)) and (~unbroken).sum() > np.ptp(times_s) / 2:
        raise BadInput(
            f"{table.path}: too slow to hold footsteps: short bursts with gaps between, {mean_hz:.3g} Hz on average"
        )
    return float(f"{rate_hz:.5g}")


def _even_runs(times_s: Floats, values: Floats, rate_hz: float, start_ns: int) -> Iterator[Samples]:
    """Short chunks at one rate, each placed by the median of its stamps. Missing values become gaps."""
    times_s, values = times_s[np.isfinite(values)], values[np.isfinite(values)]
    steps_s = np.diff(times_s)
    breaks = np.flatnonzero(np.abs(steps_s) > max(3.5 / rate_hz, 0.03)) + 1
    for first, stop in pairwise([0, *breaks, len(values)]):
        for at in range(first, stop, size := max(1, int(rate_hz / 2))):
            part = slice(at, min(at + size, stop))
            begins_s = np.median(times_s[part] - np.arange(part.stop - at) / rate_hz)
            yield Samples(start_ns + round(begins_s * 1e6) * 1000, rate_hz, values[part])
