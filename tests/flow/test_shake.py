import cv2
import numpy as np
import pytest

from groundwatch.flow.motion import Shot
from groundwatch.flow.shake import find_shake
from groundwatch.simulator.chance import blotches


def found(seed, shift_px, shading):
    """On faintly textured ground, with a cloud's shadow in one of the two pictures."""
    rng, shape = np.random.default_rng(seed), (104, 320)
    ground = 110 * np.exp(0.04 * sum(blotches(rng, shape, size) for size in (2.5, 6, 18)))
    move = np.array([[1, 0, shift_px], [0, 1, -shift_px / 2]], float)
    moved = cv2.warpAffine(ground, move, shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    pictures = (ground, moved * (1 + shading * np.tanh(blotches(rng, shape, 50))))
    shot, other = (Shot(0, cv2.convertScaleAbs(each + rng.normal(0, 1, shape))) for each in pictures)
    return find_shake(shot.detail, other.detail, lambda: shot.landmarks)


@pytest.mark.parametrize("shading", [0, 0.3])
def test_moving_light_is_not_shake(shading):
    assert [found(seed, 0, shading) for seed in range(10)] == [None] * 10


@pytest.mark.parametrize("shading", [0, 0.3])
@pytest.mark.parametrize("shift_px", [0.3, 1.5, 8])
def test_shake_is_found_to_a_fraction_of_a_pixel(shift_px, shading):
    for seed in range(5):
        assert found(seed, shift_px, shading) @ (160, 52, 1) == pytest.approx(
            (160 + shift_px, 52 - shift_px / 2), abs=0.15
        )
