"""Examples from users' labelled recordings, split so that no sensor is on both sides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from groundwatch.detect import Reading
from groundwatch.errors import BadInput
from groundwatch.grid import WINDOW_NS, WINDOW_S
from groundwatch.progress import track
from groundwatch.recording.labels import Labels
from groundwatch.recording.recording import Recording
from groundwatch.signals import ZoneWindow
from groundwatch.site import Preset
from groundwatch.training.examples import Examples

#: A sensor, by site name and source name, so that two recordings of one site keep it on the same side.
Sensor = tuple[str, str]

#: For each recording, about 2 GB at four cameras. Past it, windows with nobody are thinned first.
_MOST_WINDOWS = 60_000


@dataclass(frozen=True)
class Split:
    train: Examples
    validation: Examples
    held_out: set[Sensor]


def hold_out(recordings: Sequence[Recording], share: float, seed: int) -> set[Sensor]:
    """That share of the geophones and of the cameras: at least one of each, unless there is only one."""
    rng, held = np.random.default_rng(seed), set[Sensor]()
    for kind in ("geophones", "cameras"):
        sensors = sorted({(r.site.name, name) for r in recordings for name in getattr(r.site, kind) if name in r.files})
        count = min(max(1, round(share * len(sensors))), len(sensors) - 1) if share and sensors else 0
        held |= {sensors[i] for i in rng.permutation(len(sensors))[:count]}
    return held


def read_split(paths: Sequence[Path], preset: Preset, share: float, seed: int) -> Split:
    recordings = [Recording.open(path) for path in paths]
    labels = [Labels.open(path, recording) for path, recording in zip(paths, recordings, strict=True)]
    held = hold_out(recordings, share, seed)
    sides: dict[bool, list[Examples]] = {False: [], True: []}
    for recording, truth in track(zip(recordings, labels, strict=True), "Reading recordings", len(paths)):
        for side, sets in sides.items():
            files = {
                name: file for name, file in recording.files.items() if ((recording.site.name, name) in held) == side
            }
            sets.append(Examples.of(_labelled(recording, files, truth, preset, seed) if files else (), preset))
    train = Examples.join(sides[False])
    if len(np.unique(train.labels)) < 2:
        raise BadInput(
            "the sensors to train on need windows both with and without a person; check the labels, or use --hold-out 0"
        )
    return Split(train, Examples.join(sides[True]), held)


def _labelled(
    recording: Recording, files: dict, labels: Labels, preset: Preset, seed: int
) -> Iterator[tuple[ZoneWindow, bool]]:
    # Files without a clock must keep their place when the file that they started with is on the other side.
    timed = {name: replace(file, clock_ns=recording.start_of(name)) for name, file in files.items()}
    first = recording.start_ns // WINDOW_NS - 2
    times_s = recording.seconds(first) + np.arange(int(1.5 * recording.duration_s / WINDOW_S) + 8) * WINDOW_S
    positive = {zone: labels.positive(zone, times_s) for zone in recording.site.zones}
    people = sum(int(each.sum()) for each in positive.values())
    windows = recording.duration_s / WINDOW_S * len(positive)
    kept = {True: _MOST_WINDOWS / 3 / max(people, 1), False: 2 * _MOST_WINDOWS / 3 / max(windows - people, 1)}
    rng = np.random.default_rng(seed)
    for window in Reading(Recording(recording.site, timed), preset).windows():
        label = bool(positive[window.zone][min(window.window - first, len(times_s) - 1)])
        if rng.random() < kept[label]:
            yield window, label
