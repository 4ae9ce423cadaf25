"""What travels between the stages: sensor data going in, and per-window reports coming out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from groundwatch.grid import SECOND_NS

Features = NDArray[np.uint8]
Encoding = Literal["h264", "h265", "jpeg", "gray"]
#: FFmpeg's name for each encoding that needs decoding.
CODECS: dict[Encoding, str] = {"h264": "h264", "h265": "hevc", "jpeg": "mjpeg"}

MIN_RATE_HZ = 50.0
MAX_RATE_HZ = 20_000.0
MAX_FRAME_PIXELS = 4096 * 2304


@dataclass(frozen=True, slots=True)
class Samples:
    """Evenly spaced geophone samples, in any unit."""

    start_ns: int
    rate_hz: float
    values: NDArray[np.float64]

    def time_ns(self, index: int) -> int:
        return self.start_ns + round(index * SECOND_NS / self.rate_hz)

    @property
    def end_ns(self) -> int:
        """When the next sample is due."""
        return self.time_ns(len(self.values))

    def cut(self, first: int, stop: int | None = None) -> "Samples":
        return Samples(self.time_ns(first), self.rate_hz, self.values[first:stop])


@dataclass(frozen=True, slots=True)
class Frame:
    """One picture, still encoded. Only `gray` needs its size given."""

    time_ns: int
    encoding: Encoding
    data: bytes
    keyframe: bool = True
    width: int = 0
    height: int = 0


class Condition(StrEnum):
    """The state of a source during one window."""

    OK = "ok"
    GAP = "gap"
    FLAT = "flat"
    CLIPPED = "clipped"
    COVERED = "covered"
    FROZEN = "frozen"


@dataclass(frozen=True, slots=True)
class Report:
    """What one source says about one window. `features` is by zone, and empty if nothing is usable."""

    window: int
    condition: Condition
    features: Mapping[str, Features] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ZoneWindow:
    """One zone at one instant, with the usable features of its sources: the unit that is scored."""

    zone: str
    window: int
    seismic: Features | None
    #: One entry per usable camera, shaped (tiles, channels, rows, columns).
    cameras: tuple[Features, ...]


def zone_window(zone: str, window: int, parts: Iterable[Features | None]) -> ZoneWindow:
    """Sorts the sources' features by kind: a geophone's have two dimensions, and a camera's four."""
    usable = [part for part in parts if part is not None]
    seismic = next((part for part in usable if part.ndim == 2), None)
    return ZoneWindow(zone, window, seismic, tuple(part for part in usable if part.ndim == 4))
