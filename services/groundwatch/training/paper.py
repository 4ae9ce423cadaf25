"""The trunks at the paper's full size, with the layer sizes of its authors' public code."""

import safetensors.torch
import torch
from huggingface_hub import hf_hub_download
from torch import Tensor, nn
from torch.nn import functional

from groundwatch.errors import Unavailable
from groundwatch.model.inputs import ZERO
from groundwatch.training.branches import Trunks

IMAGENET_MODEL = "timm/inception_v3.tv_in1k"
_STEM_NAMES = ("Conv2d_1a_3x3", "Conv2d_2a_3x3", "Conv2d_2b_3x3", "Conv2d_3b_1x1", "Conv2d_4a_3x3")


class InceptionStem(nn.Module):
    """Inception V3's first five convolutions and two pools, on the flow magnitude as three equal channels."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(3, 32, 3, stride=2),
            nn.ReLU(),
            nn.Conv2d(32, 32, 3),
            nn.ReLU(),
            nn.Conv2d(32, 64, 3, padding=1),
            nn.ReLU(),
            nn.MaxPool2d(3, 2),
            nn.Conv2d(64, 80, 1),
            nn.ReLU(),
            nn.Conv2d(80, 192, 3),
            nn.ReLU(),
            nn.MaxPool2d(3, 2),
        )

    def forward(self, codes: Tensor) -> Tensor:
        resized = functional.interpolate(codes.float() / 127.5 - 1, (150, 150), mode="bilinear")
        return self.layers(resized.repeat(1, 3, 1, 1))

    @torch.no_grad()
    def load_imagenet(self) -> None:
        """Folds each batch normalisation into its convolution."""
        try:
            stored = safetensors.torch.load_file(hf_hub_download(IMAGENET_MODEL, "model.safetensors"))
        except OSError as error:
            raise Unavailable(f"cannot download {IMAGENET_MODEL} from Hugging Face: {error}") from error
        convolutions = [layer for layer in self.layers if isinstance(layer, nn.Conv2d)]
        for name, layer in zip(_STEM_NAMES, convolutions, strict=True):
            gain = stored[f"{name}.bn.weight"] / (stored[f"{name}.bn.running_var"] + 1e-3).sqrt()
            layer.weight.copy_(stored[f"{name}.conv.weight"] * gain[:, None, None, None])
            layer.get_parameter("bias").copy_(stored[f"{name}.bn.bias"] - stored[f"{name}.bn.running_mean"] * gain)


class WaveformTrunk(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv1d(1, 32, 10, padding=5),
            nn.ReLU(),
            nn.Conv1d(32, 64, 10, padding=5),
            nn.ReLU(),
            nn.MaxPool1d(10, 5),
            nn.Conv1d(64, 64, 5, padding=2),
            nn.ReLU(),
            nn.Conv1d(64, 64, 5, padding=2),
            nn.ReLU(),
            nn.MaxPool1d(10, 5),
        )

    def forward(self, codes: Tensor) -> Tensor:
        return self.layers((codes.float() - ZERO) / 32)


def paper_trunks(pretrained: bool) -> Trunks:
    """After reduction and pooling these give the paper's 7x7x20 and 19x20."""
    stem = InceptionStem()
    if pretrained:
        stem.load_imagenet()
    return Trunks(
        WaveformTrunk(),
        stem,
        seismic_depth=64,
        steps=162,
        visual_depth=192,
        reduced=20,
        filters=128,
        pool_seismic=nn.MaxPool1d(16, 8),
        pool_visual=nn.MaxPool2d(4, 2),
    )
