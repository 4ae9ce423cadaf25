"""How clearly a simulated geophone hears footsteps, which needs the same scene with its people and without."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from groundwatch.grid import WINDOW_S
from groundwatch.seismic.bands import band_energies, frame_length
from groundwatch.simulator.chance import Array
from groundwatch.simulator.geophone import record
from groundwatch.simulator.scene import Scene

#: How far steps must stand out of the background, in their best band.
_CLEAR_DB = 15.0
_FRAMES_PER_WINDOW = 16


def clear_footsteps(scene: Scene, geophone: str, windows: int) -> Array:
    """For each window from time zero: whether three steps stood out in the last three seconds, one of them now."""
    rest = record(scene.without_people(), geophone).astype(float)
    steps, noise = (_energies(each, scene.rate_hz, windows) for each in (record(scene, geophone) - rest, rest))
    background = np.quantile(_around(noise, 10, "reflect"), 0.35, axis=(1, 3))
    with np.errstate(divide="ignore", invalid="ignore"):
        loud = (_around(steps, 4, "constant").max(axis=1) > 10 ** (_CLEAR_DB / 10) * background[..., None]).any(axis=1)
    return (loud.sum(axis=1) >= 3) & loud[:, -4:].any(axis=1)


def _energies(signal: Array, rate_hz: float, windows: int) -> Array:
    """(windows, frames, bands), for the half second after each window's time."""
    frames = sliding_window_view(signal, frame_length(rate_hz))
    starts = (np.arange(windows * _FRAMES_PER_WINDOW) * WINDOW_S / _FRAMES_PER_WINDOW * rate_hz).astype(int)
    return band_energies(frames[np.minimum(starts, len(frames) - 1)], rate_hz).reshape(windows, _FRAMES_PER_WINDOW, -1)


def _around(blocks: Array, before: int, beyond_the_ends: Literal["reflect", "constant"]) -> Array:
    """Adds a last axis: the `before` half seconds up to each window, and the two after it."""
    padded = np.pad(blocks, ((before, 1), (0, 0), (0, 0)), beyond_the_ends)
    return sliding_window_view(padded, before + 2, axis=0)
