"""One zone's alarm state across batches: the live lane, and a lane for each source that sends late."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter

from groundwatch.fusion.alarms import HOLD_WINDOWS, Alarm, AlarmTracker, Change
from groundwatch.model.batching import Score
from groundwatch.site import Sensitivity

#: Enough alarms to cover the horizon within which late data is scored.
_REMEMBERED = 100


@dataclass
class ZoneAlarms:
    #: By late source; "" is the live lane.
    lanes: dict[str, AlarmTracker] = field(default_factory=dict)
    #: By alarm id: its first and last window, and the model version that raised it.
    told: dict[str, tuple[int, int, int]] = field(default_factory=dict)

    def step(
        self, score: Score, late_source: str, sensitivity: Sensitivity, version: int
    ) -> list[tuple[Change, Alarm]]:
        lane = self.lanes.setdefault(late_source, AlarmTracker(late=bool(late_source)))
        return [each for each in lane.step(score, sensitivity) if self._tell(*each, version)]

    def close(self, late_source: str) -> list[tuple[Change, Alarm]]:
        lane = self.lanes.get(late_source)
        return [each for each in lane.close() if self._tell(*each, 0)] if lane else []

    def _tell(self, change: Change, alarm: Alarm, version: int) -> bool:
        if change == "start":
            if alarm.late and self._overlaps(alarm):
                return False
        elif alarm.id in self.told:
            version = self.told.pop(alarm.id)[2]
        else:
            return False
        self.told[alarm.id] = (alarm.first_window, alarm.last_window, version)
        if len(self.told) > _REMEMBERED:
            del self.told[next(iter(self.told))]
        return True

    def _overlaps(self, alarm: Alarm) -> bool:
        spans = [span[:2] for span in self.told.values()]
        if (live := self.lanes.get("")) and live.alarm:
            spans.append((live.alarm.first_window, live.alarm.last_window))
        return any(
            first - HOLD_WINDOWS <= alarm.last_window and alarm.first_window <= last + HOLD_WINDOWS
            for first, last in spans
        )


CODEC = TypeAdapter(ZoneAlarms)
