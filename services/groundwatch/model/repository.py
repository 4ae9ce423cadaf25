"""The one description of the model for Triton. `python -m groundwatch.model.repository` writes it out."""

import hashlib
from pathlib import Path

from groundwatch.model.batching import MAX_BATCH
from groundwatch.model.local import DEFAULT_MODEL

NAME = "groundwatch"
#: Triton's Python backend runs this file. Its native backend needs only the ONNX file.
BACKEND = Path(__file__).with_name("triton_backend.py")

_CONFIG = """\
# Written by `make model-repository`.
name: "{name}"
backend: "{backend}"
max_batch_size: {max_batch}
input [
  {{ name: "seismic" data_type: TYPE_UINT8 dims: [-1, -1] }},
  {{ name: "tiles" data_type: TYPE_UINT8 dims: [-1, -1, -1, -1] }},
  {{ name: "cameras" data_type: TYPE_INT32 dims: [-1] }}
]
output [
  {{ name: "logits" data_type: TYPE_FP32 dims: [3] }},
  {{ name: "embedding" data_type: TYPE_FP32 dims: [-1] }}
]
dynamic_batching {{ }}
instance_group [{{ kind: {kind} }}]
parameters {{ key: "sha256" value {{ string_value: "{sha256}" }} }}
"""


def config(backend: str, kind: str, content: bytes) -> str:
    return _CONFIG.format(
        name=NAME, backend=backend, kind=kind, max_batch=MAX_BATCH, sha256=hashlib.sha256(content).hexdigest()
    )


def configs() -> dict[str, str]:
    """By path in the model's folder. Triton reads the second when started with `--model-config-name gpu`."""
    content = DEFAULT_MODEL.read_bytes()
    return {
        "config.pbtxt": config("python", "KIND_CPU", content),
        "configs/gpu.pbtxt": config("onnxruntime", "KIND_GPU", content),
    }


if __name__ == "__main__":
    for name, text in configs().items():
        Path("model_repository", NAME, name).write_text(text)
