"""Scores a recording with the stages of the live system, without gRPC and Redis."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from groundwatch import offline
from groundwatch.errors import BadInput
from groundwatch.fusion.alarms import Alarm, AlarmTracker
from groundwatch.grid import WINDOW_S
from groundwatch.model.batching import Score
from groundwatch.model.local import LocalModel
from groundwatch.recording.recording import Recording
from groundwatch.signals import Condition, Report, ZoneWindow
from groundwatch.site import Preset, Site

_BATCH = 128
#: With fewer windows than this not even clear footsteps could raise an alarm.
_FEWEST_WINDOWS = 6


class Reading:
    """A recording's windows, with a tally of what each source was good for."""

    def __init__(self, recording: Recording, preset: Preset) -> None:
        self._recording = recording
        self._site = recording.site.model_copy(update={"preset": preset})
        self._conditions: dict[str, Counter[Condition]] = {name: Counter() for name in recording.files}
        self._damaged: dict[str, list[str]] = defaultdict(list)

    def windows(self) -> Iterator[ZoneWindow]:
        """Raises at the end if a file was of no use, which must never pass for "nobody there"."""
        yield from offline.align(self._site, {name: self._reports(name) for name in self._recording.files})
        useless = [name for name in self._conditions if self._usable(name) < _FEWEST_WINDOWS]
        if len(useless) == len(self._conditions):
            raise BadInput("; ".join(map(self._trouble, useless)))

    def warnings(self) -> list[str]:
        """What was wrong with the files, once they have been read."""
        found = []
        for name, conditions in self._conditions.items():
            path = self._recording.files[name].path
            if self._usable(name) < _FEWEST_WINDOWS:
                found.append(self._trouble(name))
                continue
            found += [
                f"{path}: {'missing' if condition is Condition.GAP else condition} for {count * WINDOW_S:g} s"
                for condition, count in conditions.items()
                if condition is not Condition.OK and count > 4
            ]
            if damaged := self._damaged[name]:
                found.append(f"{path}: skipped {len(damaged)} damaged frames")
        return found + [f"{name} has no file" for name in self._site.sources if name not in self._conditions]

    def _reports(self, name: str) -> Iterator[Report]:
        content = self._recording.read(name)
        if name in self._site.geophones:
            reports = offline.seismic_reports(self._site, name, content)
        else:
            reports = offline.flow_reports(self._site, name, content, self._damaged[name])
        try:
            for report in reports:
                self._conditions[name][report.condition] += 1
                yield report
        except BadInput as error:
            path = str(self._recording.files[name].path)
            raise BadInput(str(error) if str(error).startswith(path) else f"{path}: {error}") from error

    def _usable(self, name: str) -> int:
        return self._conditions[name][Condition.OK] + self._conditions[name][Condition.CLIPPED]

    def _trouble(self, name: str) -> str:
        file, conditions = self._recording.files[name], self._conditions[name]
        if self._damaged[name]:
            return f"{file.path}: {self._damaged[name][0]}"
        if dead := [each for each in (Condition.FLAT, Condition.COVERED, Condition.FROZEN) if conditions[each]]:
            sensed = "signal" if name in self._site.geophones else "view"
            return f"{file.path}: the {sensed} is {dead[0]}, so nobody could be sensed"
        sought = "footsteps" if name in self._site.geophones else "a walker"
        if file.duration_s < 5:
            return f"{file.path}: too short to hold {sought}: {file.duration_s:.2g} s, where 4 s is the least"
        return f"{file.path}: too slow or too full of gaps to hold {sought}"


def scores(windows: Iterable[ZoneWindow], model: LocalModel) -> Iterator[Score]:
    remaining = iter(windows)
    while batch := list(islice(remaining, _BATCH)):
        yield from model.score(batch)


def with_alarms(site: Site, scored: Iterable[Score]) -> Iterator[Score | Alarm]:
    """Passes the scores on, and adds each alarm once it has ended."""
    trackers: dict[str, AlarmTracker] = defaultdict(AlarmTracker)
    for score in scored:
        changes = trackers[score.zone].step(score, site.zones[score.zone].sensitivity)
        yield from (alarm for change, alarm in changes if change == "end")
        yield score
    for tracker in trackers.values():
        yield from (alarm for _, alarm in tracker.close())
