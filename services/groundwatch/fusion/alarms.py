"""Turns one zone's scores, in order, into alarms."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Literal

from groundwatch.model.alarm_rule import NEEDED, evidence
from groundwatch.model.batching import Score, probability
from groundwatch.model.layout import Mode
from groundwatch.site import Sensitivity

Change = Literal["start", "update", "end"]

#: An alarm ends after this many windows without a person. Steps right beside a geophone can saturate it for 8.
HOLD_WINDOWS = 12
_UPDATE_WINDOWS = 10


@dataclass(frozen=True, slots=True)
class Alarm:
    zone: str
    first_window: int
    #: When the evidence became enough, and in which mode.
    raised_window: int
    mode: Mode
    last_window: int
    #: The highest score so far.
    score: float
    late: bool = False

    @property
    def id(self) -> str:
        return hashlib.sha256(f"{self.zone}\n{self.first_window}\n{self.late}".encode()).hexdigest()[:16]


@dataclass(slots=True)
class AlarmTracker:
    """All of it is plain data, so that it can be kept in Redis between batches."""

    late: bool = False
    evidence: float = 0.0
    first_window: int = 0
    peak_logit: float = 0.0
    last_window: int | None = None
    told_window: int = 0
    alarm: Alarm | None = field(default=None)

    def step(self, score: Score, sensitivity: Sensitivity = "normal") -> list[tuple[Change, Alarm]]:
        window, logit = score.window, score.logit
        # Windows come in order, unless the machine's clock has been set back.
        if self.last_window is not None and 0 <= self.last_window - window <= HOLD_WINDOWS:
            return []
        since = self.alarm.last_window if self.alarm else self.last_window
        changes = self.close() if since is not None and not 0 < window - since <= HOLD_WINDOWS else []
        self.last_window = window
        if self.alarm is not None:
            return changes + (self._extend(self.alarm, score) if logit > 0 else [])
        if self.evidence == 0:
            self.first_window, self.peak_logit = window, logit
        self.evidence = max(0.0, self.evidence + float(evidence(logit, score.mode)))
        self.peak_logit = max(self.peak_logit, logit)
        if self.evidence >= NEEDED[sensitivity]:
            peak = probability(self.peak_logit)
            self.alarm = Alarm(score.zone, self.first_window, window, score.mode, window, peak, self.late)
            self.told_window = window
            changes.append(("start", self.alarm))
        return changes

    def close(self) -> list[tuple[Change, Alarm]]:
        """Ends any alarm, as when the input ends."""
        alarm, self.alarm, self.evidence = self.alarm, None, 0.0
        return [("end", alarm)] if alarm else []

    def _extend(self, alarm: Alarm, score: Score) -> list[tuple[Change, Alarm]]:
        self.alarm = replace(alarm, last_window=score.window, score=max(alarm.score, score.probability))
        if score.window - self.told_window < _UPDATE_WINDOWS:
            return []
        self.told_window = score.window
        return [("update", self.alarm)]
