"""A bounded sample of recent embeddings, each with what the trained model made of the seconds around it."""

from collections import defaultdict, deque
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from groundwatch.adaptation.heads import Heads
from groundwatch.model.layout import Mode
from groundwatch.perturbation.mlp import Array

#: Windows with somebody sensed: about six passes for each zone, up to this many in all.
_PER_ZONE, CAPACITY = 384, 32_768
#: Windows are judged in blocks, with this many of context to either side.
_BLOCK = 60
_CONTEXT = 16
#: Somebody is sensed where this many windows in the context have a logit above `_SENSED_LOGIT`.
#: That is less than any alarm needs.
_SENSED_WINDOWS = 3
_SENSED_LOGIT = 1.0
_DUPLICATE_DISTANCE = 0.15
#: A visit is what happens in a zone within a stretch of this many windows.
STRETCH = 60

Entry = tuple[int, int, Array]


@dataclass(frozen=True)
class Recent:
    embeddings: Array
    modes: Array
    zones: Array
    windows: Array
    #: The trained model's, by mode. Adapted heads never choose what they learn from.
    logits: Array
    #: Any usable output found somebody in these seconds.
    sensed: Array
    #: The geophone and the cameras both did, at once.
    confirmed: Array

    def __len__(self) -> int:
        return len(self.modes)

    def __getitem__(self, rows: Array) -> "Recent":
        return Recent(*(getattr(self, each.name)[rows] for each in fields(self)))

    @cached_property
    def visits(self) -> Array:
        """A number for each stretch in each zone."""
        return np.unique(self.windows // STRETCH * (self.zones.max() + 1) + self.zones, return_inverse=True)[1]


class Pool:
    def __init__(self, trained: Heads, zones: int) -> None:
        self._trained = trained
        self._numbers: dict[str, int] = {}
        self._latest: dict[str, list[Entry]] = defaultdict(list)
        # Each zone has its own room for activity and for quiet, so neither can crowd out the rest.
        self._kept: dict[tuple[int, bool], deque[tuple]] = {}
        self._room = max(4, min(_PER_ZONE, CAPACITY // zones))
        #: Counts the windows kept with somebody sensed.
        self.activity = 0

    def add(self, zone: str, window: int, mode: int, embedding: Array) -> None:
        latest = self._latest[zone]
        latest.append((window, mode, embedding))
        if len(latest) == _BLOCK + 2 * _CONTEXT:
            self._keep(self._numbers.setdefault(zone, len(self._numbers)), latest)
            del latest[:_BLOCK]

    def between(self, zone: str, first: int, last: int) -> list[Entry]:
        """From the zone's last 16 s or more, none skipped."""
        return [entry for entry in self._latest.get(zone, []) if first <= entry[0] <= last]

    def recent(self) -> Recent | None:
        rows = [row for kept in self._kept.values() for row in kept]
        return Recent(*map(np.array, zip(*rows, strict=True))) if rows else None

    def _keep(self, zone: int, entries: list[Entry]) -> None:
        windows, modes, embeddings = map(np.array, zip(*entries, strict=True))
        logits = self._trained.logits(embeddings)
        fused, high = modes == Mode.FUSED, logits > _SENSED_LOGIT
        sensed = _often(np.where(fused, high.any(axis=1), high[np.arange(len(modes)), modes]))
        confirmed = _often(fused & high[:, Mode.SEISMIC] & high[:, Mode.VISUAL])
        for i in range(_CONTEXT, _CONTEXT + _BLOCK):
            kept = self._kept.setdefault((zone, sensed[i]), deque(maxlen=self._room // (1 if sensed[i] else 4)))
            if kept and np.linalg.norm(embeddings[i] - kept[-1][0]) < _DUPLICATE_DISTANCE * np.linalg.norm(
                embeddings[i]
            ):
                continue
            kept.append((embeddings[i].copy(), modes[i], zone, windows[i], logits[i].copy(), sensed[i], confirmed[i]))
            self.activity += bool(sensed[i])


def _often(flags: Array) -> Array:
    return np.convolve(flags, np.ones(2 * _CONTEXT + 1), "same") >= _SENSED_WINDOWS
