"""Band energies of short frames, at any sample rate, without resampling and without filter state."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from groundwatch.model.inputs import BANDS, LEVEL_FLOOR, LEVEL_STEPS
from groundwatch.signals import Features

FRAME_S = 0.125
_BIN_HZ = np.arange(8.0, 177.0, 8.0)
_BAND_STARTS_HZ = (8, 16, 24, 32, 48, 64, 88, 128)
#: Digitisers filter out what lies above this share of their rate.
_USABLE_SHARE = 0.42
_BACKGROUND_QUANTILE = 0.35
#: No band's background counts as lower than this share of the loudest frame.
_DYNAMIC_RANGE = 1e-7


def frame_length(rate_hz: float) -> int:
    return int(FRAME_S * rate_hz)


@lru_cache(maxsize=64)
def _filters(rate_hz: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Windowed sines and cosines that ignore offset and tilt, and the sum that takes them to bands."""
    length = frame_length(rate_hz)
    bins_hz = _BIN_HZ[_USABLE_SHARE * rate_hz >= _BIN_HZ]
    times_s = (np.arange(length) - (length - 1) / 2) / rate_hz
    taper = np.cos(np.pi * times_s / FRAME_S)[:, None] ** 2
    phase = 2 * np.pi * times_s[:, None] * bins_hz
    waves = np.hstack([np.cos(phase), np.sin(phase)])
    trend = np.stack([np.ones(length), times_s], axis=1)
    waves -= trend @ np.linalg.solve(trend.T @ (taper * trend), trend.T @ (taper * waves))
    band_of_bin = np.tile(np.searchsorted(_BAND_STARTS_HZ, bins_hz, side="right") - 1, 2)
    to_bands = np.eye(BANDS)[band_of_bin]
    return taper * waves, np.where(to_bands.any(axis=0), to_bands, np.nan)


def band_energies(frames: NDArray[np.float64], rate_hz: float) -> NDArray[np.float64]:
    """(frames, samples) to (frames, bands). Bands that the rate cannot carry are NaN."""
    waves, to_bands = _filters(rate_hz)
    return np.square((frames - frames[:, :1]) @ waves) @ to_bands


def band_levels(energies: NDArray[np.float64]) -> Features:
    """Codes (windows, bands, frames) energies against each window's own background, so gain drops out."""
    ordered = np.sort(energies, axis=-1).reshape(-1, energies.shape[2])  # NaN sorts last
    rows, last = np.arange(len(ordered)), np.maximum((ordered == ordered).sum(axis=1) - 1, 0)
    background = ordered[rows, (last * _BACKGROUND_QUANTILE).astype(int)].reshape(-1, BANDS, 1)
    loudest = np.fmax.reduce(ordered[rows, last].reshape(-1, BANDS, 1), axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = (energies / np.maximum(background, loudest * _DYNAMIC_RANGE)).astype(np.float32)
        levels = np.minimum(np.maximum((np.log(ratio) + LEVEL_FLOOR) * LEVEL_STEPS + 0.5, 1), 255)
    return np.fmax(levels, 0).astype(np.uint8)
