"""Order-preserving bilinear fusion (Ulutan et al., 2018), without ever building the outer product."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class BilinearConv3d(nn.Module):
    """A 3x3x3 convolution over the outer products `x[:, u, v] z[:, t]`, padded in space and not in time.

    Its output is the sum of `W[o, i, j, du, dv, dt] x[i, u + du, v + dv] z[j, t + dt]`. Contracting `W`
    with `z` leaves one 3x3 kernel per filter and time step, which all of a zone's tiles share.
    """

    def __init__(self, visual: int, seismic: int, filters: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(filters, visual, seismic, 3, 3, 3) / (27 * visual * seismic) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(filters))

    def forward(self, x: Tensor, z: Tensor) -> Tensor:
        """(zones, tiles, i, u, v) and (zones, j, t) to (zones, tiles, u, v, t - 2, filters)."""
        zones, tiles, visual, rows, columns = x.shape
        filters, _, seismic = self.weight.shape[:3]
        spans = torch.cat([z[:, :, :-2], z[:, :, 1:-1], z[:, :, 2:]], dim=1).transpose(1, 2)
        kernels = spans @ self.weight.permute(5, 2, 0, 3, 4, 1).reshape(3 * seismic, -1)
        kernels = kernels.reshape(zones, -1, 9 * visual)
        padded = functional.pad(x.permute(0, 1, 3, 4, 2), (0, 0, 1, 1, 1, 1))
        shifts = [padded[:, :, du : du + rows, dv : dv + columns] for du in range(3) for dv in range(3)]
        patches = torch.cat(shifts, dim=-1).reshape(zones, -1, 9 * visual)
        products = patches @ kernels.transpose(1, 2)
        return products.reshape(zones, tiles, rows, columns, -1, filters) + self.bias

    def literal(self, x: Tensor, z: Tensor) -> Tensor:
        """The same function as the paper writes it, for tests and benchmarks."""
        outer = torch.einsum("bniuv,bjt->bnijuvt", x, z).flatten(2, 3).flatten(0, 1)
        result = functional.conv3d(outer, self.weight.flatten(1, 2), self.bias, padding=(1, 1, 0))
        return result.unflatten(0, x.shape[:2]).permute(0, 1, 3, 4, 5, 2)


class Reduction(nn.Module):
    """Sparse feature selection: a 1x1 convolution whose weights the loss pulls to zero."""

    def __init__(self, depth: int, reduced: int) -> None:
        super().__init__()
        self.mix = nn.Linear(depth, reduced)
        nn.init.constant_(self.mix.bias, 0.3)

    def forward(self, features: Tensor) -> Tensor:
        convolve = functional.conv2d if features.ndim == 4 else functional.conv1d
        kernel = self.mix.weight[(..., *[None] * (features.ndim - 2))]
        return convolve(features, kernel, self.mix.bias).relu()


def sparsity_penalty(network: nn.Module) -> Tensor | int:
    return sum(part.mix.weight.abs().sum() for part in network.modules() if isinstance(part, Reduction))
