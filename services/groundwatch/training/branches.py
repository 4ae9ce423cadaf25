"""The convolutional trunk of each modality. Each takes coded inputs and keeps their order in time or space."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from groundwatch.model.inputs import BANDS, LEVEL_FLOOR, LEVEL_STEPS, ZERO, Channel


@dataclass(frozen=True)
class Trunks:
    """A preset's trunks, and the sizes of what comes after them."""

    seismic: nn.Module  # (zones, bands, frames) to (zones, seismic_depth, steps)
    visual: nn.Module  # (tiles, channels, rows, columns) to (tiles, visual_depth, u, v)
    seismic_depth: int
    steps: int
    visual_depth: int
    reduced: int
    filters: int
    #: Applied after reduction, before fusion.
    pool_seismic: nn.Module = field(default_factory=nn.Identity)
    pool_visual: nn.Module = field(default_factory=nn.Identity)


class Residual(nn.Module):
    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layer(x).relu()


class SeismicTrunk(nn.Module):
    """Finds blows, then their rhythm. It runs as a picture one row high, which is faster on a CPU."""

    def __init__(self) -> None:
        super().__init__()

        def conv(ins: int, outs: int, length: int, stride: int = 1, dilation: int = 1) -> nn.Conv2d:
            pad = (dilation * (length - 1) + 1 - stride) // 2
            return nn.Conv2d(ins, outs, (1, length), (1, stride), (0, pad), (1, dilation))

        self.layers = nn.Sequential(
            conv(BANDS + 1, 32, 6, stride=2),
            nn.ReLU(),
            conv(32, 32, 4, stride=2),
            nn.ReLU(),
            Residual(conv(32, 32, 9)),
            Residual(conv(32, 32, 5, dilation=2)),
            conv(32, 48, 4, stride=2),
            nn.ReLU(),
            Residual(conv(48, 48, 5, dilation=2)),
            nn.AvgPool2d((1, 4)),
        )

    def forward(self, codes: Tensor) -> Tensor:
        codes = codes.float()
        present = codes.clamp(max=1)
        levels = (codes / LEVEL_STEPS - LEVEL_FLOOR) * present / 2
        picture = torch.cat([levels, present[:, :1]], dim=1).unsqueeze(2)
        return self.layers(picture.contiguous(memory_format=torch.channels_last)).squeeze(2)


class VisualTrunk(nn.Module):
    zero: Tensor

    def __init__(self) -> None:
        super().__init__()
        zero = torch.full((len(Channel), 1, 1), 32.0)
        zero[[Channel.FLOW_X, Channel.FLOW_Y, Channel.PLACE_X, Channel.PLACE_Y]] = ZERO
        self.register_buffer("zero", zero)
        self.layers = nn.Sequential(
            nn.Conv2d(len(Channel), 32, 4, stride=2, padding=1),
            nn.ReLU(),
            nn.Conv2d(32, 32, 3, padding=1),
            nn.MaxPool2d(2),
            nn.ReLU(),
            Residual(nn.Conv2d(32, 32, 3, padding=1)),
            Residual(nn.Conv2d(32, 32, 3, padding=1)),
        )

    def forward(self, codes: Tensor) -> Tensor:
        return self.layers((codes.contiguous(memory_format=torch.channels_last).float() - self.zero) / 48)


def compact_trunks() -> Trunks:
    return Trunks(SeismicTrunk(), VisualTrunk(), seismic_depth=48, steps=6, visual_depth=32, reduced=8, filters=16)
