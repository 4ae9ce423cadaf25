"""Writes a network as ONNX, and reads its weights back. The file is the only form in which a model is kept."""

import io
import warnings
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper

from groundwatch.model.inputs import SHAPES
from groundwatch.model.layout import FORMAT_VERSION, INPUTS, OUTPUTS
from groundwatch.model.local import LocalModel
from groundwatch.site import Preset
from groundwatch.training.branches import compact_trunks
from groundwatch.training.network import Network


def new_network(preset: Preset, pretrained: bool = False) -> Network:
    if preset == "paper":
        from groundwatch.training.paper import paper_trunks

        return Network(paper_trunks(pretrained))
    return Network(compact_trunks())


def export(network: Network, preset: Preset, metadata: dict[str, str] | None = None) -> bytes:
    shapes = SHAPES[preset]
    example = (
        torch.zeros(2, *shapes.seismic, dtype=torch.uint8),
        torch.zeros(2, 3, *shapes.tile, dtype=torch.uint8),
        torch.zeros(2, 3, dtype=torch.int32),
    )
    axes = {name: {0: "zones"} for name in (*INPUTS, *OUTPUTS)}
    axes["tiles"] |= {1: "tiles", 3: "rows", 4: "columns"}
    axes["cameras"] |= {1: "tiles"}
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # Without constant folding every weight keeps its name, which adaptation and `load_network` need.
        torch.onnx.export(
            network.cpu().eval(),
            example,
            buffer,  # type: ignore[arg-type]
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_axes=axes,
            opset_version=18,
            dynamo=False,
            do_constant_folding=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    _store_every_weight(model, network)
    for node in model.graph.node:
        node.doc_string = ""
    onnx.helper.set_model_props(
        model, {"groundwatch_format": str(FORMAT_VERSION), "preset": preset, **(metadata or {})}
    )
    return bytes(model.SerializeToString())


def _store_every_weight(model: onnx.ModelProto, network: Network) -> None:
    """The exporter stores equal weights once, and would leave the others without a value of their own."""
    weights = network.state_dict()
    for node in [node for node in model.graph.node if node.op_type == "Identity" and node.output[0] in weights]:
        model.graph.initializer.append(numpy_helper.from_array(weights[node.output[0]].numpy(), node.output[0]))
        model.graph.node.remove(node)


def load_network(path: Path | None, preset: Preset = "compact") -> Network:
    model = LocalModel.load(path)
    model.require_preset(preset)
    network = new_network(model.preset)
    stored = onnx.load_from_string(model.content).graph.initializer
    network.load_state_dict({each.name: torch.tensor(numpy_helper.to_array(each)) for each in stored})
    return network
