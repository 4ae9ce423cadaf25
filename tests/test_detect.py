import json

import numpy as np
import pytest
import soundfile

from groundwatch.site import load_site
from servers import groundwatch


def detect(*arguments):
    return [json.loads(line) for line in groundwatch("detect", "--json", *arguments).stdout.splitlines()]


def at_20_s(lines):
    return [line for line in lines if line["type"] == "alarm" and line["start_s"] < 20 < line["end_s"]]


def test_a_recording(recording):
    lines = detect(recording, "--windows")
    alarm = next(line for line in at_20_s(lines) if line["zone"] == "zone01")
    assert alarm["mode"] == "fused" and alarm["score"] > 0.9 and alarm["start_utc"].startswith("2025-01-01T00:00:")
    assert sum(line["type"] == "window" for line in lines) in range(190, 201)


def test_single_files(recording):
    roi = ",".join(map(str, load_site(recording / "site.yaml").zones["zone01"].regions["cam1"]))
    seismic, video = ("--seismic", recording / "geo01.mseed"), ("--video", recording / "cam1.mp4")
    for arguments, mode in (
        (seismic, "seismic"),
        ((*video, "--roi", roi), "visual"),
        (video, "visual"),
        ((*seismic, *video), "fused"),
    ):
        assert {line["mode"] for line in at_20_s(detect(*arguments))} == {mode}


def test_clocks_that_do_not_overlap_are_pointed_out(recording, tmp_path):
    rows = (
        f"{1_600_000_000 + i / 100},{value}\n" for i, value in enumerate(np.random.default_rng(0).normal(size=4000))
    )
    (tmp_path / "old.csv").write_text("".join(rows))
    arguments = ("--seismic", tmp_path / "old.csv", "--video", recording / "cam1.mp4")
    assert "do not overlap; add --together" in groundwatch("detect", *arguments, check=False).stderr
    assert "fused" in {line["mode"] for line in detect(*arguments, "--together", "--windows")}


@pytest.mark.parametrize(
    ("option", "values", "message"),
    [
        ("--seismic", np.random.default_rng(0).normal(0, 0.1, 1000), "too short to hold footsteps"),
        ("--seismic", np.zeros(10_000), "the signal is flat"),
        ("--video", np.zeros(10), "holds no video"),
        ("--video", None, "No such file"),
    ],
)
def test_a_useless_file_gets_one_line_and_never_an_all_clear(tmp_path, option, values, message):
    if values is not None:
        soundfile.write(tmp_path / "x.wav", values, 500)
    result = groundwatch("detect", option, tmp_path / "x.wav", check=False)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert str(tmp_path / "x.wav") in line and message in line
