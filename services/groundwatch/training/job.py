"""One run of `groundwatch train`, from options to a model file."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from groundwatch.errors import BadInput
from groundwatch.evaluation.measures import window_measures
from groundwatch.model.guard import guard_metadata
from groundwatch.model.layout import Mode
from groundwatch.training import recipe, stages
from groundwatch.training.examples import Examples
from groundwatch.training.export import export, load_network, new_network
from groundwatch.training.network import Network
from groundwatch.training.recipe import Run
from groundwatch.training.recorded import read_split


def train(out: Path, run: Run, recordings: Sequence[Path], start: Path | None, hold_out: float) -> dict[str, Any]:
    """`start` is the model to go on from. Returns what was measured on data that was not trained on."""
    if run.device.startswith("cuda") and not torch.cuda.is_available():
        raise BadInput("this PyTorch finds no CUDA device; use --device cpu")
    torch.manual_seed(run.seed)
    network = load_network(start, run.preset) if start else new_network(run.preset, pretrained=True)
    network.to(run.device)
    split = read_split(recordings, run.preset, hold_out, run.seed) if recordings else None
    _claim(run, start)
    if not start or not split:
        for stage in recipe.STAGES:
            recipe.train_stage(network, stage, run)
    if split:
        before = _measure(network, split.validation, run)
        recipe.tune(network, split.train, run)
        held = sorted(name for _, name in split.held_out)
        result = {
            "data": "recordings",
            "held_out": held,
            "before": before,
            "after": _measure(network, split.validation, run),
        }
    else:
        result = {"data": "simulated", "after": _measure(network, recipe.held_out(run), run)}
    guard = recipe.guard_set(network, run, split.train if split else None)
    partial = out.with_name(out.name + ".partial")
    partial.write_bytes(export(network, run.preset, guard_metadata(guard)))
    partial.replace(out)
    return result


def _claim(run: Run, start: Path | None) -> None:
    """Checkpoints are resumed only by the run that wrote them."""
    run.work.mkdir(parents=True, exist_ok=True)
    origin = start and hashlib.sha256(start.read_bytes()).hexdigest()
    record, settings = run.work / "run.json", json.dumps([run.preset, run.seed, run.scale, origin])
    if record.exists() and record.read_text() != settings:
        raise BadInput(f"{run.work} holds a run with other options; delete it, or choose another with --work")
    record.write_text(settings)


def _measure(network: Network, examples: Examples, run: Run) -> dict[str, dict[str, Any]]:
    measured = {}
    for mode in Mode:
        if len(rows := stages.usable_rows(examples, mode)):
            logits = stages.predict(stages.scorer(network, mode), examples, rows, run.device, run.batch(256))
            measured[mode.label] = window_measures(logits > 0, examples.labels[rows])
    return measured
