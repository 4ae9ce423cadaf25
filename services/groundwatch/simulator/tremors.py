"""What shakes the ground besides feet and wheels. Each function adds one kind of nuisance to a signal."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from groundwatch.simulator.chance import Array, arrivals, log_uniform, wander
from groundwatch.simulator.ground import RATE_HZ, Ground, add_at, band

Tremor = Callable[[Generator, Ground, Array], None]


def _times_s(signal: Array) -> Array:
    return np.arange(len(signal)) / RATE_HZ


def _moments(rng: Generator, signal: Array, per_second: float) -> Array:
    return arrivals(rng, per_second, -10, len(signal) / RATE_HZ)


def _coloured(rng: Generator, ground: Ground, count: int, centre_hz: float, width: float) -> Array:
    """Noise in one band, as loud there as the background."""
    return ground.noise(rng, count, ground.murmur * band(centre_hz, width))


def bumps(rng: Generator, ground: Ground, signal: Array) -> None:
    """Blows at random: falling fruit, a loose gate, roots in wind, cracking frost, far traffic."""
    times_s = _moments(rng, signal, log_uniform(rng, 0.05, 2.5))
    if rng.random() < 0.5:  # In flurries.
        times_s = times_s[wander(rng, np.r_[-10, times_s], rng.uniform(2, 8))[1:] > 0]
    force = log_uniform(rng, 0.3, 2) * rng.lognormal(0, rng.uniform(0.4, 1.0), len(times_s))
    distance_m = np.abs(rng.normal(rng.uniform(9, 20), rng.uniform(0, 4), len(times_s)))
    echo = (rng.uniform(0.08, 0.4), rng.choice((0, 0.9)))
    ground.strike(rng, signal, times_s, distance_m, force, echo=echo, linger=log_uniform(rng, 0.6, 3))


def knocks(rng: Generator, ground: Ground, signal: Array) -> None:
    """Two to four blows in time, too few to be anybody walking."""
    for at_s in _moments(rng, signal, log_uniform(rng, 0.04, 0.14)):
        count = rng.choice((2, 3, 4), p=(0.35, 0.4, 0.25))
        times_s = at_s + np.cumsum(rng.uniform(0.25, 1.0) * rng.lognormal(0, 0.1, count))
        force = rng.lognormal(0, 0.4, count) * rng.uniform(0.4, 1.2) ** np.arange(count)
        ground.strike(rng, signal, times_s, rng.uniform(2, 14), force, linger=log_uniform(rng, 0.7, 3))


def plodding(rng: Generator, ground: Ground, signal: Array) -> None:
    """A heavy animal out of sight, such as an elephant: soft footfalls, slower than anybody walks."""
    for at_s in _moments(rng, signal, 0.04):
        count = rng.integers(6, 40)
        times_s = at_s + np.cumsum(rng.uniform(0.88, 1.6) * rng.lognormal(0, rng.uniform(0.02, 0.1), count))
        force = rng.lognormal(0, 0.25, count) * np.hanning(count + 6)[3:-3]
        echo = (rng.uniform(0.05, 0.2), rng.uniform(0, 0.8))
        ground.strike(rng, signal, times_s, rng.uniform(8, 17), force, echo=echo, linger=log_uniform(rng, 1, 4))


def rockfall(rng: Generator, ground: Ground, signal: Array) -> None:
    for at_s in _moments(rng, signal, 0.025):
        count = rng.integers(4, 40)
        times_s = at_s + np.cumsum(rng.exponential(log_uniform(rng, 0.15, 0.9), count))
        force = rng.lognormal(0, 0.8, count) * np.hanning(count + 2)[1:-1] * log_uniform(rng, 1, 15)
        ground.strike(rng, signal, times_s, rng.uniform(8, 25), force, linger=log_uniform(rng, 1, 4))


def pump(rng: Generator, ground: Ground, signal: Array) -> None:
    """A machine that thumps. Unlike a walker, it keeps its time and its distance exactly."""
    period_s = log_uniform(rng, 0.1, 0.28) if rng.random() < 0.5 else log_uniform(rng, 0.28, 3.0)
    times_s = np.arange(-rng.random(), len(signal) / RATE_HZ, period_s)
    distance_m = rng.uniform(13, 22) if 0.28 < period_s < 1.1 else rng.uniform(7, 20)
    if 0.28 < period_s < 1.1:  # At a walker's pace it is heard over the din of its own engine.
        distance_m += 3
        hum(rng, ground, signal)
    ground.strike(rng, signal, times_s, distance_m, rng.lognormal(0, 0.04, len(times_s)))


def hum(rng: Generator, ground: Ground, signal: Array) -> None:
    """Mains, transformers and engines: harmonics that may drift, beat against a twin, or switch."""
    times_s = _times_s(signal)
    pitch_hz = rng.choice((50, 60, log_uniform(rng, 8, 70), log_uniform(rng, 8, 40)))
    turns = np.cumsum(pitch_hz * (1 + rng.choice((0, 0.01, 0.1)) * wander(rng, times_s, 6))) / RATE_HZ
    level = log_uniform(rng, 0.1, 1.0) * (wander(rng, times_s, 25) > rng.choice((-9, 0)))
    beat = 1 + rng.choice((0, 0, rng.random())) * np.cos(2 * np.pi * log_uniform(rng, 0.2, 5) * times_s)
    for harmonic in range(1, min(int(230 / pitch_hz), 4) + 1):
        loudness = ground.murmur[int(harmonic * pitch_hz)] * rng.lognormal(0, 0.5)
        signal += loudness * level * beat * np.sin(2 * np.pi * harmonic * turns)


def rumbles(rng: Generator, ground: Ground, signal: Array) -> None:
    """Swells in one band: far lorries, aircraft, calling elephants, gusts."""
    for at_s in _moments(rng, signal, log_uniform(rng, 0.02, 0.4)):
        count = int(log_uniform(rng, 0.4, 15) * RATE_HZ)
        swell = _coloured(rng, ground, count, log_uniform(rng, 8, 130), log_uniform(rng, 0.04, 0.8))
        add_at(signal, int(at_s * RATE_HZ), swell * np.hanning(count) * log_uniform(rng, 1.5, 15))


def earthquake(rng: Generator, ground: Ground, signal: Array) -> None:
    for at_s in _moments(rng, signal, 0.012):
        decay_s, size = log_uniform(rng, 0.5, 8), log_uniform(rng, 3, 300)
        times_s = np.arange(int(6 * decay_s * RATE_HZ)) / RATE_HZ
        fade = np.exp(-times_s / decay_s) * (1 - np.exp(-times_s / log_uniform(rng, 0.02, 0.5)))
        fade *= np.exp(0.4 * wander(rng, times_s, rng.uniform(0.2, 1)))
        for lag_s, share, centre_hz in ((0, 0.35, 25), (rng.uniform(0.5, 8), 1, 10)):  # P, then S.
            wave = _coloured(rng, ground, len(fade), centre_hz * rng.lognormal(0, 0.4), 0.8)
            add_at(signal, int((at_s + lag_s) * RATE_HZ), size * share * fade * wave)


def glitches(rng: Generator, ground: Ground, signal: Array) -> None:
    """Electrical spikes at random."""
    for at_s in _moments(rng, signal, log_uniform(rng, 0.02, 0.5)):
        add_at(signal, int(at_s * RATE_HZ), np.array([ground.murmur.mean() * log_uniform(rng, 10, 300)]))


def wind(rng: Generator, ground: Ground, signal: Array, strength: float) -> None:
    times_s = _times_s(signal)
    gusts = np.exp(0.5 * wander(rng, times_s, 5) + rng.uniform(0, 0.5) * wander(rng, times_s, rng.uniform(0.2, 1)))
    signal += 0.6 * strength**2 * gusts * _coloured(rng, ground, len(signal), log_uniform(rng, 10, 120), 0.8)


def rain(rng: Generator, ground: Ground, signal: Array, strength: float) -> None:
    """A hiss, and single drops close to the sensor."""
    signal += 1.5 * strength * _coloured(rng, ground, len(signal), 130, 0.6)
    drops = np.zeros_like(signal)
    where = rng.integers(len(signal), size=int(len(signal) / RATE_HZ * log_uniform(rng, 1, 20)))
    drops[where] = 5 * strength * rng.lognormal(0, 0.8, len(where))
    tick = np.fft.fftshift(np.fft.irfft(ground.murmur * band(log_uniform(rng, 60, 180), 0.6)))[224:288]
    signal += np.convolve(drops, tick, "same")


#: Each kind, with the share of geophones that have it.
TREMORS: list[tuple[Tremor, float]] = [
    (bumps, 0.35),
    (knocks, 0.2),
    (plodding, 0.08),
    (rockfall, 0.12),
    (pump, 0.08),
    (hum, 0.25),
    (rumbles, 0.35),
    (earthquake, 0.15),
    (glitches, 0.06),
]
