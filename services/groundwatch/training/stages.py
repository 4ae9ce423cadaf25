"""The stages of training: each branch by itself, then fusion on top, or everything together."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from groundwatch.model.inputs import SHAPES
from groundwatch.model.layout import Mode
from groundwatch.site import Preset
from groundwatch.training.bilinear import sparsity_penalty
from groundwatch.training.examples import Array, Batch, Examples
from groundwatch.training.fit import Loss
from groundwatch.training.network import Network
from groundwatch.training.tutor import Tutor
from groundwatch.training.varying import Change, mirror_and_cut

#: Takes a batch's seismic input, tiles and camera numbers to one logit for each example.
Scorer = Callable[[Tensor, Tensor, Tensor], Tensor]

_SPARSITY = 2e-5


def branch(network: Network, mode: Mode) -> nn.Module:
    """The parts that a mode's stage trains."""
    own: dict[Mode, list[nn.Module]] = {
        Mode.SEISMIC: [network.seismic, network.embed_seismic],
        Mode.VISUAL: [network.visual, network.embed_visual],
        Mode.FUSED: [network.embed_fused],
    }
    return nn.ModuleList([*own[mode], network.heads[mode.label]])


def scorer(network: Network, mode: Mode) -> Scorer:
    if mode is Mode.SEISMIC:
        return lambda seismic, tiles, cameras: network.seismic_logit(seismic)
    if mode is Mode.VISUAL:
        return lambda seismic, tiles, cameras: network.visual_logit(tiles, cameras)
    return lambda *inputs: network(*inputs)[0][:, Mode.FUSED]


def usable_rows(examples: Examples, mode: Mode) -> Array:
    usable = {
        Mode.SEISMIC: examples.heard,
        Mode.VISUAL: examples.seen,
        Mode.FUSED: examples.heard & examples.seen,
    }
    return np.flatnonzero(usable[mode])


def mode_loss(
    trained: nn.Module,
    score: Scorer,
    examples: Examples,
    mode: Mode,
    size: int,
    changes: Sequence[Change] = (),
    tutor: Tutor | None = None,
    miss_cost: float = 1.0,
) -> Loss:
    rows = usable_rows(examples, mode)
    device = next(trained.parameters()).device
    # The visual trunk trains in two thirds of the time in bfloat16, on a CPU that has it.
    halved = (
        mode is not Mode.SEISMIC and device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    )

    def loss(rng: Generator) -> Tensor:
        batches, losses = examples.draw(rng, rows, size), list[Tensor]()
        for batch in batches:
            for change in (*changes, mirror_and_cut):
                change(rng, batch)
            with torch.autocast("cpu", enabled=halved), tutor.watching(batch, losses) if tutor else nullcontext():
                logits = score(*tensors(batch, device)).float()
            labels = torch.from_numpy(batch.labels).to(logits)
            losses.append(
                functional.binary_cross_entropy_with_logits(
                    logits, labels, 1 + (miss_cost - 1) * labels, reduction="sum"
                )
            )
        count = sum(len(batch.labels) for batch in batches)
        return torch.stack(losses).sum() / count + _SPARSITY * sparsity_penalty(trained)

    return loss


def tensors(batch: Batch, device: torch.device) -> list[Tensor]:
    return [torch.from_numpy(array).to(device) for array in batch[:3]]


def with_a_tile(batch: Batch, preset: Preset) -> Batch:
    """The whole network needs one tile even where there is no camera."""
    if batch.cameras.size:
        return batch
    count = len(batch.labels)
    blank = np.zeros((count, 1, *SHAPES[preset].blank_tile), np.uint8)
    return batch._replace(tiles=blank, cameras=np.full((count, 1), -1, np.int32))


@torch.no_grad()
def predict(score: Scorer, examples: Examples, rows: Array, device: str = "cpu", size: int = 256) -> Array:
    logits = np.zeros(len(examples))
    for some, batch in examples.in_order(rows, size):
        logits[some] = score(*tensors(batch, torch.device(device))).cpu().numpy()
    return logits[rows]
