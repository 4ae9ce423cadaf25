"""The HTML report: one file, with the figures, the precision-recall curves and the worst errors."""

import base64
import io
from collections import defaultdict
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from groundwatch.errors import BadInput
from groundwatch.evaluation.evaluate import describe
from groundwatch.evaluation.measures import Array, ZoneResult, joined
from groundwatch.flow.decode import Decoder
from groundwatch.grid import SECOND_NS, WINDOW_S, window_ns
from groundwatch.model.batching import probability
from groundwatch.model.layout import Mode
from groundwatch.recording.recording import Recording

_WORST = 4
_CONTEXT_NS = 4 * SECOND_NS
_STYLE = (
    "body{font:16px/1.5 system-ui,sans-serif;max-width:64rem;margin:2rem auto;padding:0 1rem;color:#1d2528}"
    "th{text-align:left;padding-right:2rem;font-weight:500}img{max-width:100%}figure{margin:1.5rem 0}"
)


@dataclass
class _Error:
    result: ZoneResult
    row: int
    traces: list[tuple[Array, Array]] = field(default_factory=list)
    crops: dict[str, list[Array]] = field(default_factory=lambda: defaultdict(list))

    @property
    def time_ns(self) -> int:
        return window_ns(int(self.result.windows[self.row]))


def report(title: str, recording: Recording, results: list[ZoneResult], summary: dict[str, Any]) -> str:
    missed, imagined = _worst(results, True), _worst(results, False)
    _gather(recording, missed + imagined)
    table = "".join(f"<tr><th>{escape(name)}<td>{escape(value)}" for name, value in describe(summary))
    sections = [f"<h1>{escape(title)}</h1><table>{table}</table><h2>Precision and recall</h2>{_curves(results)}"]
    for heading, errors in (("People missed most clearly", missed), ("Strongest false windows", imagined)):
        sections.append(
            f"<h2>{heading}</h2>" + ("".join(_figure(recording, each) for each in errors) or "<p>None.</p>")
        )
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
    return head + "".join(sections) + "</html>"


def _worst(results: list[ZoneResult], positive: bool) -> list[_Error]:
    """The most confident errors, at most one for any ten seconds of a zone."""
    wrong = [
        _Error(result, int(row))
        for result in results
        for row in np.flatnonzero((result.positive == positive) & ((result.logits > 0) != positive))
    ]
    chosen: list[_Error] = []
    for error in sorted(wrong, key=lambda each: -abs(each.result.logits[each.row])):
        if len(chosen) < _WORST and all(
            c.result is not error.result or abs(c.time_ns - error.time_ns) > 10 * SECOND_NS for c in chosen
        ):
            chosen.append(error)
    return chosen


def _gather(recording: Recording, errors: list[_Error]) -> None:
    """Reads the files once more, for the seconds around each error."""
    zones = recording.site.zones
    for name in recording.files:
        if not (own := [error for error in errors if name in zones[error.result.zone].sources]):
            continue
        if name in recording.site.geophones:
            for samples in recording.read(name):
                for error in own:
                    offsets_s = (samples.start_ns - error.time_ns) / SECOND_NS + np.arange(
                        len(samples.values)
                    ) / samples.rate_hz
                    if (near := np.abs(offsets_s) <= _CONTEXT_NS / SECOND_NS).any():
                        error.traces.append((offsets_s[near], samples.values[near]))
            continue
        decoder = Decoder()
        for picture in (each for frame in recording.read(name) for each in _decoded(decoder, frame)):
            for error in own:
                if abs(picture.time_ns - error.time_ns) <= SECOND_NS // 2:
                    gray, (x, y, w, h) = picture.gray(), zones[error.result.zone].regions[name]
                    k = gray.shape[1] / recording.site.cameras[name].width
                    error.crops[name].append(
                        gray[int(y * k) : int((y + h) * k) + 1, int(x * k) : int((x + w) * k) + 1].copy()
                    )


def _decoded(decoder: Decoder, frame: Any) -> list[Any]:
    try:
        return decoder.decode(frame)
    except BadInput:  # Scoring has already warned of damaged frames.
        return []


def _curves(results: list[ZoneResult]) -> str:
    logits, positive, modes = (joined(results, name) for name in ("logits", "positive", "modes"))
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Recall", ylabel="Precision", xlim=(0, 1.01), ylim=(0, 1.01))
    groups = {"all windows": modes >= 0} | {
        mode.label: modes == mode for mode in Mode if 0 < np.mean(modes == mode) < 1
    }
    for name, rows in groups.items():
        if positive[rows].any():
            hits = np.cumsum(positive[rows][np.argsort(-logits[rows])])
            recall, precision = hits / hits[-1], hits / np.arange(1, len(hits) + 1)
            at = max(int((logits[rows] > 0).sum()) - 1, 0)
            axes.plot(recall, precision, marker="o", markevery=[at], label=name)
    if not axes.lines:
        return "<p>No window holds a person, so there is no curve.</p>"
    axes.legend(title="The dot is a score of 0.5", loc="lower left")
    axes.grid(alpha=0.3)
    return _image(figure, "Precision against recall")


def _figure(recording: Recording, error: _Error) -> str:
    result, figure = error.result, Figure(figsize=(11, 3.2 if error.crops else 1.8), layout="constrained")
    rows = figure.subfigures(1 + bool(error.crops), squeeze=False)[:, 0]
    scores, trace = rows[0].subplots(1, 2)
    offsets_s = (result.windows - result.windows[error.row]) * WINDOW_S
    near = np.abs(offsets_s) <= 15
    scores.fill_between(offsets_s[near], result.positive[near], step="mid", alpha=0.2, label="person")
    scores.plot(offsets_s[near], [probability(logit) for logit in result.logits[near]], color="#1d2528", label="score")
    scores.set(ylim=(0, 1.05), xlabel="seconds")
    scores.legend(loc="center left", fontsize=8)
    for times_s, values in error.traces:
        trace.plot(times_s, values, color="#1d2528", linewidth=0.5)
    trace.set(xlabel="seconds", yticks=[], ylabel="geophone", visible=bool(error.traces))
    for i, (camera, crops) in enumerate(error.crops.items(), 1):
        axes = rows[1].add_subplot(1, len(error.crops), i, xticks=[], yticks=[])
        axes.set_title(camera, parse_math=False, fontsize=9)
        axes.imshow(crops[len(crops) // 2], cmap="gray", vmin=0, vmax=255)
        moved = np.ptp([crop for crop in crops if crop.shape == crops[0].shape], axis=0)
        axes.imshow(np.ones_like(moved), cmap="autumn", alpha=np.clip((moved - 15.0) / 60, 0, 0.6))
    at_s, score = recording.seconds(int(result.windows[error.row])), probability(result.logits[error.row])
    caption = f"{result.zone} at {at_s:.1f} s: score {score:.2f}, {Mode(result.modes[error.row]).label}. Motion is red."
    return f"<figure>{_image(figure, caption)}<figcaption>{escape(caption)}</figcaption></figure>"


def _image(figure: Figure, description: str) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=90)
    return (
        f'<img alt="{escape(description)}" src="data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}">'
    )
