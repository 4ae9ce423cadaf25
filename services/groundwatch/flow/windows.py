"""Cuts one camera's stream into windows. Frames are used at 4 per second, whatever rate they come at."""

import math
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from groundwatch.flow import motion
from groundwatch.flow.decode import Decoder, Picture
from groundwatch.flow.motion import Map, Shot
from groundwatch.flow.tiles import Tiles
from groundwatch.grid import HISTORY_NS, LOOKAHEAD_NS, SECOND_NS, SLOT_NS, WINDOW_NS, window_ns
from groundwatch.model.inputs import CODE_STEP, ZERO, Channel
from groundwatch.pictures import Gray, shrink
from groundwatch.signals import Condition, Features, Frame, Report
from groundwatch.site import Camera, Preset, Zone

#: Pictures further apart than this are not compared.
_MAX_STEP_NS = 1_300_000_000
_FROZEN_NS = 30 * SECOND_NS
#: A view is covered when hardly any of it has this much contrast and no cell has changed by this much more than noise.
_COVERED_CONTRAST = 1.0
_COVERED_CHANGE = 10.0


@dataclass(frozen=True, slots=True)
class _Step:
    """The motion from one used picture to the next, per cell. Displacements are in working pixels."""

    start_ns: int
    end_ns: int
    distance: Map
    dx: Map
    dy: Map
    change: Map
    texture: Map


