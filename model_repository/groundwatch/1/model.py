"""Runs model.onnx on Triton's Python backend, for servers that lack the native ONNX Runtime backend."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, args: dict[str, str]) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(Path(__file__).with_name("model.onnx")), options)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]

    def execute(self, requests: list[Any]) -> list[Any]:
        """The dynamic batcher groups only requests of one shape, so they run as a single batch."""
        parts = {name: [triton.get_input_tensor_by_name(r, name).as_numpy() for r in requests] for name in self._inputs}
        results = self._session.run(self._outputs, {name: np.concatenate(each) for name, each in parts.items()})
        ends = np.cumsum([len(part) for part in parts[self._inputs[0]]])[:-1]
        return [
            triton.InferenceResponse(
                [triton.Tensor(name, each) for name, each in zip(self._outputs, outputs, strict=True)]
            )
            for outputs in zip(*(np.split(result, ends) for result in results), strict=True)
        ]
