"""People, animals and vehicles: where they go and when their feet or wheels strike the ground."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from groundwatch.simulator.chance import Array, log_uniform, wander

Kind = Literal["person", "animal", "vehicle"]
Gait = Literal["walk", "run", "creep"]

_TICK_S = 0.1
#: By gait: the ranges of speed (m/s), of cadence (steps/s), and the force of a step.
_GAITS = {
    "walk": ((0.9, 1.8), (1.45, 2.25), 1.0),
    "run": ((2.3, 4.0), (2.4, 3.1), 1.35),
    "creep": ((0.4, 0.8), (1.0, 1.4), 0.8),
}


@dataclass(frozen=True)
class Actor:
    kind: Kind
    times_s: Array
    xy_m: Array
    #: Steps taken so far, at each time. It stands still while the actor does.
    steps: Array
    height_m: float
    length_m: float
    force: float
    #: Seeds what the actor looks and sounds like.
    look: int

    def at(self, times_s: Array | float) -> Array:
        """Positions, shaped (..., 2); NaN while the actor is away."""
        axes = [np.interp(times_s, self.times_s, axis, np.nan, np.nan) for axis in self.xy_m.T]
        return np.stack(axes, axis=-1)

    def footfalls_s(self) -> Array:
        return np.interp(np.arange(1, self.steps[-1]), self.steps, self.times_s)


@dataclass(frozen=True)
class Crossing:
    """A way across the site: it passes `through_m` at `at_s`, and reaches `reach_m` to either side."""

    at_s: float
    through_m: Array
    heading: float
    reach_m: float


def people(rng: Generator, crossing: Crossing, gait: Gait | None = None, dawdling: bool = False) -> list[Actor]:
    """One person or, at times, a group that keeps together."""
    speeds, cadences, force = _GAITS[gait or str(rng.choice(list(_GAITS), p=(0.8, 0.12, 0.08)))]
    pace = rng.random()
    turning, pause_share = (0.9, 0.3) if dawdling else (0.22, 0.01)
    times_s, xy_m, moving = _travel(rng, crossing, np.interp(pace, (0, 1), speeds), turning, pause_share)
    group = []
    for member in range(rng.choice((1, 2, 3), p=(0.8, 0.14, 0.06))):
        cadence = np.interp(pace + rng.normal(0, 0.2), (0, 1), cadences)
        rhythm = cadence * (1 + rng.uniform(0.01, 0.05) * wander(rng, times_s, 1.5)) * moving
        steps = rng.random() + np.cumsum(rhythm) * _TICK_S
        beside = rng.normal(0, 0.9, 2) * (member > 0)
        weight = force * rng.lognormal(0, 0.1)
        group.append(Actor("person", times_s, xy_m + beside, steps, rng.uniform(1.5, 1.95), 0.5, weight, _look(rng)))
    return group


def animal(rng: Generator, crossing: Crossing) -> Actor:
    """From a fox to a cow, grazing, walking or trotting. `steps` counts each of its four feet."""
    height_m = log_uniform(rng, 0.3, 1.35)
    speed, footfalls, pauses = (
        (rng.uniform(0.2, 0.6), rng.uniform(1.0, 2.5), 0.6),
        (rng.uniform(0.8, 1.6), rng.uniform(3.6, 5.5), 0.15),
        (rng.uniform(2.2, 6.0), rng.uniform(4.2, 7.0), 0.03),
    )[rng.choice(3, p=(0.25, 0.5, 0.25))]
    times_s, xy_m, moving = _travel(rng, crossing, speed, 0.45, pauses)
    unevenness = 0.9 if pauses > 0.5 else 0.1
    steps = np.cumsum(footfalls * np.exp(unevenness * wander(rng, times_s, 0.5)) * moving) * _TICK_S
    length_m = height_m * rng.uniform(1.3, 1.9)
    return Actor("animal", times_s, xy_m, steps, height_m, length_m, 0.6 * height_m**1.3, _look(rng))


def vehicle(rng: Generator, crossing: Crossing) -> Actor:
    lorry = rng.random() < 0.25
    times_s, xy_m, _ = _travel(rng, crossing, log_uniform(rng, 3.5, 22), 0.0, 0.0)
    height_m, length_m = (rng.uniform(2.4, 3.6), rng.uniform(6, 14)) if lorry else (1.5, rng.uniform(3.8, 5.2))
    force = log_uniform(rng, 1, 8) * (3 if lorry else 1)
    return Actor("vehicle", times_s, xy_m, np.zeros_like(times_s), height_m, length_m, force, _look(rng))


def _look(rng: Generator) -> int:
    return int(rng.integers(1 << 31))


def _travel(
    rng: Generator, crossing: Crossing, speed: float, turning: float, pause_share: float
) -> tuple[Array, Array, Array]:
    half = int(min(crossing.reach_m / speed / (1 - pause_share), 120) / _TICK_S) + 2
    times_s = crossing.at_s + np.arange(-half, half + 1) * _TICK_S
    spells = rng.random(len(times_s)) >= pause_share
    moving = spells[np.arange(len(times_s)) // int(rng.uniform(8, 16 if pause_share > 0.5 else 30))]
    heading = crossing.heading + turning * wander(rng, times_s, 8 / speed)
    stride = speed * (1 + 0.06 * wander(rng, times_s, 3)) * moving * _TICK_S
    xy_m = np.cumsum(stride[:, None] * np.stack([np.cos(heading), np.sin(heading)], axis=1), axis=0)
    return times_s, xy_m - xy_m[half] + crossing.through_m, moving
