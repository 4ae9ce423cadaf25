"""A geophone's trace, thinned out for drawing."""

from collections import deque

import numpy as np

from groundwatch.grid import SECOND_NS
from groundwatch.signals import Samples
from groundwatch.store.sources import Glimpse

_COLUMNS_PER_S = 40


class Envelope:
    def __init__(self) -> None:
        self._held: deque[Samples] = deque(maxlen=2000)

    def add(self, samples: Samples) -> None:
        if self._held and abs(samples.start_ns - self._held[-1].end_ns) > SECOND_NS // 10:
            self._held.clear()
        self._held.append(samples)

    def take(self) -> Glimpse:
        """`trace` is three rows of float64: each column's seconds from the start, its lowest and its highest value."""
        first, values = self._held[0], np.concatenate([each.values for each in self._held])
        self._held.clear()
        edges = np.arange(0, len(values), max(2, round(first.rate_hz / _COLUMNS_PER_S)))
        rows = [edges / first.rate_hz, np.minimum.reduceat(values, edges), np.maximum.reduceat(values, edges)]
        return Glimpse(first.start_ns, {"trace": np.array(rows).tobytes()})
