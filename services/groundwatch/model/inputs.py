"""The layout and coding of the model's inputs, shared by the feature services and the network."""

from dataclasses import dataclass
from enum import IntEnum

from groundwatch.site import Preset

BANDS = 8
FRAMES = 192
#: A band energy is coded as `(ln(energy / background) + LEVEL_FLOOR) * LEVEL_STEPS`; 0 means missing.
LEVEL_FLOOR = 3.0
LEVEL_STEPS = 12.0
WAVEFORM_SAMPLES = 4096
#: The code for zero in signed inputs.
ZERO = 128
#: Motion is coded in multiples of this.
CODE_STEP = 4


class Channel(IntEnum):
    """The maps in a tile of the compact preset. The paper preset has `SPEED` alone."""

    SPEED = 0  # mean flow magnitude over [t - 1, t + 1]
    FLOW_X = 1  # mean flow vector: foliage sways back, a walker does not
    FLOW_Y = 2
    CHANGE_EARLY = 3  # change from frame to frame, before, around and after t
    CHANGE_NOW = 4
    CHANGE_LATE = 5
    CHANGE_USUAL = 6  # the same over the seconds before: what always moves here
    OUTLINE = 7  # what differs at t from both earlier and later
    ARRIVED = 8  # what differs at t from five seconds ago: slow or halted people
    TEXTURE = 9  # where shake and light would leave a trace
    PLACE_X = 10  # closeness to the region's centre: ZERO at its edge
    PLACE_Y = 11


@dataclass(frozen=True)
class InputShapes:
    seismic: tuple[int, int]
    tile: tuple[int, int, int]
    #: The smallest tile that the network accepts, which stands in when a zone has no usable camera.
    blank_tile: tuple[int, int, int]


SHAPES: dict[Preset, InputShapes] = {
    "compact": InputShapes((BANDS, FRAMES), (len(Channel), 20, 36), (len(Channel), 4, 4)),
    "paper": InputShapes((1, WAVEFORM_SAMPLES), (1, 100, 100), (1, 100, 100)),
}
