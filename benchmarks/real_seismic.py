"""The real geophone recordings, through the product and through ObsPy's STA/LTA."""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import cycle, product
from pathlib import Path

import numpy as np
from obspy.signal.filter import bandpass
from obspy.signal.trigger import classic_sta_lta, trigger_onset

from benchmarks.tables import table
from groundwatch import detect, offline
from groundwatch.fusion.alarms import Alarm
from groundwatch.grid import SECOND_NS, WINDOW_S
from groundwatch.model.local import LocalModel
from groundwatch.recording.seismic_files import open_seismic
from groundwatch.signals import Features, Samples
from groundwatch.site import Geophone, Site, Zone

SITE = Site(version=1, geophones={"geophone": Geophone()}, zones={"zone": Zone(geophone="geophone")})
_PADDING_S = 20


@dataclass(frozen=True, eq=False)
class Trace:
    samples: Samples

    @classmethod
    @cache
    def read(cls, path: Path) -> "Trace":
        file = open_seismic(path, None, None)
        pieces = list(file.read(file.clock_ns or 0))
        return cls(replace(pieces[0], values=np.concatenate([each.values for each in pieces])))

    def in_background(self) -> "Trace":
        """Faded into noise that has the spectrum of its own quietest second."""
        values, second = self.samples.values - self.samples.values.mean(), int(self.samples.rate_hz)
        quiet = min((values[i : i + second] for i in range(0, len(values) - second, second // 4)), key=np.std)
        padding = _PADDING_S * second
        white = np.random.default_rng(0).normal(size=len(values) + 2 * padding)
        noise = np.convolve(white, quiet * np.hanning(second), "same")
        share = np.convolve(
            np.pad(np.ones(len(values) - second // 2), padding + second // 4), np.hanning(second // 2), "same"
        )
        share = np.resize(share / share.max(), len(noise))
        mixed = np.pad(values, padding) * share + noise * quiet.std() / noise.std() * np.sqrt(np.abs(1 - share**2))
        return Trace(replace(self.samples, values=mixed))


#: Takes a trace to its alarms' spans, in seconds.
Detector = Callable[[Trace], list[tuple[float, float]]]


def groundwatch(model: LocalModel, trace: Trace, views: Sequence[Features] = ()) -> list[tuple[float, float]]:
    """With `views`, a camera shows them in turn."""
    windows = offline.align(SITE, {"geophone": offline.seismic_reports(SITE, "geophone", [trace.samples])})
    if views:
        windows = (replace(each, cameras=(view,)) for each, view in zip(windows, cycle(views)))
    zero_s = trace.samples.start_ns / SECOND_NS
    found = (each for each in detect.with_alarms(SITE, detect.scores(windows, model)) if isinstance(each, Alarm))
    return [(each.first_window * WINDOW_S - zero_s, each.last_window * WINDOW_S - zero_s) for each in found]


@cache
def _ratio(trace: Trace) -> np.ndarray:
    rate_hz, values = trace.samples.rate_hz, trace.samples.values
    filtered = bandpass(values - values[0], 10, min(100, 0.45 * rate_hz), rate_hz)
    return classic_sta_lta(filtered, int(0.06 * rate_hz), int(1.5 * rate_hz))


def sta_lta(threshold: float, in_a_row: int, trace: Trace) -> list[tuple[float, float]]:
    """An alarm is a run of triggers at a walking pace: 0.25 to 1.2 s apart."""
    onsets_s = np.reshape(trigger_onset(_ratio(trace), threshold, 1.0), (-1, 2))[:, 0] / trace.samples.rate_hz
    onsets_s = onsets_s[np.diff(onsets_s, prepend=-1) > 0.25]
    runs = np.split(onsets_s, np.flatnonzero(np.diff(onsets_s) > 1.2) + 1)
    return [(run[0], run[-1]) for run in runs if len(run) >= in_a_row]


@cache
def _traces(folder: Path, padded: bool = False) -> list[Trace]:
    traces = [
        Trace.read(path) for path in sorted(folder.iterdir()) if path.suffix in (".wav", ".csv", ".sac", ".mseed")
    ]
    return [each.in_background() for each in traces] if padded else traces


def outcomes(folder: Path, detector: Detector) -> Iterator[tuple[str, int, int]]:
    """A title, a count, and what the count should be."""
    with (folder / "node/labels.csv").open() as file:
        spans = [
            (float(row["start_s"]), float(row["end_s"]), row["label"] == "footsteps") for row in csv.DictReader(file)
        ]
    alarms = detector(Trace.read(folder / "node/node.mseed"))
    hit = [person for start, end, person in spans if any(first <= end and last >= start for first, last in alarms)]
    yield "node: walk-bys found", hit.count(True), sum(person for *_, person in spans)
    yield "node: negative spans with an alarm", hit.count(False), 0
    for name in ("floor", "shake"):
        traces = _traces(folder / name)
        yield f"{name}: files with an alarm", sum(bool(detector(each)) for each in traces), len(traces)
    for name, padded in (("vehicles", False), ("vehicles", True), ("savanna", False), ("slope", False)):
        title = f"{name}{', set into matched background' * padded}: alarms"
        yield title, sum(len(detector(each)) for each in _traces(folder / name, padded)), 0


def run(folder: Path, model: LocalModel) -> None:
    tried = {
        setting: list(outcomes(folder, partial(sta_lta, *setting)))
        for setting in product((2, 2.5, 3, 3.5, 4, 5, 6, 8), (3, 4, 5, 6, 8))
    }
    best = min(tried, key=lambda setting: sum(abs(count - right) for _, count, right in tried[setting]))
    own = outcomes(folder, partial(groundwatch, model))
    header = ["Real geophones", "Right answer", "Groundwatch", f"STA/LTA at {best[0]}, {best[1]} in a row"]
    table(
        header,
        ([title, right, count, theirs[1]] for (title, count, right), theirs in zip(own, tried[best], strict=True)),
    )
