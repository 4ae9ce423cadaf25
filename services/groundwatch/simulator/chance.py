"""Random draws that the simulator's parts share."""

from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def arrivals(rng: Generator, per_second: float, start_s: float, stop_s: float) -> Array:
    """The times of a Poisson process."""
    return np.sort(rng.uniform(start_s, stop_s, rng.poisson(per_second * (stop_s - start_s))))


def wander(rng: Generator, times_s: Array, scale_s: float) -> Array:
    """A random curve of about unit spread that changes over `scale_s`."""
    knots = np.arange(times_s[0] - scale_s * rng.random(), times_s[-1] + scale_s, scale_s)
    return np.interp(times_s, knots, rng.normal(0, 1.2, len(knots)))


def blotches(rng: Generator, shape: tuple[int, ...], scale_px: float, squash: float = 1.0) -> Array:
    """A random picture of about unit spread that changes over `scale_px`."""
    coarse = rng.standard_normal((int(shape[0] * squash / scale_px) + 2, int(shape[1] / scale_px) + 2), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
