"""What every reader returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from groundwatch.signals import Frame, Samples

Item = TypeVar("Item", Samples, Frame)


@dataclass(frozen=True)
class SourceFile(Generic[Item]):
    path: Path
    #: The UTC time of the first sample or frame, if the file tells it.
    clock_ns: int | None
    #: For progress and pacing. It may be an estimate.
    duration_s: float
    #: Streams the contents, timed so that they begin at the given instant.
    read: Callable[[int], Iterator[Item]]
    #: Video only.
    size_wh: tuple[int, int] = (0, 0)
