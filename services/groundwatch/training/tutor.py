"""Extra outputs that exist only in training, and are taught what the simulation knows beyond a label."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional

from groundwatch.training.examples import HINT_SHAPE, Batch, Hint

_FOUND_WEIGHT, _PLACE_WEIGHT, _MARGIN_WEIGHT = 0.5, 1.5, 0.3
#: Further than this from a zone's edge, the distance no longer matters.
_NEAR_EDGE_M = 6.0


class Tutor(nn.Module):
    """Reads what a visual `trunk` gives and what a `head` is given. `depth` counts the trunk's channels."""

    def __init__(self, trunk: nn.Module, depth: int, head: nn.Module) -> None:
        super().__init__()
        self._trunk_and_head = (trunk, head)  # In a tuple, so that their weights do not count as the tutor's.
        self.maps = nn.Conv2d(depth, len(Hint), 1)
        self.margin = nn.Sequential(nn.Linear(next(head.parameters()).shape[1], 32), nn.Tanh(), nn.Linear(32, 1))
        nn.init.constant_(self.maps.weight, 0)
        self.maps.get_parameter("bias").data[Hint.PERSON : Hint.ACROSS] = -5

    @contextmanager
    def watching(self, batch: Batch, losses: list[Tensor]) -> Iterator[None]:
        """While the network runs on `batch`, adds to `losses` the sums over its examples."""
        trunk, head = self._trunk_and_head
        with (
            trunk.register_forward_hook(lambda _, __, x: losses.append(self._map_loss(x, batch))),
            head.register_forward_pre_hook(lambda _, inputs: losses.append(self._margin_loss(inputs[0], batch))),
        ):
            yield

    def _map_loss(self, x: Tensor, batch: Batch) -> Tensor:
        if not x.requires_grad:
            return x.new_zeros((), dtype=torch.float32)
        hints = torch.from_numpy(batch.hints).to(x.device).flatten(0, 1) / 255
        said = self.maps(x).float()
        if said.shape[1:] != HINT_SHAPE:
            said = functional.adaptive_avg_pool2d(said, HINT_SHAPE[1:])
        kinds, places = slice(Hint.PERSON, Hint.ACROSS), slice(Hint.ACROSS, None)
        found = functional.binary_cross_entropy_with_logits(
            said[:, kinds], hints[:, kinds], hints[:, Hint.KNOWN, None], reduction="sum"
        )
        misplaced = (said[:, places] / 4 - (2 * hints[:, places] - 1)).abs() * hints[:, Hint.PERSON, None]
        return (_FOUND_WEIGHT * found + _PLACE_WEIGHT * misplaced.sum()) / batch.hints.shape[1]

    def _margin_loss(self, embedding: Tensor, batch: Batch) -> Tensor:
        margins_m = torch.from_numpy(batch.margins_m).to(embedding.device).clamp(-_NEAR_EDGE_M, _NEAR_EDGE_M)
        known = margins_m.isfinite()
        said_m = self.margin(embedding[known])[:, 0].float() * _NEAR_EDGE_M / 2
        return _MARGIN_WEIGHT * functional.smooth_l1_loss(said_m, margins_m[known], reduction="sum", beta=0.5)
