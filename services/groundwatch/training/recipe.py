"""How a model is trained: from simulation in stages, or onward on a user's recordings."""

from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from groundwatch.model.guard import Labelled
from groundwatch.model.layout import Mode
from groundwatch.site import Preset
from groundwatch.training import stages
from groundwatch.training.examples import Examples
from groundwatch.training.fit import fit
from groundwatch.training.network import Network
from groundwatch.training.simulated import simulate_set
from groundwatch.training.tutor import Tutor
from groundwatch.training.varying import Change, hide_from_one, overhear


@dataclass(frozen=True)
class Stage:
    mode: Mode
    scenes: dict[str, int]
    steps: int
    batch: int
    head_only: bool = False
    rate: float = 4e-3
    #: What a missed window costs, in false ones.
    miss_cost: float = 1.0


STAGES = {
    "seismic": Stage(Mode.SEISMIC, {"ground": 7000, "harsh": 16_000}, steps=20_000, batch=256),
    # On unknown ground loudness does not tell distance, so a geophone by itself alarms on any clear steps.
    "seismic-head": Stage(Mode.SEISMIC, {"harsh": 16_000}, steps=1500, batch=512, head_only=True),
    "visual": Stage(Mode.VISUAL, {"yard": 3000, "field": 1000}, steps=24_000, batch=192),
    # Trained on one build of person, it places others too high. Among so many animals it also doubts too much.
    "visual-builds": Stage(
        Mode.VISUAL, {"street": 2000, "field": 800}, steps=7000, batch=192, rate=2e-3, miss_cost=1.8
    ),
    "fused": Stage(Mode.FUSED, {"field": 1200}, steps=5000, batch=128),
}
#: Unseen scenes, for the guard set. They also keep a model that is tuned on one site from forgetting the rest.
_HELD_OUT = {"harsh": 1000, "street": 100, "field": 40}
_GUARD_PER_MODE = 800
_TUNING_STEPS = 600


@dataclass(frozen=True)
class Run:
    preset: Preset
    seed: int
    #: Multiplies the numbers of scenes and steps.
    scale: float
    #: Holds the simulated sets and the checkpoints.
    work: Path
    device: str = "cpu"

    def sized(self, count: int) -> int:
        return max(3, round(count * self.scale))

    def simulated(self, scenes: dict[str, int], held_out: bool = False) -> Examples:
        seed = 2 * self.seed + held_out
        sets = [simulate_set(kind, self.sized(count), seed, self.preset, self.work) for kind, count in scenes.items()]
        return Examples.join(chain(*sets))

    def batch(self, size: int) -> int:
        return size if self.preset == "compact" else size // 8


def train_stage(network: Network, name: str, run: Run) -> None:
    """Trains one mode's parts and leaves the others as they are, so each keeps what its own large set taught it."""
    stage = STAGES[name]
    mode = stage.mode
    trained = network.heads[mode.label] if stage.head_only else stages.branch(network, mode)
    tutor, changes = None, list[Change]()
    if mode is not Mode.SEISMIC:
        torch.manual_seed(run.seed)
        tutor = Tutor(network.visual, network.embed_visual.mix.in_channels, network.heads[mode.label]).to(run.device)
        trained = nn.ModuleList([trained, tutor])
    if mode is Mode.FUSED:
        changes = [hide_from_one, partial(overhear, run.simulated(STAGES["seismic-head"].scenes))]
    network.requires_grad_(False)
    trained.requires_grad_(True)
    examples, score = run.simulated(stage.scenes), stages.scorer(network, mode)
    loss = stages.mode_loss(trained, score, examples, mode, run.batch(stage.batch), changes, tutor, stage.miss_cost)
    checkpoint = run.work / f"{name}.safetensors"
    fit(trained, loss, steps=run.sized(stage.steps), seed=run.seed, checkpoint=checkpoint, rate=stage.rate, name=name)


def held_out(run: Run) -> Examples:
    return run.simulated(_HELD_OUT, held_out=True)


def tune(network: Network, own: Examples, run: Run) -> None:
    """Trains everything gently, half on `own` and half on simulated scenes."""
    sets = [own, held_out(run)]
    network.requires_grad_(True)
    losses = [
        stages.mode_loss(
            network, stages.scorer(network, mode), examples, mode, run.batch(32), [hide_from_one] * (mode is Mode.FUSED)
        )
        for examples in sets
        for mode in Mode
        if len(stages.usable_rows(examples, mode))
    ]

    def loss(rng: Generator) -> Tensor:
        return torch.stack([each(rng) for each in losses]).mean()

    # A run on corrected labels must not resume from one on the old ones.
    checkpoint = run.work / f"tuning-{own.digest()}.safetensors"
    fit(
        network,
        loss,
        steps=run.sized(_TUNING_STEPS),
        seed=run.seed,
        checkpoint=checkpoint,
        rate=6e-4,
        name="all modes",
    )


@torch.no_grad()
def guard_set(network: Network, run: Run, own: Examples | None = None) -> Labelled:
    """People and non-people in equal numbers for each mode, half from `own` where it has them."""
    rng = np.random.default_rng(run.seed)
    sets = [held_out(run), *([own] if own else [])]
    parts = []
    for examples in sets:
        for mode in Mode:
            rows = rng.permutation(stages.usable_rows(examples, mode))
            most = _GUARD_PER_MODE // (2 * len(sets))
            chosen = rng.permutation(
                np.concatenate([rows[examples.labels[rows] == label][:most] for label in (True, False)])
            )
            for _, batch in examples.in_order(chosen, run.batch(128)):
                if mode is Mode.FUSED:  # People whom one modality alone senses must be guarded too.
                    hide_from_one(rng, batch)
                embeddings = network(*stages.tensors(stages.with_a_tile(batch, run.preset), torch.device(run.device)))[
                    1
                ]
                parts.append(Labelled(embeddings.cpu().numpy(), np.full(len(embeddings), mode), batch.labels))
    return Labelled.join(*parts)
