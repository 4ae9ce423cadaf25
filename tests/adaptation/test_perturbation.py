import numpy as np
import pytest
import scipy.linalg
import torch

from groundwatch.perturbation.mlp import Mlp
from groundwatch.perturbation.selector import confident
from groundwatch.perturbation.solver import least_norm, perturb


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def whole(jacobian):
    return np.array([jacobian.combined(row) for row in np.eye(len(jacobian.gram()))])


@pytest.mark.parametrize("widths", [(128, 24, 12, 1), (53, 10, 10, 10, 1), (3, 1)])
def test_the_jacobian_equals_autograd(rng, widths):
    network = Mlp.random(widths, rng)
    network, inputs = network.moved(rng.normal(0, 0.1, network.weights.shape)), rng.normal(size=(6, widths[0]))

    def logits(weights):
        *hidden, (matrix, bias) = Mlp(widths, weights).layers()
        x = torch.tensor(inputs)
        for inner, inner_bias in hidden:
            x = torch.tanh(x @ inner.T + inner_bias)
        return (x @ matrix.T + bias)[:, 0]

    expected = torch.autograd.functional.jacobian(logits, torch.tensor(network.weights))
    jacobian, change = network.jacobian(inputs), Mlp.random(widths, rng).moved(rng.normal(size=network.weights.shape))
    np.testing.assert_allclose(whole(jacobian), expected, atol=1e-12)
    np.testing.assert_allclose(jacobian.gram(), expected @ expected.T, atol=1e-10)
    np.testing.assert_allclose(jacobian.effect(change), expected.numpy() @ change.weights, atol=1e-10)


def test_the_step_is_the_least_norm_solution(rng):
    jacobian, wanted = Mlp.random((20, 8, 8, 1), rng).jacobian(rng.normal(size=(30, 20))), rng.normal(size=30)
    np.testing.assert_allclose(
        least_norm(jacobian, wanted, 1e-12), scipy.linalg.lstsq(whole(jacobian), wanted)[0], atol=1e-7
    )


def test_a_perturbation_moves_the_chosen_holds_the_remembered_and_reaches_every_layer(rng):
    network, inputs, labels = Mlp.random((20, 16, 8, 1), rng), rng.normal(size=(20, 20)), np.arange(8) % 2 == 0
    moved, careless = (
        perturb(network, inputs[:8], labels, held, margin=0.5, damping=0.05) for held in (inputs[8:], inputs[:0])
    )
    assert ((moved.logits(inputs[:8]) > 0) == labels).all() and not ((network.logits(inputs[:8]) > 0) == labels).all()
    kept, lost = (np.abs(each.logits(inputs[8:]) - network.logits(inputs[8:])).mean() for each in (moved, careless))
    assert kept < lost / 2
    assert all(not np.allclose(a[0], b[0]) for a, b in zip(moved.layers(), network.layers(), strict=True))


def test_the_selector_keeps_both_classes_and_leaves_out_lone_contradictions(rng):
    features = np.repeat(rng.normal(size=(2, 16)), 30, axis=0) + rng.normal(0, 0.2, (60, 16))
    outputs = np.arange(60) < 30
    moving = outputs ^ np.isin(np.arange(60), (3, 40))
    chosen = confident(features, outputs, moving)
    assert not {3, 40} & set(chosen) and min(outputs[chosen].sum(), (~outputs[chosen]).sum()) > 15
