"""The guard set: labelled embeddings that travel inside a model file, which adaptation must not get worse on."""

import base64
import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundwatch.errors import BadInput

_KEY = "guard_set"
#: Embeddings are stored in bytes, at this many steps to the unit.
_STEPS = 40.0


@dataclass(frozen=True)
class Labelled:
    """Rows of embeddings, each with the mode that scores it and whether it is a person."""

    embeddings: NDArray[np.float32]
    modes: NDArray[Any]
    labels: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Any) -> "Labelled":
        return Labelled(self.embeddings[rows], self.modes[rows], self.labels[rows])

    @classmethod
    def join(cls, *parts: "Labelled") -> "Labelled":
        return cls(
            *(np.concatenate([getattr(part, name) for part in parts]) for name in ("embeddings", "modes", "labels"))
        )


def guard_metadata(guard: Labelled) -> dict[str, str]:
    buffer = io.BytesIO()
    codes = np.clip(guard.embeddings * _STEPS + 0.5, 0, 255).astype(np.uint8)
    np.savez_compressed(buffer, embeddings=codes, modes=guard.modes.astype(np.uint8), labels=guard.labels)
    return {_KEY: base64.b64encode(buffer.getvalue()).decode()}


def read_guard(metadata: Mapping[str, str]) -> Labelled:
    if _KEY not in metadata:
        raise BadInput("the model file has no guard set; make it with `groundwatch train`")
    with np.load(io.BytesIO(base64.b64decode(metadata[_KEY]))) as stored:
        return Labelled(stored["embeddings"].astype(np.float32) / _STEPS, stored["modes"], stored["labels"])
