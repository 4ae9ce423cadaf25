import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch.flow.tiles import Tiles, tile_frame
from groundwatch.flow.windows import FlowWindows
from groundwatch.grid import LOOKAHEAD_NS, window_ns
from groundwatch.model.inputs import Channel
from groundwatch.signals import Condition, Frame
from groundwatch.site import Box, Camera, Zone
from scenes import SECOND, START_NS, walk_past, walk_past_frames

CAMERA = Camera(width=160, height=96)
ZONES = {"left": Zone(regions={"c": Box(8, 32, 64, 32)}), "right": Zone(regions={"c": Box(92, 32, 64, 32)})}
GROUND = cv2.GaussianBlur(np.random.default_rng(0).uniform(-150, 400, (96, 160)), (0, 0), 1.5)


def frame(time_s, size=(160, 96), picture=None):
    """A soft blob crosses the left region at 1.5 px/s."""
    y, x = np.mgrid[:96, :160]
    blob = np.exp(-(((x - 25 - 1.5 * time_s) / 4) ** 2) - ((y - 48) / 7) ** 2)
    picture = GROUND * (1 - np.minimum(1.3 * blob, 1)) if picture is None else picture
    gray = cv2.resize(np.clip(picture, 0, 255).astype(np.uint8), size)
    return Frame(START_NS + round(time_s * SECOND), "gray", gray.tobytes(), True, *size)


def reports(frames, zones=ZONES):
    windows = FlowWindows("c", CAMERA, zones)
    return windows.push(frames) + windows.finish()


def speed(report, zone="left"):
    return np.expm1(report.features[zone][0, Channel.SPEED] / 48).sum()


def test_speed_is_per_second_whatever_the_frame_rate():
    speeds = [speed(reports([frame(i / fps) for i in range(8 * fps)])[-3]) for fps in (30, 15, 10, 5, 3)]
    assert min(speeds) > 50
    assert speeds == pytest.approx([speeds[0]] * 5, rel=0.15)


def test_odd_frame_times_and_bursts_keep_the_speed():
    burst = list(2 + np.arange(100) * 1e-4)
    times = [
        0,
        0.2,
        0.2,
        0.15,
        0.6,
        *np.arange(0.7, 2, 1 / 15),
        *burst,
        *np.arange(2.1, 4, 1 / 15),
        *np.arange(4, 8, 0.2),
    ]
    steady = {r.window: r for r in reports([frame(i / 30) for i in range(240)])}
    usable = [r for r in reports([frame(t) for t in times]) if r.features and r.window in steady]
    assert len(usable) >= 13
    assert [speed(r) for r in usable[1:]] == pytest.approx([speed(steady[r.window]) for r in usable[1:]], rel=0.2)


def test_a_change_of_resolution_restarts_flow_and_scales_regions():
    result = reports([frame(i / 8, (160, 96) if i < 40 else (320, 192)) for i in range(88)])
    usable = [r for r in result if r.features]
    assert speed(usable[-1]) == pytest.approx(speed(reports([frame(i / 8) for i in range(88)])[-1]), rel=0.2)
    assert max(speed(r, "right") for r in usable) < 0.1 * speed(usable[-1])


def test_a_mask_hides_motion():
    masked = {"left": Zone(regions=ZONES["left"].regions, masks={"c": [Box(8, 24, 50, 48)]})}
    assert speed(reports([frame(i / 8) for i in range(40)], masked)[-1]) < 1


def test_covered_and_frozen_views_give_no_features():
    dark = [frame(i / 4, picture=np.random.default_rng(i).normal(12, 1.5, (96, 160))) for i in range(20)]
    stuck = [frame(i / 4, picture=GROUND) for i in range(140)]
    for frames, condition in ((dark, Condition.COVERED), (stuck, Condition.FROZEN)):
        assert (reports(frames)[-1].condition, reports(frames)[-1].features) == (condition, {})


def test_a_walker_on_plain_snow_is_not_a_covered_lens():
    def snow(time_s):
        picture = np.full((96, 160), 220.0)
        picture[44:52, int(20 + 4 * time_s) : int(23 + 4 * time_s)] = 60
        return frame(time_s, picture=picture)

    assert reports([snow(i / 4) for i in range(20)])[-1].condition is Condition.OK


@given(st.lists(st.floats(0, 1.6), min_size=5, max_size=25))
def test_windows_come_once_in_order_and_never_early(steps_s):
    windows, seen = FlowWindows("c", CAMERA, ZONES), []
    for time_s in np.cumsum(steps_s):
        for report in windows.push([frame(time_s)]):
            assert window_ns(report.window) + LOOKAHEAD_NS <= START_NS + (time_s + 0.2501) * SECOND
            seen.append(report.window)
    assert seen == list(range(seen[0], seen[0] + len(seen)) if seen else [])


def test_resuming_at_a_keyframe_gives_the_same_windows():
    scene, frames = walk_past(), walk_past_frames()[:200]
    whole, resumed = (
        {
            r.window: r.features.get("zone01")
            for r in FlowWindows("cam1", scene.site.cameras["cam1"], scene.zones).push(part)
        }
        for part in (frames, frames[33:])
    )
    keyframe_ns = next(each.time_ns for each in frames[33:] if each.keyframe)
    warm = [window for window in resumed if window_ns(window) >= keyframe_ns + 5.5 * SECOND]
    assert warm and all(np.array_equal(whole[window], resumed[window]) for window in warm)


@given(st.integers(16, 1920), st.integers(16, 1080), st.data())
def test_tiles_cover_a_region_of_any_size(width, height, data):
    w, h = data.draw(st.integers(1, width)), data.draw(st.integers(1, height))
    x, y = data.draw(st.integers(0, width - w)), data.draw(st.integers(0, height - h))
    tiles = Tiles("c", Camera(width=width, height=height), {"z": Zone(regions={"c": Box(x, y, w, h)})}, "compact")
    assert tiles.cell_px.min() <= 3.31 and tiles.cell_px.max() <= 6.61
    assert (tiles.watched * (tiles.cell_px * tiles.scale) ** 2).sum() >= 0.8 * w * h
    assert sum(box.width * box.height for box in tile_frame(width, height).values()) == width * height