class FlowWindows:
    def __init__(self, name: str, camera: Camera, zones: Mapping[str, Zone], preset: Preset = "compact") -> None:
        self.tiles = Tiles(name, camera, zones, preset)
        self._preset = preset
        self._decoder = Decoder()
        self._shots: deque[Shot] = deque()
        self._steps: deque[_Step] = deque()
        self._frame_shape: tuple[int, ...] = ()
        self._slot: int | None = None
        self._next_window = 0
        self._changed_ns = 0
        self._whole: Gray
        self._latest: tuple[int, Gray, Map | float]

    def latest(self) -> tuple[int, Gray, Map]:
        """The time of the last picture used, that picture at full size, and where it changed."""
        time_ns, gray, in_band = self._latest
        moved = np.zeros(self._whole.shape, np.float32)
        moved[self.tiles.band] = in_band
        return time_ns, gray, moved

    def push(self, frames: Iterable[Frame]) -> list[Report]:
        """Returns the windows that `frames` complete."""
        reports = []
        for frame in frames:
            # A JPEG stands alone, so one whose slot is already filled need not be decoded.
            if frame.encoding != "jpeg" or frame.time_ns // SLOT_NS != self._slot:
                reports += self._take(self._decoder.decode(frame))
        return reports

    def finish(self) -> list[Report]:
        return self._take(self._decoder.flush())

    def _take(self, pictures: list[Picture]) -> list[Report]:
        reports = []
        for picture in pictures:
            slot = picture.time_ns // SLOT_NS
            if self._slot is not None and slot <= self._slot:
                continue
            if self._slot is None or (slot - self._slot) * SLOT_NS > HISTORY_NS:
                self._next_window = picture.time_ns // WINDOW_NS
            reports += self._reports_until(slot * SLOT_NS)
            self._slot = slot
            self._add(picture)
            reports += self._reports_until((slot + 1) * SLOT_NS)
        return reports

    def _add(self, picture: Picture) -> None:
        gray = picture.gray()
        if gray.shape != self._frame_shape:
            self._frame_shape = gray.shape
            self._shots.clear()
            self._steps.clear()
        self._whole = shrink(gray, self.tiles.size_wh)
        shot = Shot(picture.time_ns, self._whole[self.tiles.band])
        last = self._shots[-1] if self._shots else None
        if last is None or not np.array_equal(shot.gray, last.gray):
            self._changed_ns = shot.time_ns
        moved: Map | float = 0.0
        if last is not None and shot.time_ns - last.time_ns <= _MAX_STEP_NS:
            change = motion.difference(shot, last)
            terms = [self.tiles.sample(term) for term in motion.flow_terms(shot, change)]
            dx, dy = motion.solve_flow(*terms)
            moved = motion.strength(change)
            distance, strength = np.sqrt(dx * dx + dy * dy), self.tiles.sample(moved)
            self._steps.append(_Step(last.time_ns, shot.time_ns, distance, dx, dy, strength, terms[0] + terms[2]))
        self._shots.append(shot)
        self._latest = (shot.time_ns, gray, moved)

    def _reports_until(self, complete_ns: int) -> list[Report]:
        reports = []
        while (now_ns := window_ns(self._next_window)) + LOOKAHEAD_NS <= complete_ns:
            while self._shots and self._shots[0].time_ns < now_ns - HISTORY_NS:
                self._shots.popleft()
            while self._steps and self._steps[0].start_ns < now_ns - HISTORY_NS:
                self._steps.popleft()
            reports.append(self._report(self._next_window, now_ns))
            self._next_window += 1
        return reports

    def _report(self, window: int, now_ns: int) -> Report:
        steps = [step for step in self._steps if step.start_ns >= now_ns - LOOKAHEAD_NS]
        if sum(step.end_ns - step.start_ns for step in steps) < 0.45 * 2 * LOOKAHEAD_NS:
            return Report(window, Condition.GAP)
        shot = min(self._shots, key=lambda shot: abs(shot.time_ns - now_ns))
        if _featureless(self._whole) and all(
            step.change.max() < _COVERED_CHANGE + 3 * step.change.mean() for step in steps
        ):
            return Report(window, Condition.COVERED)
        if now_ns - self._changed_ns > _FROZEN_NS:
            return Report(window, Condition.FROZEN)
        features = self._features(steps, shot, now_ns)
        return Report(window, Condition.OK, {zone: features[part] for zone, part in self.tiles.of_zone.items()})

    def _features(self, steps: list[_Step], shot: Shot, now_ns: int) -> Features:
        tiles = self.tiles
        # Speeds are per second, so the frame rate drops out, and in cells, so the region's size does.
        to_speed = tiles.per_px * (SECOND_NS / sum(step.end_ns - step.start_ns for step in steps))
        speed = _size_code(_total(step.distance for step in steps) * to_speed, 0.05)
        if self._preset == "paper":
            return tiles.filled([speed])

        def change(some: list[_Step]) -> Map:
            return _size_code(_total(step.change for step in some) * tiles.weight, len(some))

        def around(at_ns: int) -> list[_Step]:
            return sorted(steps, key=lambda step: abs(step.start_ns + step.end_ns - 2 * at_ns))[:2]

        before, after = (np.abs(motion.difference(shot, self._shots[end])) for end in (0, -1))
        codes = {
            Channel.SPEED: speed,
            Channel.FLOW_X: _signed_code(_total(step.dx for step in steps) * to_speed),
            Channel.FLOW_Y: _signed_code(_total(step.dy for step in steps) * to_speed),
            Channel.CHANGE_EARLY: change(around(now_ns - 3 * SLOT_NS)),
            Channel.CHANGE_NOW: change(around(now_ns)),
            Channel.CHANGE_LATE: change(around(now_ns + 2 * SLOT_NS)),
            # Until there is a past, the present stands in for it.
            Channel.CHANGE_USUAL: change(
                [each for each in self._steps if each.end_ns <= now_ns - LOOKAHEAD_NS] or steps
            ),
            Channel.OUTLINE: _size_code(tiles.sample(motion.smooth(cv2.min(before, after), 3)) * tiles.weight),
            Channel.ARRIVED: _size_code(tiles.sample(motion.smooth(before, 3)) * tiles.weight),
            Channel.TEXTURE: _size_code(np.sqrt(np.abs(steps[len(steps) // 2].texture)) * tiles.weight),
        }
        return tiles.filled([codes[channel] for channel in sorted(codes)])


def _size_code(values: Map, unit: float = 1) -> Map:
    return cv2.convertScaleAbs(cv2.log(values + unit), alpha=48, beta=-48 * math.log(unit))


def _signed_code(values: Map) -> Map:
    root = np.copysign(np.sqrt(np.abs(values)), values)
    return cv2.convertScaleAbs(np.maximum(root, (CODE_STEP - ZERO) / 80), alpha=80, beta=ZERO)


def _total(maps: Iterable[Map]) -> Map:
    first, *rest = maps
    total = first.copy()
    for each in rest:
        total += each
    return total


def _featureless(picture: Gray) -> bool:
    coarse = shrink(picture, (40, 30)).astype(np.float32)
    detail = np.abs(coarse - cv2.blur(coarse, (3, 3)))
    return bool(np.count_nonzero(detail > _COVERED_CONTRAST) < 0.02 * detail.size)
