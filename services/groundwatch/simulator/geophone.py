"""What one geophone of a scene records."""

import numpy as np
import soxr
from numpy.random import Generator

from groundwatch.simulator import tremors
from groundwatch.simulator.actors import Actor
from groundwatch.simulator.chance import Array, log_uniform, wander
from groundwatch.simulator.ground import RATE_HZ, Ground, add_at
from groundwatch.simulator.scene import Scene


def record(scene: Scene, name: str, ground: Ground | None = None) -> Array:
    """Integer counts at `scene.rate_hz`, with the sensor's own gain, polarity, offset and clipping."""
    ground = ground or Ground.draw(scene.rng("ground"), scene.rate_hz, scene.harsh)
    rng = scene.rng(name)
    times_s = np.arange(int(scene.seconds * RATE_HZ) + 8) / RATE_HZ
    # Real background is not steady: it swells over seconds and flickers within one.
    swell = rng.uniform(0, 0.2) * wander(rng, times_s, rng.uniform(3, 15))
    flicker = rng.choice((0.0, rng.uniform(0, 0.4))) * wander(rng, times_s, log_uniform(rng, 0.1, 1))
    signal = ground.noise(rng, len(times_s)) * np.exp(swell + flicker)
    quiet = float(signal.std())
    tremors.wind(rng, ground, signal, scene.weather.wind)
    if scene.weather.rain:
        tremors.rain(rng, ground, signal, scene.weather.rain)
    for tremor, share in tremors.TREMORS:
        if rng.random() < share * (1.3 if scene.harsh else 0.22):
            tremor(rng, ground, signal)
    coupling = rng.lognormal(0, 0.05)
    joints_m = scene.geophones[name] + rng.normal(0, 14, (rng.integers(0, 6), 2))
    for actor in scene.actors:
        own = scene.rng(name, str(actor.look))
        if actor.kind == "vehicle":
            _drive(own, ground, signal, actor, scene.geophones[name], joints_m)
        else:
            _tread(own, ground, signal, actor, scene.geophones[name], coupling)
    return _digitise(rng, signal / quiet, scene)


def _tread(rng: Generator, ground: Ground, signal: Array, actor: Actor, spot_m: Array, coupling: float) -> None:
    times_s = actor.footfalls_s()
    distance_m = np.linalg.norm(actor.at(times_s) - spot_m, axis=-1)
    force = actor.force * coupling * rng.lognormal(0, rng.uniform(0.08, 0.3), len(times_s))
    odd = np.arange(len(times_s)) % 2
    if actor.kind == "person":
        force *= 1 + rng.uniform(-0.15, 0.15) * (2 * odd - 1)
        times_s = times_s + rng.normal(0, rng.uniform(0.004, 0.018), len(times_s))
        echo = (rng.uniform(0.06, 0.17), rng.uniform(0, 0.7))
    else:  # A hind foot lands soon after the fore foot, and more lightly.
        force *= np.where(odd, rng.uniform(0.6, 1), 1) * rng.lognormal(0, 0.25, len(times_s))
        times_s = times_s - odd * rng.uniform(0, 0.06) + rng.normal(0, 0.02, len(times_s))
        echo = (0.05, 0.0)
    ground.strike(rng, signal, times_s, distance_m, force, echo=echo)


def _drive(rng: Generator, ground: Ground, signal: Array, actor: Actor, spot_m: Array, joints_m: Array) -> None:
    """The rumble of tyres, and a blow from each axle at each rough spot in the road."""
    times_s = np.arange(max(actor.times_s[0], 0), min(actor.times_s[-1], len(signal) / RATE_HZ), 1 / RATE_HZ)
    if len(times_s) < 2:
        return
    distance_m = np.linalg.norm(actor.at(times_s) - spot_m, axis=-1) + 3
    rough = np.exp(rng.uniform(0.1, 0.6) * wander(rng, times_s, log_uniform(rng, 0.1, 0.6)))
    loudness = actor.force * log_uniform(rng, 0.01, 0.15) * rough * np.exp(-0.05 * distance_m) / distance_m**0.5
    add_at(signal, int(times_s[0] * RATE_HZ), loudness * ground.noise(rng, len(times_s), 3 * ground.carried(8.0)))
    speed = np.linalg.norm(actor.xy_m[-1] - actor.xy_m[0]) / (actor.times_s[-1] - actor.times_s[0])
    axles = np.array([0, 0.6]) if actor.length_m < 6 else np.array([0, 0.35, 0.45, 0.8, 0.9][: rng.integers(2, 6)])
    for joint_m in joints_m:
        over = np.linalg.norm(actor.xy_m - joint_m, axis=1).argmin()
        at_s = actor.times_s[over] + axles * actor.length_m / speed
        force = actor.force * rng.lognormal(0, 0.5) * rng.lognormal(0, 0.2, len(axles))
        apart_m = 0.6 * float(np.linalg.norm(actor.xy_m[over] - spot_m)) + 4
        ground.strike(rng, signal, at_s, apart_m, force, linger=log_uniform(rng, 0.7, 3))


def _digitise(rng: Generator, signal: Array, scene: Scene) -> Array:
    count = int(scene.seconds * scene.rate_hz)
    signal = soxr.resample(signal, RATE_HZ, scene.rate_hz)[:count]
    signal += log_uniform(rng, 0.002, 0.05) * rng.standard_normal(count)
    if rng.random() < 0.15:
        limit = log_uniform(rng, 8, 60)
        signal = np.clip(signal, -limit, limit)
    gain = rng.choice((-1, 1)) * log_uniform(rng, 8, 3000)
    counts = np.round(signal * gain + rng.choice((0, rng.normal(0, 20_000))))
    return np.clip(counts, -(2**23), 2**23 - 1).astype(np.int32)
