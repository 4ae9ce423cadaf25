"""Scores a labelled recording."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from groundwatch import detect
from groundwatch.evaluation.measures import Array, ZoneResult, collect, summarise
from groundwatch.grid import SECOND_NS, WINDOW_NS
from groundwatch.model.batching import Score
from groundwatch.model.local import LocalModel
from groundwatch.progress import bar, stderr
from groundwatch.recording.labels import Labels
from groundwatch.recording.recording import Recording


def evaluate(recording: Recording, labels: Labels, model: LocalModel) -> tuple[list[ZoneResult], dict[str, Any]]:
    reading = detect.Reading(recording, model.preset)

    def scores() -> Iterator[Score]:
        with bar() as progress:
            task = progress.add_task("Evaluating", total=recording.duration_s or None)
            for score in detect.scores(reading.windows(), model):
                progress.update(task, completed=recording.seconds(score.window))
                yield score

    def truth(zone: str, windows: Array) -> tuple[Array, Array, Array]:
        times_s = (windows * WINDOW_NS - recording.start_ns) / SECOND_NS
        return labels.positive(zone, times_s), *labels.distances_m(zone, times_s)

    results = collect(detect.with_alarms(recording.site, scores()), truth)
    for warning in reading.warnings():
        stderr.print(f"warning: {warning}")
    return results, summarise(results) | {"unscored_positive_windows": _unscored(recording, labels, results)}


def _unscored(recording: Recording, labels: Labels, results: list[ZoneResult]) -> int:
    """Windows with somebody there and no usable source, which precision and recall cannot show."""
    first = recording.start_ns // WINDOW_NS
    windows = np.arange(first + 2, first + int(recording.duration_s * SECOND_NS / WINDOW_NS) - 2)
    scored = {result.zone: result.windows for result in results}
    times_s = (windows * WINDOW_NS - recording.start_ns) / SECOND_NS
    return sum(
        int((labels.positive(zone, times_s) & ~np.isin(windows, scored.get(zone, []))).sum())
        for zone in recording.site.zones
    )


def describe(summary: dict[str, Any]) -> list[tuple[str, str]]:
    """The summary as rows for people."""
    s, delay_s = summary, summary["median_time_to_alarm_s"]
    rows = [
        ("Windows", f"{s['windows']:,}, of which {s['positive_windows']:,} hold a person"),
        ("Precision", f"{s['precision']:.3f}"),
        ("Recall", f"{s['recall']:.3f}"),
        ("F1", f"{s['f1']:.3f}"),
        ("Passes found", f"{s['passes_found']} of {s['passes']}"),
        ("Median time to alarm", "no pass was found" if delay_s is None else f"{delay_s:.1f} s"),
        ("False alarms", f"{s['false_alarms']} in {s['zone_hours']:.2f} zone-hours"),
        ("False alarms an hour, whole site", f"{s['false_alarms_per_hour']:.2f}"),
    ]
    for sensor in ("geophone", "camera"):
        recalls = s[f"recall_by_{sensor}_distance_m"]
        rows += [(f"Recall at {span} m from the {sensor}", f"{recall:.3f}") for span, recall in recalls.items()]
    if unscored := s["unscored_positive_windows"]:
        rows.append(("Not counted above", f"{unscored} windows with a person and no usable sensor"))
    return rows
