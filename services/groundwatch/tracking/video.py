"""Runs the tracker over a file, and writes an outlined video and a mask for each frame."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from groundwatch.errors import BadInput
from groundwatch.perturbation.mlp import Array
from groundwatch.progress import track
from groundwatch.recording.video_files import frame_size, open_container
from groundwatch.tracking.tracker import Tracker

_MILLISECOND = Fraction(1, 1000)


def colour_frames(path: Path) -> Iterator[tuple[float, Array]]:
    """Seconds from the start, always rising, and the picture."""
    with open_container(path) as container:
        stream = container.streams.video[0]
        first_s, time_s, step_s = None, -1.0, 1 / float(stream.guessed_rate or 25)
        try:
            for frame in track(container.decode(stream), "Tracking", stream.frames or None):
                first_s = (frame.time or 0.0) if first_s is None else first_s
                stamp_s = (frame.time or 0.0) - first_s
                time_s = stamp_s if stamp_s > time_s + 0.001 else time_s + step_s
                yield time_s, frame.to_ndarray(format="bgr24")
        except av.FFmpegError as error:
            raise BadInput(f"{path}: the video is damaged: {error.strerror}") from error


def track_video(path: Path, out: Path, adapting: bool) -> int:
    """Returns the number of frames."""
    with open_container(path) as source:
        video = source.streams.video[0]
        (width, height), rate = (each // 2 * 2 for each in frame_size(video)), video.guessed_rate or Fraction(25)
    if out.exists() and any(out.iterdir()):
        raise BadInput(f"{out} is not empty; choose a new folder with --out")
    (out / "masks").mkdir(parents=True)
    tracker, count = Tracker(adapting=adapting), 0
    with av.open(out / "outlined.mp4", "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "crf": "23"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.time_base = stream.time_base = _MILLISECOND
        for count, (time_s, bgr) in enumerate(colour_frames(path), 1):
            mask = tracker.mask(bgr, time_s).astype(np.uint8) * 255
            (out / f"masks/{count - 1:06}.png").write_bytes(
                cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_BILEVEL, 1])[1].tobytes()
            )
            outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            cv2.drawContours(bgr, outlines, -1, (0, 220, 255), 1 + width // 800)
            frame = av.VideoFrame.from_ndarray(bgr, "bgr24")
            frame.pts, frame.time_base = round(time_s * 1000), _MILLISECOND
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return count
