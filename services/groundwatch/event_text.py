"""Events as JSON and as lines for people. The command line, the console, MQTT and webhooks all use these."""

from typing import Any

from groundwatch.grid import SECOND_NS, to_datetime, to_text
from groundwatch.v1.events_pb2 import Alarm, AlarmEvent, Event, SourceHealth
from groundwatch.wire import to_mode


def state_label(health: SourceHealth) -> str:
    return SourceHealth.State.Name(health.state).lower() if health.state else "waiting"


def alarm_json(alarm: Alarm) -> dict[str, Any]:
    return {
        "alarm_id": alarm.id,
        "zone": alarm.zone,
        "start_utc": to_text(alarm.start_ns),
        "end_utc": to_text(alarm.end_ns),
        "score": round(alarm.score, 4),
        "mode": to_mode(alarm.mode).label,
        "model_version": alarm.model_version,
        "active": alarm.active,
        "late": alarm.late,
    }


def health_json(health: SourceHealth) -> dict[str, Any]:
    return {
        "source": health.source,
        "state": state_label(health),
        "time_utc": to_text(health.since_ns),
        "detail": health.detail,
        "blind_zones": list(health.blind_zones),
    }


def event_json(event: Event) -> dict[str, Any]:
    head = {"type": event.WhichOneof("body"), "id": event.id}
    if event.HasField("alarm"):
        return head | {"change": AlarmEvent.Change.Name(event.alarm.change).lower()} | alarm_json(event.alarm.alarm)
    if event.HasField("health"):
        return head | health_json(event.health)
    arming = event.arming
    return head | {
        "zone": arming.zone,
        "armed": arming.armed,
        "time_utc": to_text(arming.since_ns),
        "by": arming.by or None,
    }


def event_line(event: Event) -> str | None:
    alarm, health, arming = event.alarm.alarm, event.health, event.arming
    if event.HasField("health"):
        blind = f" Blind: {', '.join(health.blind_zones)}." if health.blind_zones else ""
        return _line(health.since_ns, "health", f"{health.source}: {health.detail}{blind}")
    if event.HasField("arming"):
        state = "armed" if arming.armed else "disarmed"
        return _line(arming.since_ns, "arming", f"{arming.zone} {state} by {arming.by or 'its schedule'}")
    if event.alarm.change == AlarmEvent.START:
        late = "  (from late data)" * alarm.late
        return _line(
            alarm.raised_ns, "ALARM", f"{alarm.zone}  score {alarm.score:.2f}  {to_mode(alarm.mode).label}{late}"
        )
    if event.alarm.change == AlarmEvent.END:
        return _line(alarm.end_ns, "clear", f"{alarm.zone}  after {(alarm.end_ns - alarm.start_ns) / SECOND_NS:.0f} s")
    return None


def _line(time_ns: int, kind: str, text: str) -> str:
    return f"{to_datetime(time_ns).astimezone():%H:%M:%S}  {kind:6}  {text}"
