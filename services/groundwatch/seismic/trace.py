"""The last seconds of one geophone's samples, with gaps and overlaps resolved."""

import numpy as np
from numpy.typing import NDArray

from groundwatch.grid import SECOND_NS
from groundwatch.signals import Samples

#: Stamps this close to where the last chunk ended are jitter or a rate that is slightly off nominal.
_JITTER_NS = 20_000_000
#: Absorbs the rounding of stamps, so that a sample on a boundary always falls on the same side.
ROUNDING_NS = 1_500


class Trace:
    """One unbroken run of samples. Each keeps the time of its own chunk, so drift never adds up."""

    def __init__(self) -> None:
        self.rate_hz = 0.0
        self.end_ns = 0
        self._spliced = False
        self.values: NDArray[np.float64] = np.empty(0)
        self._times_ns: NDArray[np.int64] = np.empty(0, np.int64)

    @property
    def start_ns(self) -> int:
        return int(self._times_ns[0])

    def admit(self, samples: Samples) -> tuple[Samples, bool]:
        """What is new in `samples`, and whether it goes on from this run with no gap and at the same rate."""
        slack_ns = max(_JITTER_NS, 0.75 * SECOND_NS / samples.rate_hz)
        if len(self.values) and (overlap_ns := self.end_ns - samples.start_ns) > slack_ns:
            known = min(round(overlap_ns * samples.rate_hz / SECOND_NS), len(samples.values))
            # A repeat holds the same values. Otherwise the clock went back, and a splice would be a step.
            at = int(self.index(samples.time_ns(known - 1)))
            self._spliced = known > 0 and samples.values[known - 1] not in self.values[max(at - 1, 0) : at + 2]
            samples = samples.cut(known)
        same_rate = abs(samples.rate_hz - self.rate_hz) < 0.002 * samples.rate_hz
        return samples, same_rate and not self._spliced and samples.start_ns - self.end_ns <= slack_ns

    def extend(self, samples: Samples, joined: bool) -> None:
        if not joined:
            self.values, self._times_ns, self._spliced = self.values[:0], self._times_ns[:0], False
        offsets_ns = np.arange(len(samples.values)) * (SECOND_NS / samples.rate_hz)
        times_ns = samples.start_ns + offsets_ns.astype(np.int64)
        if len(self._times_ns):
            np.maximum(times_ns, self._times_ns[-1], out=times_ns)
        self.values = np.concatenate([self.values, samples.values])
        self._times_ns = np.concatenate([self._times_ns, times_ns])
        self.rate_hz, self.end_ns = samples.rate_hz, samples.end_ns

    def index(self, times_ns: NDArray[np.int64] | int) -> NDArray[np.intp]:
        """The first sample at or after each time."""
        return np.asarray(np.searchsorted(self._times_ns, times_ns - ROUNDING_NS))

    def between(self, start_ns: int, stop_ns: int) -> NDArray[np.float64]:
        return self.values[int(self.index(start_ns)) : int(self.index(stop_ns))]

    def forget_before(self, time_ns: int) -> None:
        first = min(int(self.index(time_ns)), len(self.values) - 1)
        self.values, self._times_ns = self.values[first:], self._times_ns[first:]
