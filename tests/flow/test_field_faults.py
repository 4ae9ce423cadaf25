"""Faults of real cameras, through the default model."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from groundwatch.model.layout import Mode
from groundwatch.signals import Frame
from groundwatch.simulator import streams
from groundwatch.simulator.camera import Film
from scenes import START_NS, covers, run, walk_past, walk_past_frames, walk_past_samples

SITE = walk_past().site


@cache
def pictures(people):
    scene = walk_past(fps=4)
    return list(Film(scene if people else scene.without_people(), "cam1").pictures())


def filmed(people, fault, encoding="gray"):
    rng = np.random.default_rng(0)
    for i, picture in enumerate(pictures(people)):
        gray = np.clip(fault(picture.astype(np.float32), i, rng), 0, 255).astype(np.uint8)
        data = gray if encoding == "gray" else cv2.imencode(".jpg", gray)[1]
        yield Frame(START_NS + i * 250_000_000, encoding, data.tobytes(), True, *gray.shape[::-1])


def light(picture, i, rng):
    return picture * (0.45 if i // 11 % 2 else 1.1) * np.linspace(1, 0.6 + 0.4 * (i // 17 % 2), picture.shape[1])


def shake(picture, i, rng):
    shift = np.float32([[1, 0, rng.normal(0, 3)], [0, 1, rng.normal(0, 3)]])
    return cv2.warpAffine(picture, shift, picture.shape[::-1], borderMode=cv2.BORDER_REFLECT)


def dusk(picture, i, rng):
    """The walker is three noise levels darker than the ground."""
    return 0.7 * picture + rng.normal(0, 3, picture.shape)


def darkness(picture, i, rng):
    return 0.35 * picture + rng.normal(0, 3, picture.shape)


def covered(picture, i, rng):
    return rng.normal(10, 1, picture.shape)


def healthy(picture, i, rng):
    return picture


@pytest.mark.parametrize("fault", [light, shake, dusk])
def test_a_disturbed_view_neither_makes_nor_hides_a_walker(fault):
    assert run(SITE, cam1=filmed(False, fault))[1] == []
    assert covers(run(SITE, cam1=filmed(True, fault))[1])


def test_noise_in_darkness_neither_makes_a_walker_nor_hides_footsteps():
    assert run(SITE, cam1=filmed(False, darkness))[1] == []
    assert covers(run(SITE, geo01=[walk_past_samples()], cam1=filmed(True, darkness))[1])


@pytest.mark.xfail(strict=True, reason="a 7-pixel walker within two noise levels of the ground is missed")
def test_a_camera_alone_finds_a_walker_in_darkness():
    assert covers(run(SITE, cam1=filmed(True, darkness))[1])


def test_jpeg_frames_find_the_walker():
    assert covers(run(SITE, cam1=filmed(True, healthy, "jpeg"))[1])


@pytest.mark.parametrize(("view", "mode"), [(covered, Mode.SEISMIC), (healthy, Mode.FUSED)])
def test_a_camera_that_sees_nobody_cannot_veto_footsteps(view, mode):
    alarms = run(SITE, geo01=[walk_past_samples()], cam1=filmed(False, view))[1]
    assert covers(alarms) and alarms[0].mode is mode


def test_a_geophone_that_hears_nobody_cannot_veto_a_walker_in_view():
    quiet = streams.samples(walk_past().without_people(), "geo01", START_NS)
    for samples, mode in ((replace(quiet, values=quiet.values * 0 + 7), Mode.VISUAL), (quiet, Mode.FUSED)):
        alarms = run(SITE, geo01=[samples], cam1=walk_past_frames())[1]
        assert covers(alarms) and alarms[0].mode is mode
