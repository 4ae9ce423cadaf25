import pytest
import torch
from torch.nn import functional

from groundwatch.training.bilinear import BilinearConv3d


@pytest.mark.parametrize(
    ("tiles", "depths", "space", "steps"),
    [(1, (20, 20, 16), (7, 7), 19), (3, (8, 5, 4), (5, 9), 6), (2, (1, 2, 1), (1, 1), 3)],
)
def test_factorised_fusion_equals_conv3d_on_the_outer_product(tiles, depths, space, steps):
    torch.manual_seed(0)
    layer = BilinearConv3d(*depths).double()
    torch.nn.init.normal_(layer.bias)
    x = torch.randn(2, tiles, depths[0], *space, dtype=torch.double, requires_grad=True)
    z = torch.randn(2, depths[1], steps, dtype=torch.double, requires_grad=True)

    outer = (x[:, :, :, None, :, :, None] * z[:, None, None, :, None, None, :]).reshape(2 * tiles, -1, *space, steps)
    literal = functional.conv3d(outer, layer.weight.flatten(1, 2), layer.bias, padding=(1, 1, 0)).movedim(1, -1)
    factorised = layer(x, z).flatten(0, 1)

    torch.testing.assert_close(factorised, literal)
    torch.testing.assert_close(layer.literal(x, z).flatten(0, 1), literal)
    direction, leaves = torch.randn_like(literal), [x, z, layer.weight, layer.bias]
    torch.testing.assert_close(
        torch.autograd.grad(factorised, leaves, direction), torch.autograd.grad(literal, leaves, direction)
    )
