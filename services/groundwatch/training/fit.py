"""The training loop: seeded, checkpointed and resumable to the step."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from numpy.random import Generator
from torch import Tensor, nn

from groundwatch.progress import bar, stderr

Loss = Callable[[Generator], Tensor]

_CHECKPOINT_S = 30


class Optimiser:
    """Muon for the weight matrices and AdamW for the rest. Muon needs about half the steps here."""

    def __init__(self, parameters: Iterable[nn.Parameter], rate: float) -> None:
        parameters = list(parameters)
        self._weights = [p for p in parameters if p.ndim >= 2 and len(p) > 1]
        # Muon takes only matrices, so it steps flat views of the convolutions' weights.
        self._matrices = [weight.detach().view(len(weight), -1) for weight in self._weights]
        self._rate = rate
        self._parts = [
            torch.optim.Muon(self._matrices, rate, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW([p for p in parameters if p.ndim < 2 or len(p) == 1], rate, weight_decay=0),
        ]

    def step(self, share_of_rate: float) -> None:
        for matrix, weight in zip(self._matrices, self._weights, strict=True):
            matrix.grad = None if weight.grad is None else weight.grad.reshape(matrix.shape)
        for part in self._parts:
            part.param_groups[0]["lr"] = self._rate * share_of_rate
            part.step()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{i}/{index}/{name}": value
            for i, part in enumerate(self._parts)
            for index, values in part.state_dict()["state"].items()
            for name, value in values.items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        saved = [part.state_dict() for part in self._parts]
        for key, value in state.items():
            i, index, name = key.split("/")
            saved[int(i)]["state"].setdefault(int(index), {})[name] = value
        for part, each in zip(self._parts, saved, strict=True):
            part.load_state_dict(each)


def fit(
    trained: nn.Module,
    loss: Loss,
    *,
    steps: int,
    seed: int,
    checkpoint: Path | None = None,
    rate: float = 4e-3,
    name: str = "model",
) -> None:
    """Trains the parameters of `trained`, going on from `checkpoint` if it exists."""
    torch.set_flush_denormal(True)  # Dead units decay into numbers that a CPU is very slow at.
    optimiser = Optimiser(trained.parameters(), rate)
    done = _restore(checkpoint, trained, optimiser) if checkpoint and checkpoint.exists() else 0
    saved_at, losses = time.monotonic(), []
    with bar() as progress:
        for step in progress.track(range(done, steps), steps, completed=done, description=f"Training {name}"):
            trained.zero_grad()
            value = loss(np.random.default_rng([seed, step]))
            value.backward()
            nn.utils.clip_grad_norm_(trained.parameters(), 1.0)
            optimiser.step(min((step + 1) / 30, 1.0, (steps - step) / (0.7 * steps)))
            losses.append(value.item())
            if step + 1 == steps or time.monotonic() - saved_at > _CHECKPOINT_S:
                stderr.print(f"{name}: step {step + 1} of {steps}, loss {np.mean(losses):.4f}")
                if checkpoint:
                    _save(checkpoint, trained, optimiser, step + 1)
                saved_at, losses = time.monotonic(), []


def _save(path: Path, trained: nn.Module, optimiser: Optimiser, done: int) -> None:
    tensors = {**trained.state_dict(), **optimiser.state(), "done": torch.tensor(done)}
    safetensors.torch.save_file(
        {key: value.contiguous() for key, value in tensors.items()}, path.with_suffix(".partial")
    )
    path.with_suffix(".partial").replace(path)


def _restore(path: Path, trained: nn.Module, optimiser: Optimiser) -> int:
    tensors = safetensors.torch.load_file(path)
    done = int(tensors.pop("done"))
    optimiser.restore({key: tensors.pop(key) for key in list(tensors) if "/" in key})
    trained.load_state_dict(tensors)
    return done
