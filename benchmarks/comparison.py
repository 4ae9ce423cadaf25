"""Trains each of the fusion paper's models on the compact branches, and scores it on unseen simulated sites.

The first rows show how hard the simulator is, with only the paper's inputs. Checkpoints make it resumable.
"""

import argparse
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch import nn

from benchmarks.sites import WORK, unseen_sites
from benchmarks.tables import table
from groundwatch.evaluation.measures import window_measures
from groundwatch.model.inputs import FRAMES, Channel
from groundwatch.model.layout import Mode
from groundwatch.training import recipe, stages, variants
from groundwatch.training.branches import VisualTrunk, compact_trunks
from groundwatch.training.examples import Examples
from groundwatch.training.export import load_network
from groundwatch.training.fit import fit
from groundwatch.training.tutor import Tutor
from groundwatch.training.variants import JOINS, Fusion, LateFusion, Seismic, Visual

#: The F1 that the paper reports on its real field.
PAPER = {
    "Seismic": 0.89,
    "Seismic, reduced": 0.88,
    "Visual": 0.86,
    "Visual, reduced": 0.83,
    "Visual, LSTM": 0.86,
    "Average fusion": 0.91,
    "Dempster-Shafer fusion": 0.94,
    "Concatenation-FC": 0.90,
    "OP-concatenation": 0.91,
    "Orderless bilinear": 0.88,
    "Bilinear-FC": 0.85,
    "OP-bilinear": 0.96,
    "OP-bilinear, from scratch": 0.95,
}


class PapersInputs(nn.Module):
    """Leaves a model one second of signal, and the mean flow magnitude with its place in the region."""

    def __init__(self, model: nn.Module, cameras: int = 4) -> None:
        super().__init__()
        self.model, self._cameras = model, cameras
        self._second = ((torch.arange(FRAMES) >= FRAMES - 48) & (torch.arange(FRAMES) < FRAMES - 16)).byte()
        self._speed = torch.tensor(
            [each in (Channel.SPEED, Channel.PLACE_X, Channel.PLACE_Y) for each in Channel]
        ).byte()

    def forward(self, seismic: torch.Tensor, tiles: torch.Tensor, cameras: torch.Tensor) -> torch.Tensor:
        used = cameras.where(cameras < self._cameras, -1)
        return self.model(seismic * self._second, tiles * self._speed[:, None, None], used)


def tutor_for(model: nn.Module) -> Tutor:
    """Every model that sees gets the same help as the default one."""
    model = model.model if isinstance(model, PapersInputs) else model
    trunk = next(each for each in model.modules() if isinstance(each, VisualTrunk))
    return Tutor(trunk, compact_trunks().visual_depth, model.head)


def models(run: recipe.Run) -> dict[str, nn.Module]:
    field = run.simulated(recipe.STAGES["fused"].scenes)
    sets = {Mode.SEISMIC: run.simulated({"ground": 21_000})}
    trained: dict[str, nn.Module] = {}

    def train(name: str, make, mode: Mode, steps: int, rate: float = 4e-3) -> None:
        torch.manual_seed(0)
        trained[name] = model = make()
        size = 256 if mode is Mode.SEISMIC else 96
        tutor = None if mode is Mode.SEISMIC else tutor_for(model)
        learner = nn.ModuleList(filter(None, [model, tutor]))
        loss = stages.mode_loss(learner, model, sets.get(mode, field), mode, size, tutor=tutor)
        checkpoint = WORK / f"{name}.safetensors"
        fit(learner, loss, steps=run.sized(steps), seed=0, checkpoint=checkpoint, rate=rate, name=name)

    train("Seismic, the paper's inputs", lambda: PapersInputs(Seismic(False)), Mode.SEISMIC, 6000)
    train("Visual, the paper's inputs", lambda: PapersInputs(Visual(False)), Mode.VISUAL, 5000)
    train("Visual, the paper's inputs, one camera", lambda: PapersInputs(Visual(False), 1), Mode.VISUAL, 5000)
    train("Seismic", lambda: Seismic(False), Mode.SEISMIC, 6000)
    train("Seismic, reduced", lambda: Seismic(True), Mode.SEISMIC, 6000)
    train("Visual", lambda: Visual(False), Mode.VISUAL, 5000)
    train("Visual, reduced", lambda: Visual(True), Mode.VISUAL, 5000)
    train("Visual, LSTM", variants.VisualLstm, Mode.VISUAL, 2500)
    for name, rule in (("Average fusion", variants.average), ("Dempster-Shafer fusion", variants.dempster_shafer)):
        trained[name] = LateFusion(trained["Seismic"], trained["Visual"], rule)
    for name, join in JOINS.items():
        branches = deepcopy([trained["Seismic, reduced"], trained["Visual, reduced"]])
        train(name, lambda join=join, branches=branches: Fusion(*branches, join()), Mode.FUSED, 1500, rate=1.5e-3)
    train(
        "OP-bilinear, from scratch",
        lambda: Fusion(Seismic(True), Visual(True), variants.OpBilinear()),
        Mode.FUSED,
        5000,
    )
    return trained


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("runs/default"), help="where `make model` keeps its sets")
    parser.add_argument("--train-only", action="store_true")
    options = parser.parse_args()
    torch.set_num_threads(1)
    WORK.mkdir(parents=True, exist_ok=True)
    scorers = dict(models(recipe.Run("compact", 0, 1.0, options.work)))
    if options.train_only:
        return
    shipped = load_network(None)
    scorers |= {f"The default model, {mode.label} output": stages.scorer(shipped, mode) for mode in reversed(Mode)}
    test = Examples.join([site.examples for site in unseen_sites()])
    rows = stages.usable_rows(test, Mode.FUSED)
    print(f"{len(rows):,} simulated windows, {test.labels[rows].mean():.1%} of them positive")

    def row(name: str) -> list[object]:
        found = window_measures(stages.predict(scorers[name], test, rows) > 0, np.asarray(test.labels[rows]))
        return [name, found["recall"], found["precision"], found["f1"], found["errors"], str(PAPER.get(name, ""))]

    table(["Model", "Recall", "Precision", "F1", "Errors", "The paper's F1"], map(row, scorers))


if __name__ == "__main__":
    main()
