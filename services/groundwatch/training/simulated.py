"""The simulated training sets. Each is a range of seeds, made in parallel and kept on disk in shards."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from groundwatch.grid import WINDOW_S
from groundwatch.model.batching import mode_of
from groundwatch.progress import track
from groundwatch.simulator import streams
from groundwatch.simulator.scene import Scene, field, yard
from groundwatch.site import Preset
from groundwatch.training.clarity import clear_footsteps
from groundwatch.training.examples import Examples
from groundwatch.training.hints import with_hints

#: Seeds from here up are for training, so that no site made with `simulate --seed N` below it has been seen.
FIRST_SEED = 1 << 40
_RATES_HZ = (50, 100, 100, 100, 125, 200, 250, 250, 500, 500, 1000, 1000)
_FPS = (4, 4, 4, 4, 4, 4, 4, 5, 6, 2)


def ground_scene(seed: int, harsh: bool = False) -> Scene:
    rng = np.random.default_rng(seed)
    return field(seed, 31, geophones=1, cameras=0, rate_hz=float(rng.choice(_RATES_HZ)), people=1.15, harsh=harsh)


def yard_scene(seed: int) -> Scene:
    return yard(seed, 14, float(np.random.default_rng(seed).choice(_FPS)))


def street_scene(seed: int) -> Scene:
    return replace(yard_scene(seed), coats=True)


def field_scene(seed: int) -> Scene:
    """A site with frames cut down to the band that holds its zones."""
    rng = np.random.default_rng(seed)
    geophones, harsh = int(rng.choice((4, 9, 16))), rng.random() < 0.2
    cameras, rate_hz, fps = (
        int(rng.choice((1, 1, 2, 3, 4, 4))),
        float(rng.choice(_RATES_HZ)),
        float(rng.choice(_FPS)),
    )
    return field(
        seed,
        16,
        geophones=geophones,
        cameras=cameras,
        rate_hz=rate_hz,
        size_wh=(640, 200),
        fps=fps,
        people=1.15,
        harsh=harsh,
    )


@dataclass(frozen=True)
class Kind:
    number: int
    scene: Callable[[int], Scene]
    scenes_per_shard: int
    #: Neighbouring windows overlap and are nearly alike, so only one in this many is kept.
    stride: int
    #: Labels say whether footsteps are clear, not whether they are within 15 m.
    by_clarity: bool = False


KINDS = {
    "ground": Kind(0, ground_scene, 500, 2),
    "yard": Kind(1, yard_scene, 50, 3),
    "field": Kind(2, field_scene, 20, 2),
    "harsh": Kind(3, partial(ground_scene, harsh=True), 500, 2, by_clarity=True),
    "street": Kind(4, street_scene, 50, 3),
}


def examples_of(scene: Scene, preset: Preset, kind: Kind) -> Examples:
    times_s = np.arange(0, scene.seconds + 1, WINDOW_S)
    labels = {
        name: clear_footsteps(scene, zone.geophone, len(times_s))
        if kind.by_clarity and zone.geophone
        else scene.positive(name, times_s)
        for name, zone in scene.zones.items()
    }
    phases = {zone: i + scene.seed for i, zone in enumerate(scene.zones)}
    windows = [
        each
        for each in streams.windows(scene, preset)
        if each.window >= 0 and (each.window + phases[each.zone]) % kind.stride == 0 and mode_of(each) is not None
    ]
    examples = Examples.of(((each, bool(labels[each.zone][each.window])) for each in windows), preset)
    return examples if kind.by_clarity else with_hints(examples, windows, scene, preset)


def simulate_set(
    kind: str, scenes: int, seed: int, preset: Preset, folder: Path, jobs: int | None = None
) -> Iterator[Examples]:
    size = KINDS[kind].scenes_per_shard
    first = FIRST_SEED + (seed * len(KINDS) + KINDS[kind].number) * (1 << 24)
    shards = {
        folder / f"{preset}-{kind}-{seed}-{start}-{min(start + size, scenes)}.npz": range(
            first + start, first + min(start + size, scenes)
        )
        for start in range(0, scenes, size)
    }
    folder.mkdir(parents=True, exist_ok=True)
    if missing := [(kind, seeds, preset, path) for path, seeds in shards.items() if not path.exists()]:
        with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
            for _ in track(pool.map(_make_shard, *zip(*missing, strict=True)), f"Simulating {kind}s", len(missing)):
                pass
    return map(Examples.load, shards)


def _make_shard(kind: str, seeds: range, preset: Preset, path: Path) -> None:
    import cv2

    cv2.setNumThreads(1)
    recipe = KINDS[kind]
    Examples.join([examples_of(recipe.scene(seed), preset, recipe) for seed in seeds]).save(path)
