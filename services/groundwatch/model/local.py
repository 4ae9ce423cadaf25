"""Runs a model file in this process, on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import numpy as np
import onnxruntime

from groundwatch.errors import BadInput
from groundwatch.model.batching import Outputs, Score, Tensors, batches, unpack
from groundwatch.model.inputs import SHAPES
from groundwatch.model.layout import FORMAT_VERSION, OUTPUTS, Mode
from groundwatch.signals import ZoneWindow
from groundwatch.site import Preset

DEFAULT_MODEL = Path(__file__).with_name("default.onnx")
#: More than this no longer fits the CPU's cache, and costs up to twice as much for each tile.
_TILES_PER_RUN = 32


class LocalModel:
    def __init__(self, content: bytes, name: str = "the model") -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Batches are small, and idle workers would spin.
        options.log_severity_level = 4
        options.enable_cpu_mem_arena = False
        try:
            self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise BadInput(f"{name}: not a readable ONNX file; `groundwatch train` makes one") from error
        self.content, self._name = content, name
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        if (found := self.metadata.get("groundwatch_format")) != str(FORMAT_VERSION):
            problem = (
                f"has format {found}, and this release reads {FORMAT_VERSION}"
                if found
                else "is not a Groundwatch model"
            )
            raise BadInput(f"{name} {problem}")
        self.preset = cast(Preset, self.metadata["preset"])

    @classmethod
    def load(cls, path: Path | None = None) -> "LocalModel":
        path = path or DEFAULT_MODEL
        return cls(path.read_bytes(), str(path))

    @classmethod
    def tried(cls, content: bytes, name: str, preset: Preset) -> "LocalModel":
        """Loads a model and runs it once, so that a file which is wrong inside never reaches live windows."""
        model = cls(content, name)
        model.require_preset(preset)
        shapes = SHAPES[preset]
        probe = ZoneWindow("", 0, np.ones(shapes.seismic, np.uint8), (np.ones((1, *shapes.tile), np.uint8),))
        try:
            (score,) = model.score([probe])
        except Exception as error:
            raise BadInput(f"{name} does not run on the {preset} preset's inputs") from error
        if score.logits.shape != (len(Mode),) or not np.isfinite(score.logits).all():
            raise BadInput(f"{name} does not give a finite score for each mode")
        return model

    def require_preset(self, preset: Preset) -> None:
        if self.preset != preset:
            raise BadInput(f"{self._name} takes the {self.preset} preset's inputs, but the `preset` in use is {preset}")

    def run(self, tensors: Tensors) -> Outputs:
        zones, tiles = tensors["cameras"].shape
        size = max(1, _TILES_PER_RUN // tiles)
        parts = [
            self._session.run(OUTPUTS, {name: each[first : first + size] for name, each in tensors.items()})
            for first in range(0, zones, size)
        ]
        return [np.concatenate(each) for each in zip(*parts, strict=True)]

    def score(self, windows: Sequence[ZoneWindow]) -> list[Score]:
        """In order. Windows with no usable source are left out."""
        scores: dict[int, Score] = {}
        for positions, tensors in batches(windows, self.preset):
            scores |= unpack(windows, positions, self.run(tensors))
        return [scores[i] for i in sorted(scores)]
