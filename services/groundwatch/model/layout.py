"""The names and the order of things in a model file."""

from enum import IntEnum

FORMAT_VERSION = 1
INPUTS = ("seismic", "tiles", "cameras")
OUTPUTS = ("logits", "embedding")


class Mode(IntEnum):
    """Which of the model's outputs gave a score. The value is its column in `logits`."""

    FUSED = 0
    SEISMIC = 1
    VISUAL = 2

    @property
    def label(self) -> str:
        return self.name.lower()


#: Sizes of the three parts of `embedding`, in order. The fused head reads all of it.
SEISMIC_WIDTH = 32
VISUAL_WIDTH = 64
HEAD_INPUTS = {
    Mode.FUSED: slice(None),
    Mode.SEISMIC: slice(0, SEISMIC_WIDTH),
    Mode.VISUAL: slice(SEISMIC_WIDTH, SEISMIC_WIDTH + VISUAL_WIDTH),
}
