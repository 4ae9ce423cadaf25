"""Unseen simulated sites as `groundwatch simulate` makes them, through the serving front end, kept on disk."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from groundwatch.signals import ZoneWindow
from groundwatch.simulator import streams
from groundwatch.simulator.scene import Scene, field
from groundwatch.training.examples import Examples

WORK = Path("runs/benchmarks")
SITES, SECONDS, FIRST_SEED = 40, 30, 1000


@dataclass(frozen=True)
class Filmed:
    scene: Scene
    examples: Examples
    zones: np.ndarray
    windows: np.ndarray

    @classmethod
    def of(cls, scene: Scene, name: str) -> "Filmed":
        path, index = WORK / f"{name}.npz", WORK / f"{name}-index.npz"
        if not path.exists():
            WORK.mkdir(parents=True, exist_ok=True)
            usable = [each for each in streams.windows(scene) if each.seismic is not None or each.cameras]
            times_s = np.arange(2 * scene.seconds + 2) / 2
            truth = {zone: scene.positive(zone, times_s) for zone in scene.zones}
            np.savez(index, zones=[each.zone for each in usable], windows=[each.window for each in usable])
            Examples.of(((each, bool(truth[each.zone][each.window])) for each in usable), "compact").save(path)
        with np.load(index) as stored:
            return cls(scene, Examples.load(path), stored["zones"], stored["windows"])

    def zone_windows(self) -> Iterator[ZoneWindow]:
        for row, (zone, window) in enumerate(zip(self.zones.tolist(), self.windows.tolist(), strict=True)):
            (seismic,), (tiles,), (cameras,), *_ = self.examples.take(np.array([row]))
            views = tuple(tiles[cameras == number] for number in np.unique(cameras))
            yield ZoneWindow(zone, window, seismic if self.examples.heard[row] else None, views)


def unseen_sites() -> list[Filmed]:
    return [Filmed.of(field(seed, SECONDS), f"site-{seed}") for seed in range(FIRST_SEED, FIRST_SEED + SITES)]
