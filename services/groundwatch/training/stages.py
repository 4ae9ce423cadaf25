"""The stages of training: each branch by itself, then fusion on top, or everything together."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from groundwatch.model.inputs import SHAPES, ZERO, Channel
from groundwatch.model.layout import Mode
from groundwatch.site import Preset
from groundwatch.training.bilinear import sparsity_penalty
from groundwatch.training.examples import Array, Batch, Examples
from groundwatch.training.fit import Loss
from groundwatch.training.network import Network

#: Takes a batch's seismic input, tiles and camera numbers to one logit for each example.
Scorer = Callable[[Tensor, Tensor, Tensor], Tensor]

_SPARSITY = 2e-5
#: The share of examples in which each modality is swapped for one that senses nobody.
_UNSENSED = 0.07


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
    trained: nn.Module, score: Scorer, examples: Examples, mode: Mode, size: int, unsensed: float = _UNSENSED
) -> Loss:
    rows = usable_rows(examples, mode)
    device = next(trained.parameters()).device

    def loss(rng: Generator) -> Tensor:
        batches = [_vary(rng, batch, unsensed * (mode is Mode.FUSED)) for batch in examples.draw(rng, rows, size)]
        logits = torch.cat([score(*tensors(batch, device)) for batch in batches])
        labels = torch.from_numpy(np.concatenate([batch.labels for batch in batches])).to(logits)
        return functional.binary_cross_entropy_with_logits(logits, labels) + _SPARSITY * sparsity_penalty(trained)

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


def _vary(rng: Generator, batch: Batch, unsensed: float) -> Batch:
    """Mirrors views and cuts gaps into signals. For fusion, also hides people from one modality."""
    seismic, tiles, _, labels = batch
    mirrored = rng.random(tiles.shape[:2]) < 0.5
    tiles[mirrored] = tiles[mirrored][..., ::-1]
    if tiles.shape[2] > Channel.FLOW_X:
        tiles[mirrored, Channel.FLOW_X] = 2 * ZERO - tiles[mirrored, Channel.FLOW_X].astype(int)
        frames = seismic.shape[2]
        for row in np.flatnonzero(rng.random(len(labels)) < 0.06):
            start = rng.integers(frames)
            seismic[row, :, start : start + rng.integers(4, 24)] = 0
            seismic[row, :, : rng.integers(frames - 64) * (rng.random() < 0.5)] = 0
    if unsensed:
        hide_from_one(rng, batch, unsensed)
    return batch


def hide_from_one(rng: Generator, batch: Batch, share: float = _UNSENSED) -> None:
    """Gives some examples the geophone, or the cameras, of an example with nobody in it."""
    seismic, tiles, cameras, labels = batch
    if len(empty := np.flatnonzero(~labels)):
        chance, donors = rng.random(len(labels)), rng.choice(empty, len(labels))
        deaf, blind = chance < share, chance > 1 - share
        seismic[deaf] = seismic[donors[deaf]]
        tiles[blind], cameras[blind] = tiles[donors[blind]], cameras[donors[blind]]
