"""Turns what a source reports from moment to moment into a steady state of health."""

from collections import Counter, deque
from collections.abc import Mapping
from typing import TypeAlias

from groundwatch.model.layout import Mode
from groundwatch.signals import Condition
from groundwatch.site import Zone
from groundwatch.store.sources import Pulse
from groundwatch.v1.events_pb2 import SourceHealth

State: TypeAlias = SourceHealth.State.ValueType

#: A source is looked at this many times in the site's `health_delay_s`.
LOOKS = 10
_UNUSABLE = {
    SourceHealth.NEVER_CONNECTED: "it has never sent usable data; `groundwatch check --probe` may say why.",
    SourceHealth.OFFLINE: "it has stopped sending.",
    SourceHealth.GAPS: "too much of its data is missing.",
    SourceHealth.FLAT: "its signal is stuck at one value; check the cable.",
    SourceHealth.COVERED: "its view is covered or completely dark.",
    SourceHealth.FROZEN: "it sends the same picture again and again.",
}
DETAILS = _UNUSABLE | {
    SourceHealth.OK: "it is working.",
    SourceHealth.CLIPPED: "its signal hits the limits of the digitiser; lower the gain.",
    SourceHealth.RE_AIMED: "its view has changed, so its regions may no longer cover their zones.",
    SourceHealth.CLOCK_SKEWED: "its clock is wrong or its data comes late, so it cannot be matched with other sources.",
}
_OF_CONDITION = {
    Condition.GAP: SourceHealth.GAPS,
    Condition.FLAT: SourceHealth.FLAT,
    Condition.COVERED: SourceHealth.COVERED,
    Condition.FROZEN: SourceHealth.FROZEN,
    Condition.CLIPPED: SourceHealth.CLIPPED,
}
_AHEAD_S = 1.0


def observe(pulse: Pulse | None, silent_s: float, re_aimed: bool, deadline_s: float) -> State:
    if pulse is None:
        return SourceHealth.NEVER_CONNECTED
    if silent_s > deadline_s + 2:
        return SourceHealth.OFFLINE
    if pulse.condition != Condition.OK:
        return _OF_CONDITION[pulse.condition]
    if not -_AHEAD_S < pulse.behind_s < deadline_s:
        return SourceHealth.CLOCK_SKEWED
    return SourceHealth.RE_AIMED if re_aimed else SourceHealth.OK


class Debouncer:
    """Counts over the last looks, so that a source which flaps is reported too, and only once."""

    def __init__(self) -> None:
        self._looks: deque[State] = deque(maxlen=2 * LOOKS)

    def settle(self, known: State, seen: State) -> State:
        self._looks.append(seen)
        lately = Counter(list(self._looks)[-LOOKS:])
        if known in (SourceHealth.STATE_UNSPECIFIED, SourceHealth.NEVER_CONNECTED) and seen == SourceHealth.OK:
            return seen
        if known in (SourceHealth.STATE_UNSPECIFIED, SourceHealth.OK):
            faults = [look for look in self._looks if look != SourceHealth.OK]
            if len(faults) >= LOOKS and seen != SourceHealth.OK:
                return Counter(faults[-LOOKS // 2 :]).most_common(1)[0][0]
        elif lately[seen] == LOOKS:
            self._looks.clear()  # The fault that has ended must not count towards the next.
            return seen
        return known


def mode_left(zone: Zone, health: Mapping[str, SourceHealth]) -> Mode | None:
    """What the zone's usable sources allow. None if it is blind."""
    usable = {name for name in zone.sources if name not in health or health[name].state not in _UNUSABLE}
    if zone.geophone not in usable:
        return Mode.VISUAL if usable else None
    return Mode.FUSED if len(usable) > 1 else Mode.SEISMIC
