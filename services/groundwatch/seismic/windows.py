"""Cuts one geophone's stream into windows. The result does not depend on how the stream is chunked."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from groundwatch.errors import BadInput
from groundwatch.grid import HISTORY_NS, LOOKAHEAD_NS, SECOND_NS, WINDOW_NS, window_ns
from groundwatch.model.inputs import BANDS, FRAMES, WAVEFORM_SAMPLES, ZERO
from groundwatch.seismic.bands import FRAME_S, band_energies, band_levels, frame_length
from groundwatch.seismic.trace import ROUNDING_NS, Trace
from groundwatch.signals import MAX_RATE_HZ, MIN_RATE_HZ, Condition, Features, Report, Samples
from groundwatch.site import Preset

# Frame `n` ends at `n * _HOP_NS`. Window `k` holds the FRAMES frames up to `(k + _AHEAD) * _PER_WINDOW`.
_HOP_NS = (HISTORY_NS + LOOKAHEAD_NS) // FRAMES
_FRAME_NS = round(FRAME_S * SECOND_NS)
_PER_WINDOW = WINDOW_NS // _HOP_NS
_AHEAD = LOOKAHEAD_NS // WINDOW_NS
#: A source's condition is judged on the frames of `[t - 1, t + 1]`.
_RECENT = 4 * _PER_WINDOW
_MAX_VALUE = 1e100


class SeismicWindows:
    def __init__(self, zones: Iterable[str], preset: Preset = "compact") -> None:
        self._zones = list(zones)
        self._preset = preset
        self.trace = Trace()
        # A column for each frame up to `_last_frame`: its band energies, then whether it is clipped.
        # The first FRAMES columns are those of the last window that was reported.
        self._frames = np.empty((BANDS + 1, 0))
        self._last_frame = 0

    def push(self, samples: Samples) -> list[Report]:
        """Returns the windows that `samples` completes."""
        _check(samples)
        samples, joined = self.trace.admit(samples)
        if not len(samples.values):
            return []
        if not joined:
            self._begin_run(samples.start_ns)
        self.trace.extend(samples, joined)
        # Frames are measured a window at a time, which costs least when chunks are tiny.
        last_window = (self.trace.end_ns + ROUNDING_NS) // WINDOW_NS - _AHEAD
        if not self._measure_until((last_window + _AHEAD) * _PER_WINDOW):
            return []
        reports = self._reports(last_window)
        self._frames = self._frames[:, -FRAMES:].copy()
        self.trace.forget_before(self.trace.end_ns - 3 * SECOND_NS)
        return reports

    def _begin_run(self, start_ns: int) -> None:
        if len(self.trace.values) and start_ns - self.trace.end_ns < HISTORY_NS:
            self._measure_until(self.trace.end_ns // _HOP_NS)
        else:
            self._frames = np.full((BANDS + 1, FRAMES), np.nan)
            self._last_frame = start_ns // WINDOW_NS * _PER_WINDOW

    def _measure_until(self, last_frame: int) -> bool:
        if last_frame <= self._last_frame:
            return False
        numbers = np.arange(self._last_frame + 1, last_frame + 1)
        trace, length = self.trace, frame_length(self.trace.rate_hz)
        starts_ns = numbers * _HOP_NS - _FRAME_NS
        stops = trace.index(numbers * _HOP_NS)
        whole = (stops >= length) & (starts_ns >= trace.start_ns - SECOND_NS / trace.rate_hz)
        measured = np.full((BANDS + 1, len(numbers)), np.nan)
        if whole.any():
            frames = _spans(trace.values, length)[stops[whole] - length]
            measured[:BANDS, whole] = band_energies(frames, trace.rate_hz).T
            measured[BANDS, whole] = _clipped(frames)
        self._frames, self._last_frame = np.concatenate([self._frames, measured], axis=1), last_frame
        return True

    def _reports(self, last_window: int) -> list[Report]:
        spans = _spans(self._frames, FRAMES)[:, _PER_WINDOW::_PER_WINDOW].transpose(1, 0, 2)
        lowest_band, clipping = spans[:, 0, -_RECENT:], spans[:, BANDS, -_RECENT:]
        present, alive, clipped = np.array([lowest_band >= 0, lowest_band > 0, clipping == 1]).sum(axis=2).tolist()
        levels = band_levels(spans[:, :BANDS])
        reports = []
        for i, window in enumerate(range(last_window + 1 - len(spans), last_window + 1)):
            features = levels[i] if self._preset == "compact" else self._waveform(window)
            if present[i] < 0.6 * _RECENT or features is None:
                reports.append(Report(window, Condition.GAP))
            elif not alive[i]:
                reports.append(Report(window, Condition.FLAT))
            else:  # Heavy steps clip a sensitive geophone, so clipped windows are still scored.
                condition = Condition.CLIPPED if clipped[i] > 0.6 * present[i] else Condition.OK
                reports.append(Report(window, condition, dict.fromkeys(self._zones, features)))
        return reports

    def _waveform(self, window: int) -> Features | None:
        """The paper's input: the second around the window, scaled by its own spread and companded."""
        import soxr

        values = self.trace.between(window_ns(window - 1), window_ns(window + 1))
        if len(values) < 0.95 * self.trace.rate_hz:
            return None
        values = values - values.mean()
        values /= np.median(np.abs(values)) or values.std() or 1.0
        resampled = np.resize(soxr.resample(values, len(values), WAVEFORM_SAMPLES), (1, WAVEFORM_SAMPLES))
        return np.clip(ZERO + 20 * np.arcsinh(resampled), 1, 255).astype(np.uint8)


def _spans(values: NDArray[np.float64], length: int) -> NDArray[np.float64]:
    """`sliding_window_view` on the last axis, whose checks cost more than a live chunk's arithmetic."""
    *others, count = values.shape
    return as_strided(values, (*others, count - length + 1, length), (*values.strides, values.strides[-1]))


def _clipped(frames: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether most of each frame sits on its two extremes, which a few counts of noise also would."""
    frames = frames[:, :: max(1, frames.shape[1] // 12)]
    low, high = frames.min(axis=1, keepdims=True), frames.max(axis=1, keepdims=True)
    on_rails, spread = ((frames == low) | (frames == high)).sum(axis=1), (high - low)[:, 0]
    return (on_rails > 0.6 * frames.shape[1]) & ((spread > 3) | (spread % 1 != 0))


def check_rate(rate_hz: float) -> None:
    if not MIN_RATE_HZ * 0.99 <= rate_hz <= MAX_RATE_HZ * 1.01:
        raise BadInput(f"the rate is {rate_hz:g} Hz; it must be {MIN_RATE_HZ:g} to {MAX_RATE_HZ:g} Hz")


def _check(samples: Samples) -> None:
    check_rate(samples.rate_hz)
    if not (usable := np.abs(samples.values) < _MAX_VALUE).all():
        index = int(np.argmin(usable))
        raise BadInput(f"sample {index} is {samples.values[index]}; leave out missing samples instead")
