"""The small site that `groundwatch demo` shows. It is filmed as it plays, so it starts at once."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from groundwatch.recording.recording import Recording
from groundwatch.recording.source_file import SourceFile
from groundwatch.simulator import actors, streams
from groundwatch.simulator.actors import Crossing
from groundwatch.simulator.scene import Scene, Weather, field

_SECONDS = 120


def demo_scene() -> Scene:
    """A walker at once, then a vehicle, then a runner."""
    scene = field(5, _SECONDS, geophones=4, cameras=2, rate_hz=500, fps=8)
    rng, spots = np.random.default_rng(1), list(scene.geophones.values())
    cast = [
        *actors.people(rng, Crossing(17, spots[0] + 1, np.pi / 4, 60), "walk"),
        actors.vehicle(rng, Crossing(62, spots[1] + 6, 0.0, 120)),
        *actors.people(rng, Crossing(90, spots[2] - 2, 0.75 * np.pi, 60), "run"),
    ]
    return replace(scene, actors=cast, weather=Weather(wind=0.4, rain=0, fog=0, darkness=0))


def demo_recording() -> Recording:
    scene = demo_scene()
    readers: dict[str, Any] = {name: partial(streams.frames, scene, name) for name in scene.lenses}
    readers |= {
        name: lambda start_ns, name=name: iter([streams.samples(scene, name, start_ns)]) for name in scene.geophones
    }
    site = scene.site.model_copy(update={"name": "Demo site (simulated)"})
    return Recording(site, {name: SourceFile(Path(name), None, _SECONDS, read) for name, read in readers.items()})
