import av
import cv2
import numpy as np

from groundwatch.tracking.tracker import Tracker
from servers import groundwatch

GROUND = cv2.GaussianBlur(
    np.random.default_rng(0).integers(0, 255, (120, 160, 3), np.uint8), (5, 5), 0
) // 3 + np.uint8([20, 110, 20])


def scene(number, colour):
    x, frame, truth = 10 + abs(2 * number % 200 - 100), GROUND.copy(), np.zeros((120, 160), bool)
    frame[40:80, x : x + 24], truth[40:80, x : x + 24] = GROUND[:40, :24, 1:2] // 2 + np.uint8(colour), True
    return frame, truth


def overlap(mask, truth):
    return (mask & truth).sum() / (mask | truth).sum()


def test_adapting_follows_a_change_of_colour_better_than_frozen():
    found = {}
    for adapting in (True, False):
        tracker = Tracker(adapting=adapting)
        frames = [scene(n, (90, 60, 160) if n < 70 else (60, 190, 190)) for n in range(130)]
        found[adapting] = [overlap(tracker.mask(frame, n / 10), truth) for n, (frame, truth) in enumerate(frames)]
    assert np.mean(found[False][60:70]) > 0.8 and np.mean(found[True][-20:]) > np.mean(found[False][-20:]) + 0.1


def test_track_writes_a_video_and_a_mask_for_each_frame(tmp_path):
    with av.open(tmp_path / "in.mp4", "w") as container:
        stream = container.add_stream("libx264", 10, width=160, height=120)
        for number in range(70):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(scene(number, (90, 60, 160))[0], "bgr24")))
        container.mux(stream.encode())
    groundwatch("track", "in.mp4", cwd=tmp_path)
    with av.open(tmp_path / "in-tracked/outlined.mp4") as container:
        assert len(list(container.decode(video=0))) == 70
    mask = cv2.imread(tmp_path / "in-tracked/masks/000069.png", cv2.IMREAD_GRAYSCALE) > 0
    assert overlap(mask, scene(69, (0, 0, 0))[1]) > 0.5
