"""Accuracy over windows, and over passes and alarms, from scores and the truth."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundwatch.fusion.alarms import Alarm
from groundwatch.grid import WINDOW_S
from groundwatch.model.batching import Score

Array = NDArray[Any]
#: Takes a zone and window numbers to: positive, metres from the geophone, metres from a camera.
Truth = Callable[[str, Array], tuple[Array, Array, Array]]

#: An alarm this close in time to a pass is for that pass. Passes closer together than this are one.
_NEAR_WINDOWS = 6
GEOPHONE_BINS_M = (0, 5, 10, 15)
CAMERA_BINS_M = (0, 50, 80, 110, 140, 1000)


@dataclass(frozen=True)
class ZoneResult:
    zone: str
    windows: Array
    logits: Array
    modes: Array
    positive: Array
    geophone_m: Array
    camera_m: Array
    alarms: list[Alarm]

    def passes(self) -> list[tuple[int, int]]:
        """The first and last window of each stay in the zone."""
        present = self.windows[self.positive]
        runs = np.split(present, np.flatnonzero(np.diff(present) > _NEAR_WINDOWS) + 1)
        return [(int(run[0]), int(run[-1])) for run in runs if len(run)]

    def alarms_for(self, first: int, last: int) -> list[Alarm]:
        return [
            a for a in self.alarms if a.first_window <= last + _NEAR_WINDOWS and a.last_window >= first - _NEAR_WINDOWS
        ]

    def false_alarms(self) -> list[Alarm]:
        true = {alarm for span in self.passes() for alarm in self.alarms_for(*span)}
        return [alarm for alarm in self.alarms if alarm not in true]


def collect(found: Iterable[Score | Alarm], truth: Truth) -> list[ZoneResult]:
    scores: dict[str, list[tuple[int, float, int]]] = defaultdict(list)
    alarms = defaultdict(list)
    for each in found:
        if isinstance(each, Alarm):
            alarms[each.zone].append(each)
        else:
            scores[each.zone].append((each.window, each.logit, each.mode))
    results = []
    for zone, rows in scores.items():
        windows, logits, modes = map(np.array, zip(*rows, strict=True))
        results.append(ZoneResult(zone, windows, logits, modes, *truth(zone, windows), alarms[zone]))
    return results


def window_measures(said: Array, positive: Array) -> dict[str, Any]:
    """A ratio with nothing to count is 0."""
    hits, claimed, present = (int(np.count_nonzero(each)) for each in (said & positive, said, positive))
    return {
        "precision": hits / max(claimed, 1),
        "recall": hits / max(present, 1),
        "f1": 2 * hits / max(claimed + present, 1),
        "errors": claimed + present - 2 * hits,
        "windows": len(positive),
        "positive_windows": present,
    }


def summarise(results: list[ZoneResult]) -> dict[str, Any]:
    said, positive = joined(results, "logits") > 0, joined(results, "positive")
    passes = [(result, span) for result in results for span in result.passes()]
    # An alarm is raised a second after its window's time, when the window's last sample is in.
    delays_s = [
        max(0.0, (min(alarm.raised_window for alarm in alarms) - span[0]) * WINDOW_S + 1)
        for result, span in passes
        if (alarms := result.alarms_for(*span))
    ]
    false_alarms, hours = sum(len(result.false_alarms()) for result in results), len(said) * WINDOW_S / 3600
    return {
        **window_measures(said, positive),
        "recall_by_geophone_distance_m": _recall_by(joined(results, "geophone_m"), GEOPHONE_BINS_M, said, positive),
        "recall_by_camera_distance_m": _recall_by(joined(results, "camera_m"), CAMERA_BINS_M, said, positive),
        "passes": len(passes),
        "passes_found": len(delays_s),
        "median_time_to_alarm_s": float(np.median(delays_s)) if delays_s else None,
        "false_alarms": false_alarms,
        "zone_hours": hours,
        "false_alarms_per_zone_hour": false_alarms / hours,
        "false_alarms_per_hour": false_alarms / hours * len(results),
    }


def joined(results: list[ZoneResult], name: str) -> Array:
    return np.concatenate([getattr(result, name) for result in results])


def _recall_by(distances_m: Array, edges_m: tuple[int, ...], said: Array, positive: Array) -> dict[str, float]:
    bins = {f"{low}-{high}": positive & (distances_m >= low) & (distances_m < high) for low, high in pairwise(edges_m)}
    return {name: float(said[rows].mean()) for name, rows in bins.items() if rows.any()}
