"""The default model on unseen simulated sites, and on 50 zone-hours with everything but people."""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.stats

from benchmarks.sites import Filmed, unseen_sites
from benchmarks.tables import table
from groundwatch import detect
from groundwatch.evaluation.evaluate import describe
from groundwatch.evaluation.measures import ZoneResult, collect, summarise
from groundwatch.fusion.alarms import Alarm
from groundwatch.grid import WINDOW_S
from groundwatch.model.layout import Mode
from groundwatch.model.local import LocalModel
from groundwatch.simulator import streams
from groundwatch.simulator.scene import Scene, field

_NUISANCE_S, _NUISANCE_SITES, _ZONES = 92, 125, 16


def results(site: Filmed, model: LocalModel) -> list[ZoneResult]:
    scene = site.scene

    def truth(zone: str, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        times_s, spot = windows * WINDOW_S, scene.geophones[scene.zones[zone].geophone]
        paths = np.nan_to_num([each.at(times_s) for each in scene.people] or [np.full((len(windows), 2), 1e6)], nan=1e6)
        nearest = paths[np.linalg.norm(paths - spot, axis=2).argmin(axis=0), np.arange(len(windows))]
        from_cameras = [np.linalg.norm(nearest - lens.xy_m, axis=1) for lens in scene.lenses.values()]
        return scene.positive(zone, times_s), np.linalg.norm(nearest - spot, axis=1), np.min(from_cameras, axis=0)

    return collect(detect.with_alarms(scene.site, detect.scores(site.zone_windows(), model)), truth)


def accuracy(model: LocalModel) -> None:
    found = [each for site in unseen_sites() for each in results(site, model)]
    rows = describe(summarise(found) | {"unscored_positive_windows": 0})
    table(["Unseen simulated sites", ""], [row for row in rows if "whole site" not in row[0]])
    # Many stays only graze a zone's edge, or are cut short by the recording.
    passes = [(each, first, last) for each in found for first, last in each.passes() if last - first >= 8]
    for reach_m in (15, 12):
        near = [(e, a, b) for e, a, b in passes if e.geophone_m[(e.windows >= a) & (e.windows <= b)].min() <= reach_m]
        hits = sum(bool(each.alarms_for(first, last)) for each, first, last in near)
        print(f"Passes of 4 s or more that come within {reach_m} m: {hits} of {len(near)} found")


def nuisance_scenes() -> Iterator[Scene]:
    """With one to four cameras, filmed only at the rate and in the band that the front end uses."""
    for seed in range(5000, 5000 + _NUISANCE_SITES):
        yield field(seed, _NUISANCE_S, cameras=1 + seed % 4, rate_hz=500, size_wh=(640, 200), fps=4, people=0)


def nuisance(model: LocalModel) -> None:
    """Also as the zones would do with only their geophone, or only their cameras."""
    alarms, windows = Counter[Mode](), Counter[Mode]()
    for scene in nuisance_scenes():
        scored = list(detect.scores(streams.windows(scene), model))
        for mode in Mode:
            own = (
                scored
                if mode is Mode.FUSED
                else [replace(s, mode=mode) for s in scored if s.mode in (mode, Mode.FUSED)]
            )
            windows[mode] += len(own)
            alarms[mode] += sum(isinstance(each, Alarm) for each in detect.with_alarms(scene.site, own))

    def row(mode: Mode) -> list[object]:
        hours = windows[mode] * WINDOW_S / 3600
        bound = scipy.stats.chi2.ppf(0.95, 2 * alarms[mode] + 2) / 2 / hours * _ZONES * 24
        return [mode.label, alarms[mode], f"{hours:.1f}", round(bound)]

    table(
        ["Sites without people", "Alarms", "Zone-hours", f"A day for {_ZONES} zones, at 95% confidence"], map(row, Mode)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["accuracy", "nuisance"])
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    for part in options.parts:
        {"accuracy": accuracy, "nuisance": nuisance}[part](LocalModel.load(options.model))
