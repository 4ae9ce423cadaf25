from fractions import Fraction

import av
import numpy as np
import pytest

from groundwatch.flow.decode import Decoder
from groundwatch.recording.video_files import open_video
from scenes import SECOND


@pytest.mark.parametrize(
    ("name", "codec", "encoding"),
    [
        ("a.mp4", "libx264", "h264"),
        ("a.ts", "libx264", "h264"),
        ("a.mkv", "libx265", "h265"),
        ("a.mov", "mjpeg", "jpeg"),
        ("a.h264", "libx264", "gray"),
        ("a.avi", "libx264", "gray"),
        ("12:00 100%d.avi", "mpeg4", "gray"),
        ("a.webm", "libvpx", "gray"),
    ],
)
def test_each_picture_keeps_its_time(tmp_path, name, codec, encoding):
    with av.open(tmp_path / name, "w") as container:
        container.metadata["title"] = "yard-title"
        stream = container.add_stream(codec, 20, {"x265-params": "log-level=none"} if codec == "libx265" else {})
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = 128, 64, "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for i in range(60):
            gray = np.zeros((64, 128), np.uint8)
            gray[:, 2 * i : 2 * i + 4] = 255
            frame = av.VideoFrame.from_ndarray(gray, "gray")
            frame.pts, frame.time_base = i, Fraction(1, 20)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())

    (tmp_path / name).write_bytes((tmp_path / name).read_bytes().replace(b"yard-title", "Süd-camera".encode("latin-1")))

    frames, decoder = list(open_video(tmp_path / name).read(100 * SECOND)), Decoder()
    pictures = [picture for frame in frames for picture in decoder.decode(frame)] + decoder.flush()
    assert {frame.encoding for frame in frames} == {encoding}
    assert len(pictures) == (12 if encoding == "gray" else 60)
    for picture in pictures:
        assert (picture.gray()[32] > 128).argmax() / 40 == pytest.approx(picture.time_ns / SECOND - 100, abs=0.03)
