"""The commands that make and measure models: train and evaluate."""

import json
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from groundwatch.cli.options import Json, Model, Seed
from groundwatch.errors import BadInput, Unavailable


class Preset(StrEnum):
    compact = "compact"
    paper = "paper"


def train(
    out: Annotated[Path, Argument(metavar="OUT.onnx", help="The model file to write.")],
    recordings: Annotated[
        list[Path] | None, Argument(help="Labelled recordings. Without any, it trains on simulated sites.")
    ] = None,
    start: Annotated[
        str | None,
        Option(
            "--from",
            metavar="default|scratch|FILE",
            help="Where to start. By default: the default model with recordings, else scratch.",
        ),
    ] = None,
    preset: Preset = Preset.compact,
    scale: Annotated[
        float, Option(min=0.0001, max=100, help="Multiplies the numbers of simulated scenes and of steps.")
    ] = 1,
    hold_out: Annotated[
        float, Option(min=0, max=0.9, help="The share of geophones and of cameras to keep for validation.")
    ] = 0.25,
    seed: Seed = 0,
    device: Annotated[str | None, Option(metavar="cpu|cuda", help="By default CUDA, if there is a GPU.")] = None,
    work: Annotated[
        Path | None,
        Option(help="For simulated data and checkpoints; the same command resumes. By default OUT.work."),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace OUT if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Train a model on simulated sites or your own recordings."""
    if out.is_dir() or (out.exists() and not overwrite):
        raise BadInput(f"{out} exists; the first argument is the model file to write (--overwrite replaces one)")
    if not find_spec("torch"):
        raise Unavailable("training needs PyTorch: run `pip install '.[train]'` in the project's folder")
    import torch

    from groundwatch.model.local import DEFAULT_MODEL
    from groundwatch.training import job
    from groundwatch.training.recipe import Run

    start = start or ("default" if recordings and preset == "compact" else "scratch")
    origin = {"default": DEFAULT_MODEL, "scratch": None}.get(start, Path(start))
    out.parent.mkdir(parents=True, exist_ok=True)
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    run = Run("paper" if preset == "paper" else "compact", seed, scale, work or out.with_suffix(".work"), device)
    result = job.train(out, run, recordings or [], origin, hold_out)
    if as_json:
        return print(json.dumps(result))
    print(f"Wrote {out}. {run.work} is no longer needed.")
    unseen = (
        f"held-out sensors ({', '.join(result['held_out'])})"
        if recordings
        else "unseen simulated scenes, harsh ones included"
    )
    print(f"Window F1 on {unseen}:" if result["after"] else "No sensor was held out, so the model is unmeasured.")
    for mode, after in result["after"].items():
        print(f"  {mode:8} {after['f1']:.3f}" + (f"  (was {result['before'][mode]['f1']:.3f})" if recordings else ""))


def evaluate(
    recording: Annotated[Path, Argument(help="A folder with site.yaml, its files, and labels.csv or GPS tracks.")],
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a report with curves and the worst errors.")
    ] = None,
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Measure a model against a recording's labels."""
    from groundwatch.evaluation.evaluate import describe, evaluate
    from groundwatch.model.local import LocalModel
    from groundwatch.recording.labels import Labels
    from groundwatch.recording.recording import Recording

    opened = Recording.open(recording)
    results, summary = evaluate(opened, Labels.open(recording, opened), LocalModel.load(model))
    print(json.dumps(summary) if as_json else "\n".join(f"{name:40}{value}" for name, value in describe(summary)))
    if report:
        from groundwatch.evaluation.report import report as render

        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_text(
            render(f"Evaluation of {recording.resolve().name}", opened, results, summary), encoding="utf-8"
        )
