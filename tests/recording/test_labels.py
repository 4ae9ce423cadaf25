import shutil

import numpy as np
import pytest

from groundwatch.errors import BadInput
from groundwatch.recording.labels import Labels
from groundwatch.recording.recording import Recording
from scenes import walk_past

TIMES_S = np.arange(0, 40, 0.5)


@pytest.fixture
def folder(recording, tmp_path):
    return shutil.copytree(recording, tmp_path / "copy")


def positive(folder):
    return Labels.open(folder, Recording.open(folder)).positive("zone01", TIMES_S)


def test_spans_tracks_and_gpx_all_give_the_15_m_rule(folder):
    truth = walk_past(geophones=2, cameras=2).positive("zone01", TIMES_S)
    assert 20 < truth.sum() < 70
    assert np.array_equal(positive(folder), truth)
    (folder / "labels.csv").unlink()
    assert np.array_equal(positive(folder), truth)
    rows = [line.split(",") for line in (folder / "tracks.csv").read_text().splitlines()[1:]]
    points = "".join(
        f'<trkpt lat="{lat}" lon="{lon}"><time>2025-01-01T01:00:{float(t):06.3f}+01:00</time></trkpt>'
        for _, t, lat, lon in rows
    )
    (folder / "tracks.csv").unlink()
    (folder / "walk.gpx").write_text(
        f'<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{points}</trkseg></trk></gpx>'
    )
    assert np.array_equal(positive(folder), truth)


@pytest.mark.parametrize(
    "text",
    [
        "zone,start_s,end_s\nzone01,10.5,20\n",
        "\ufeffWalk test;;\r\n;;\r\nZone;Start (s);End (s)\r\nzone01;10,5;20\r\n;;\r\n",
        "end\tstart\tzone\tnotes\n0:00:20\t0:00:10.5\t zone01 \tcame from the gate, slowly\n",
        "zone,start,end,label\nzone01,2025-01-01T00:00:10.5Z,2025-01-01 00:00:20,Person\nzone01,30,35,animal\n",
    ],
)
def test_spans_as_spreadsheets_save_them(folder, text):
    (folder / "labels.csv").write_bytes(text.encode())
    assert np.array_equal(positive(folder), (TIMES_S >= 10.5) & (TIMES_S <= 20))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("zone9,1,2", "no zone called 'zone9'"),
        ("zone01,5,2", "before it starts"),
        ("zone01,500,600", "outside the recording"),
        ("zone01,01/02/2025 00:00:10,20", "neither seconds nor a time"),
        ("zone01,1,5,2,5", "5 values where 3 were expected"),
    ],
)
def test_bad_spans_name_their_line(folder, row, message):
    (folder / "labels.csv").write_text(f"zone,start_s,end_s\nzone01,1,2\n{row}\n")
    with pytest.raises(BadInput, match=f"labels.csv, line 3: .*{message}"):
        positive(folder)
