"""The model's three heads, read from and written to an ONNX file."""

from dataclasses import dataclass

import numpy as np
import onnx
from onnx import numpy_helper

from groundwatch.model.layout import HEAD_INPUTS, Mode
from groundwatch.perturbation.mlp import Array, Mlp

_LAYERS = (0, 2, 4)


@dataclass(frozen=True)
class Heads:
    networks: dict[Mode, Mlp]

    @classmethod
    def read(cls, content: bytes) -> "Heads":
        stored = {each.name: each for each in onnx.load_from_string(content).graph.initializer}
        return cls(
            {
                mode: Mlp.of(
                    [
                        (numpy_helper.to_array(stored[matrix]), numpy_helper.to_array(stored[bias]))
                        for matrix, bias in _names(mode)
                    ]
                )
                for mode in Mode
            }
        )

    def written_into(self, content: bytes) -> bytes:
        model = onnx.load_from_string(content)
        stored = {each.name: each for each in model.graph.initializer}
        for mode, network in self.networks.items():
            for names, layer in zip(_names(mode), network.layers(), strict=True):
                for name, values in zip(names, layer, strict=True):
                    stored[name].CopyFrom(numpy_helper.from_array(values, name))
        return bytes(model.SerializeToString())

    def logits(self, embeddings: Array) -> Array:
        """(rows, modes)."""
        return np.stack([self.networks[mode].logits(embeddings[:, HEAD_INPUTS[mode]]) for mode in Mode], axis=1)

    def with_head(self, mode: Mode, network: Mlp) -> "Heads":
        return Heads(self.networks | {mode: network})


def _names(mode: Mode) -> list[tuple[str, str]]:
    return [(f"heads.{mode.label}.{i}.weight", f"heads.{mode.label}.{i}.bias") for i in _LAYERS]
