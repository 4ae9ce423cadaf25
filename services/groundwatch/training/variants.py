"""The models that the fusion paper compares, as small changes to the compact network's parts.

Each takes a batch's seismic input, tiles and camera numbers, and gives one logit for each example.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from groundwatch.model.inputs import Channel
from groundwatch.model.layout import SEISMIC_WIDTH, VISUAL_WIDTH
from groundwatch.training.bilinear import BilinearConv3d, Reduction
from groundwatch.training.branches import compact_trunks
from groundwatch.training.network import SeismicEmbedding, VisualEmbedding, head, normalise, per_tile, pool_cameras

#: The reduced features: `x` is (zones, tiles, _DEPTH, _ROWS, _COLUMNS), and `z` is (zones, _DEPTH, _STEPS).
_DEPTH, _ROWS, _COLUMNS, _STEPS = 8, 5, 9, 6
_FILTERS = 16
_MOMENTS = (Channel.CHANGE_EARLY, Channel.CHANGE_NOW, Channel.CHANGE_LATE)


class Seismic(nn.Module):
    def __init__(self, reduced: bool) -> None:
        super().__init__()
        trunks = compact_trunks()
        self.features = nn.Sequential(trunks.seismic, *[Reduction(trunks.seismic_depth, _DEPTH)] * reduced)
        self.decide = nn.Sequential(
            SeismicEmbedding(_DEPTH if reduced else trunks.seismic_depth, _STEPS), head(SEISMIC_WIDTH)
        )

    def forward(self, seismic: Tensor, tiles: Tensor, cameras: Tensor) -> Tensor:
        return self.decide(self.features(seismic))[:, 0]


class Visual(nn.Module):
    def __init__(self, reduced: bool) -> None:
        super().__init__()
        trunks = compact_trunks()
        self.features = nn.Sequential(trunks.visual, *[Reduction(trunks.visual_depth, _DEPTH)] * reduced)
        self.embed, self.head = VisualEmbedding(_DEPTH if reduced else trunks.visual_depth), head(VISUAL_WIDTH)

    def forward(self, seismic: Tensor, tiles: Tensor, cameras: Tensor) -> Tensor:
        return self.head(self.embed(per_tile(self.features, tiles), cameras))[:, 0]


class VisualLstm(Visual):
    """Shows the trunk one moment's change at a time, and an LSTM joins the moments."""

    def __init__(self) -> None:
        super().__init__(reduced=False)
        self.lstm = nn.LSTM(VISUAL_WIDTH, VISUAL_WIDTH)

    def forward(self, seismic: Tensor, tiles: Tensor, cameras: Tensor) -> Tensor:
        moments = []
        for moment in _MOMENTS:
            order = [moment if channel in _MOMENTS else channel for channel in Channel]
            moments.append(self.embed(per_tile(self.features, tiles[:, :, order]), cameras))
        return self.head(self.lstm(torch.stack(moments))[0][-1])[:, 0]


class LateFusion(nn.Module):
    """Joins two trained models' probabilities by `rule`."""

    def __init__(self, seismic: nn.Module, visual: nn.Module, rule: Callable[[Tensor, Tensor], Tensor]) -> None:
        super().__init__()
        self.seismic, self.visual, self._rule = seismic, visual, rule

    def forward(self, *inputs: Tensor) -> Tensor:
        return self._rule(self.seismic(*inputs).sigmoid(), self.visual(*inputs).sigmoid()).logit(1e-6)


def average(heard: Tensor, seen: Tensor) -> Tensor:
    return (heard + seen) / 2


def dempster_shafer(heard: Tensor, seen: Tensor) -> Tensor:
    """With the paper's uncertainties: 15% for the geophone and 35% for the camera."""

    def belief(a: Tensor, b: Tensor) -> Tensor:
        return (0.85 * a + 0.15) * (0.65 * b + 0.35) - 0.15 * 0.35

    person, nobody = belief(heard, seen), belief(1 - heard, 1 - seen)
    return person / (person + nobody)


class ConcatenationFc(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.visual, self.seismic = nn.Linear(_DEPTH * _ROWS * _COLUMNS, _FILTERS), nn.Linear(_DEPTH * _STEPS, _FILTERS)

    def forward(self, x: Tensor, z: Tensor) -> Tensor:
        return self.visual(x.flatten(2)) + self.seismic(z.flatten(1))[:, None]


class OpConcatenation(nn.Module):
    """A 3D convolution over `[x, z]` at each place and time is the sum of one over space and one over time."""

    def __init__(self) -> None:
        super().__init__()
        self.visual, self.seismic = nn.Conv2d(_DEPTH, _FILTERS, 3, padding=1), nn.Conv1d(_DEPTH, _FILTERS, 3)

    def forward(self, x: Tensor, z: Tensor) -> Tensor:
        return per_tile(self.visual, x).amax(dim=(3, 4)) + self.seismic(z).amax(dim=2)[:, None]


class OrderlessBilinear(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Linear(_DEPTH * _DEPTH, _FILTERS)

    def forward(self, x: Tensor, z: Tensor) -> Tensor:
        pooled = torch.einsum("bni,bj->bnij", x.mean(dim=(3, 4)), z.mean(dim=2)).flatten(2)
        return self.mix((pooled + 1e-4).sqrt())


class BilinearFc(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Linear(_DEPTH * _STEPS, _FILTERS * _DEPTH * _ROWS * _COLUMNS)

    def forward(self, x: Tensor, z: Tensor) -> Tensor:
        kernels = self.mix(z.flatten(1)).unflatten(1, (-1, _FILTERS))
        return x.flatten(2) @ kernels / kernels.shape[1] ** 0.5


class OpBilinear(BilinearConv3d):
    def __init__(self) -> None:
        super().__init__(_DEPTH, _DEPTH, _FILTERS)

    def forward(self, x: Tensor, z: Tensor) -> Tensor:
        return super().forward(x, z).flatten(2, 4).amax(dim=2)


class Fusion(nn.Module):
    """Two reduced branches, trained or new, and a `join` that takes their features to (zones, tiles, filters)."""

    def __init__(self, seismic: Seismic, visual: Visual, join: nn.Module) -> None:
        super().__init__()
        self.seismic, self.visual, self.join, self.head = seismic.features, visual.features, join, head(2 * _FILTERS)

    def forward(self, seismic: Tensor, tiles: Tensor, cameras: Tensor) -> Tensor:
        joined = functional.softplus(self.join(per_tile(self.visual, tiles), self.seismic(seismic)), beta=4)
        return self.head(normalise(pool_cameras(joined, cameras)))[:, 0]


JOINS: dict[str, Callable[[], nn.Module]] = {
    "Concatenation-FC": ConcatenationFc,
    "OP-concatenation": OpConcatenation,
    "Orderless bilinear": OrderlessBilinear,
    "Bilinear-FC": BilinearFc,
    "OP-bilinear": OpBilinear,
}
