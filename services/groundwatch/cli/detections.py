"""Prints what `detect` finds, for people or as JSON lines."""

import json
from pathlib import Path
from typing import Any

from groundwatch import detect
from groundwatch.fusion.alarms import Alarm
from groundwatch.grid import to_text, window_ns
from groundwatch.model.batching import Score
from groundwatch.model.local import LocalModel
from groundwatch.progress import bar, stderr
from groundwatch.recording.recording import Recording


def print_detections(recording: Recording, model_path: Path | None, *, as_json: bool, windows: bool) -> None:
    model = LocalModel.load(model_path)
    reading = detect.Reading(recording, model.preset)
    alarms = 0
    with bar() as progress:
        task = progress.add_task("Detecting", total=recording.duration_s or None)
        for found in detect.with_alarms(recording.site, detect.scores(reading.windows(), model)):
            if isinstance(found, Alarm):
                alarms += 1
                line = _alarm(recording, found)
            else:
                progress.update(task, completed=recording.seconds(found.window))
                if not windows:
                    continue
                line = _window(recording, found)
            print(json.dumps(line) if as_json else _for_people(line), flush=isinstance(found, Alarm))
    for warning in reading.warnings():
        stderr.print(f"warning: {warning}")
    if not as_json:
        print(f"{alarms or 'No'} alarm{'' if alarms == 1 else 's'} in {_clock(recording.duration_s)}")


def _alarm(recording: Recording, alarm: Alarm) -> dict[str, Any]:
    times = {"start": alarm.first_window, "end": alarm.last_window, "raised": alarm.raised_window}
    line = {"type": "alarm", "zone": alarm.zone, **_times(recording, times)}
    line |= {"score": round(alarm.score, 4), "mode": alarm.mode.label}
    if regions := recording.site.zones[alarm.zone].regions:
        line["regions"] = regions
    return line


def _window(recording: Recording, score: Score) -> dict[str, Any]:
    line = {"type": "window", "zone": score.zone, **_times(recording, {"time": score.window})}
    return line | {"score": round(score.probability, 4), "mode": score.mode.label}


def _times(recording: Recording, windows: dict[str, int]) -> dict[str, Any]:
    times: dict[str, Any] = {f"{name}_s": round(max(0.0, recording.seconds(w)), 3) for name, w in windows.items()}
    return times | {f"{name}_utc": to_text(window_ns(w)) for name, w in windows.items() if recording.has_clock}


def _for_people(line: dict[str, Any]) -> str:
    verdict = f"{line['zone']}  score {line['score']:.2f}  {line['mode']}"
    if line["type"] == "window":
        return f"       {_clock(line['time_s'])}  {verdict}"
    boxes = list(line.get("regions", {}).values())
    where = f"  at {','.join(map(str, boxes[0]))}" if len(boxes) == 1 else ""
    span = f"{_clock(line['start_s'])} to {_clock(line['end_s'])}"
    return f"ALARM  {span}  {verdict}{where}  {line.get('start_utc', '')}".rstrip()


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
