"""Equations 3 to 6: the smallest change of all layers that gives the chosen samples their labels."""

import numpy as np
import scipy.linalg

from groundwatch.perturbation.mlp import Array, Jacobian, Mlp


def least_norm(jacobian: Jacobian, wanted: Array, damping: float | Array) -> Array:
    """`J^T (J J^T + lambda I)^-1 c`, with lambda a share of the mean of the diagonal.

    As `damping` goes to 0 this is the shortest change that meets every equation. More of it tolerates
    wrong labels.
    """
    gram = jacobian.gram()
    gram[np.diag_indices_from(gram)] += damping * gram.diagonal().mean()
    return jacobian.combined(scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram), wanted.astype(gram.dtype)))


def perturb(
    network: Mlp,
    chosen: Array,
    labels: Array,
    remembered: Array,
    *,
    margin: float | Array,
    damping: float | Array,
    rounds: int = 3,
) -> Mlp:
    """Moves the `chosen` inputs' logits to `margin` on their label's side, and holds the `remembered` still.

    The paper asks for outputs of 0 and 1, which a sigmoid never reaches, hence the margin. Each round
    linearises again and solves for the whole change from `network`, so it is that change which is least.
    """
    inputs, sides = np.vstack([chosen, remembered]), np.where(labels, 1, -1)
    targets = network.logits(inputs)
    targets[: len(chosen)] = sides * np.maximum(sides * targets[: len(chosen)], margin)
    change = np.zeros_like(network.weights)
    for _ in range(rounds):
        trial = network.moved(change)
        jacobian = trial.jacobian(inputs)
        change = least_norm(
            jacobian, targets - trial.logits(inputs) + jacobian.effect(Mlp(network.widths, change)), damping
        )
    return network.moved(change)
