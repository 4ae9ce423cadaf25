"""Simulated sites before and after a change, as embeddings."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.sites import WORK
from groundwatch import detect, offline
from groundwatch.model.inputs import SHAPES
from groundwatch.model.local import LocalModel
from groundwatch.signals import Samples, ZoneWindow
from groundwatch.simulator import actors, streams
from groundwatch.simulator.actors import Crossing
from groundwatch.simulator.geophone import record
from groundwatch.simulator.ground import Ground
from groundwatch.simulator.scene import Scene, Weather, field

SECONDS, ZONES = 900, 4
_FAIR = Weather(wind=0.3, rain=0, fog=0, darkness=0)


@dataclass(frozen=True)
class Drift:
    ground: Callable[[Ground], Ground] = lambda ground: ground
    #: What the cameras film. The name keys its cache.
    weather: tuple[str, Weather] = ("fair", _FAIR)
    #: The share of the cameras whose regions are a third of their width out of place.
    turned: float = 0


NONE = Drift()
DRIFTS = {
    "Frost: steps carry further": Drift(lambda ground: replace(ground, absorption=0.6 * ground.absorption)),
    "Snow: steps are fainter": Drift(lambda ground: replace(ground, ring=0.07 * ground.ring)),
    "Machinery: a louder background": Drift(
        lambda ground: replace(
            ground, murmur=ground.murmur + 6 * ground.murmur.max() * np.hanning(len(ground.murmur)) ** 0.25
        )
    ),
    "Foggy nights": Drift(weather=("fog", Weather(0.9, 0, 1, 0.9))),
    "Cameras that have turned": Drift(turned=0.5),
}


@dataclass(frozen=True)
class Stream:
    """Arrays are (windows, zones, ...)."""

    embeddings: np.ndarray
    truth: np.ndarray

    def __getitem__(self, rows) -> "Stream":
        return Stream(self.embeddings[rows], self.truth[rows])

    def beside(self, *others: "Stream") -> "Stream":
        """Adds their zones, repeating them to this length."""
        rows = np.arange(len(self.truth))
        parts = [each[rows % len(each.truth)] for each in (self, *others)]
        return Stream(np.hstack([each.embeddings for each in parts]), np.hstack([each.truth for each in parts]))


def site(seed: int, seconds: int = SECONDS) -> Scene:
    """With four cameras. The first alone is a site too."""
    one, four = (
        field(7000 + seed, seconds, geophones=ZONES, cameras=count, rate_hz=250, size_wh=(480, 200), fps=4, people=1.3)
        for count in (1, 4)
    )
    return replace(four, actors=one.actors, weather=_FAIR)


def drifted(seed: int, cameras: int, drift: Drift) -> Stream:
    scene, (name, weather) = site(seed), drift.weather
    ground = drift.ground(Ground.draw(scene.rng("ground"), scene.rate_hz, False))
    seen = _seen(replace(scene, weather=weather), f"{seed}-{name}", cameras, drift.turned)
    return _embed(scene, _heard(scene, ground), seen)


def visitors(seed: int, cameras: int) -> Stream:
    """A loiterer and a passer-by, each sensed by both modalities, by the geophone alone and by the camera alone."""
    scene, rng, found = site(seed, 90), np.random.default_rng(seed), []
    spot = scene.geophones["geo01"]
    (pacing,) = actors.people(rng, Crossing(45, spot, 0, 60), "walk")[:1]
    turn = 0.25 * pacing.times_s
    loiterer = replace(pacing, xy_m=spot + np.stack([7 * np.cos(turn), 3 * np.sin(turn)], axis=1))
    empty = replace(scene, actors=[])
    for name, actor in (("loiterer", loiterer), ("visitor", pacing)):
        there = replace(scene, actors=[actor])
        heard, seen = _heard(there), _seen(there, f"{seed}-{name}", cameras)
        pairs = ((heard, seen), (heard, _seen(empty, f"{seed}-empty", cameras)), (_heard(empty), seen))
        found += [_embed(there, *pair)[:, :1] for pair in pairs]
    return found[0].beside(*found[1:])


def _windows(scene: Scene) -> range:
    return range(4, round(2 * scene.seconds) - 4)


def _heard(scene: Scene, ground: Ground | None = None) -> list[dict]:
    found = []
    for name, zone in scene.zones.items():
        samples = Samples(0, scene.rate_hz, record(scene, zone.geophone, ground).astype(float))
        found.append(
            {
                each.window: each.features.get(name)
                for each in offline.seismic_reports(scene.site, zone.geophone, [samples])
            }
        )
    return found


def _seen(scene: Scene, name: str, cameras: int, turned: float = 0) -> list[np.ndarray]:
    """For each camera: (windows, zones, tiles, ...). A view that counts as covered is left blank."""
    return [
        _filmed(scene, name, camera)[int(i < turned * cameras)] for i, camera in enumerate(scene.lenses) if i < cameras
    ]


def _filmed(scene: Scene, name: str, camera: str) -> np.ndarray:
    """With the regions in place, and then out of place."""
    if not (path := WORK / f"drift-{name}-{camera}.npy").exists():
        frames, blank = list(streams.frames(scene, camera)), np.zeros((1, *SHAPES["compact"].tile), np.uint8)
        views = []
        for each in (scene, _turned(scene, camera))[: 1 + name.endswith("fair")]:
            reports = {report.window: report.features for report in offline.flow_reports(each.site, camera, frames)}
            views.append([[reports[w].get(zone, blank)[-1:] for zone in scene.zones] for w in _windows(scene)])
        WORK.mkdir(parents=True, exist_ok=True)
        np.save(path, views)
    return np.load(path, mmap_mode="r")


def _turned(scene: Scene, camera: str) -> Scene:
    def moved(box):
        return box._replace(x=min(box.x + box.width // 3, scene.lenses[camera].width - box.width))

    zones = {
        name: zone.model_copy(update={"regions": {camera: moved(zone.regions[camera])}})
        for name, zone in scene.zones.items()
    }
    return replace(scene, zones=zones, lenses={camera: scene.lenses[camera]})


def _embed(scene: Scene, heard: list[dict], seen: list[np.ndarray]) -> Stream:
    windows = (
        ZoneWindow("", w, heard[zone][w], tuple(each[i, zone] for each in seen))
        for i, w in enumerate(_windows(scene))
        for zone in range(ZONES)
    )
    embeddings = np.array([each.embedding for each in detect.scores(windows, LocalModel.load())])
    truth = np.stack([scene.positive(zone, np.array(_windows(scene)) / 2) for zone in scene.zones], axis=1)
    return Stream(embeddings.reshape(*truth.shape, -1), truth)
