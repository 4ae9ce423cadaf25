"""The served network: two trunks, bilinear fusion, and a small head for each mode."""

import torch
from torch import Tensor, nn

from groundwatch.model.layout import HEAD_INPUTS, SEISMIC_WIDTH, VISUAL_WIDTH, Mode
from groundwatch.site import MAX_CAMERAS_PER_ZONE
from groundwatch.training.bilinear import BilinearConv3d, Reduction
from groundwatch.training.branches import Trunks


def head(width: int) -> nn.Sequential:
    """Small and smooth, because adaptation perturbs it along its gradient."""
    return nn.Sequential(nn.Linear(width, 24), nn.Tanh(), nn.Linear(24, 12), nn.Tanh(), nn.Linear(12, 1))


def pool_cameras(per_tile: Tensor, cameras: Tensor) -> Tensor:
    """(zones, tiles, n) to (zones, 2n): what the most convinced camera says, and what they say on average.

    `cameras` numbers each tile's camera from 0. A camera says the most that any of its tiles does.
    """
    numbers = torch.arange(MAX_CAMERAS_PER_ZONE, device=cameras.device, dtype=cameras.dtype)
    belongs = (cameras.unsqueeze(1) == numbers[:, None]).float().unsqueeze(3)
    per_camera = (belongs * per_tile.unsqueeze(1)).amax(dim=2)
    count = belongs.amax(dim=2).sum(dim=1).clamp(min=1)
    return torch.cat([per_camera.amax(dim=1), per_camera.sum(dim=1) / count], dim=1)


def per_tile(module: nn.Module, tiles: Tensor) -> Tensor:
    """Applies a module for (tiles, channels, rows, columns) to every zone's tiles."""
    result = module(tiles.flatten(0, 1))
    return result.reshape(tiles.shape[0], tiles.shape[1], result.shape[1], result.shape[2], result.shape[3])


def normalise(features: Tensor) -> Tensor:
    """Keeps the heads' inputs bounded, whatever the trunks are shown."""
    return features * (features.square().mean(dim=1, keepdim=True) + 1).rsqrt()


class SeismicEmbedding(nn.Module):
    def __init__(self, depth: int, steps: int) -> None:
        super().__init__()
        self.mix = nn.Linear(depth * steps, SEISMIC_WIDTH)

    def forward(self, z: Tensor) -> Tensor:
        return normalise(self.mix(z.flatten(1)).relu())


class VisualEmbedding(nn.Module):
    def __init__(self, depth: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(depth, VISUAL_WIDTH // 2, 1)

    def forward(self, x: Tensor, cameras: Tensor) -> Tensor:
        return normalise(pool_cameras(per_tile(self.mix, x).amax(dim=(3, 4)).relu(), cameras))


class BilinearEmbedding(nn.Module):
    def __init__(self, trunks: Trunks) -> None:
        super().__init__()
        self.reduce_visual = nn.Sequential(Reduction(trunks.visual_depth, trunks.reduced), trunks.pool_visual)
        self.reduce_seismic = nn.Sequential(Reduction(trunks.seismic_depth, trunks.reduced), trunks.pool_seismic)
        self.fuse = BilinearConv3d(trunks.reduced, trunks.reduced, trunks.filters)
        self.width = 2 * trunks.filters

    def forward(self, x: Tensor, z: Tensor, cameras: Tensor) -> Tensor:
        fused = self.fuse(per_tile(self.reduce_visual, x), self.reduce_seismic(z))
        return normalise(pool_cameras(fused.flatten(2, 4).amax(dim=2).relu(), cameras))


class Network(nn.Module):
    def __init__(self, trunks: Trunks) -> None:
        super().__init__()
        self.seismic, self.visual = trunks.seismic, trunks.visual
        self.embed_seismic = SeismicEmbedding(trunks.seismic_depth, trunks.steps)
        self.embed_visual = VisualEmbedding(trunks.visual_depth)
        self.embed_fused = BilinearEmbedding(trunks)
        widths = range(SEISMIC_WIDTH + VISUAL_WIDTH + self.embed_fused.width)
        self.heads = nn.ModuleDict({mode.label: head(len(widths[HEAD_INPUTS[mode]])) for mode in Mode})

    def forward(self, seismic: Tensor, tiles: Tensor, cameras: Tensor) -> tuple[Tensor, Tensor]:
        """A logit for each mode, and the embedding that the heads read.

        The fused head also reads each modality by itself. A product with zero is zero, so without that a
        camera blinded by fog would veto clear footsteps.
        """
        z, x = self.seismic(seismic), per_tile(self.visual, tiles)
        parts = [self.embed_seismic(z), self.embed_visual(x, cameras), self.embed_fused(x, z, cameras)]
        embedding = torch.cat(parts, dim=1)
        logits = [self.heads[mode.label](embedding[:, HEAD_INPUTS[mode]]) for mode in Mode]
        return torch.cat(logits, dim=1), embedding

    def seismic_logit(self, seismic: Tensor) -> Tensor:
        return self.heads[Mode.SEISMIC.label](self.embed_seismic(self.seismic(seismic)))[:, 0]

    def visual_logit(self, tiles: Tensor, cameras: Tensor) -> Tensor:
        return self.heads[Mode.VISUAL.label](self.embed_visual(per_tile(self.visual, tiles), cameras))[:, 0]
