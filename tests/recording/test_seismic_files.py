import warnings
from datetime import UTC, datetime, timedelta

import numpy as np
import pymseed
import pytest
import soundfile

from groundwatch.errors import BadInput
from groundwatch.recording.seismic_files import open_seismic
from scenes import SECOND, START_NS

with warnings.catch_warnings(action="ignore"):
    import obspy

VALUES = np.random.default_rng(0).integers(-3000, 3000, 2000).astype(np.int32)
START = datetime(2025, 1, 1, tzinfo=UTC)


def read(path, **options):
    file = open_seismic(path, **options)
    return file, list(file.read(0))


def assert_holds(path, values=VALUES, clock_ns=START_NS, **options):
    file, chunks = read(path, **options)
    assert file.clock_ns == clock_ns
    np.testing.assert_allclose(np.concatenate([chunk.values for chunk in chunks]), values)
    assert chunks[0].rate_hz == pytest.approx(200, rel=2e-3)
    assert chunks[-1].end_ns == pytest.approx(10 * SECOND, abs=0.02 * SECOND)


def trace(channel, values=VALUES):
    return obspy.Trace(values.copy(), {"sampling_rate": 200, "channel": channel, "starttime": obspy.UTCDateTime(START)})


@pytest.mark.parametrize("file_format", ["MSEED", "SLIST", "TSPAIR"])
def test_the_vertical_of_three_components_is_taken(tmp_path, file_format):
    obspy.Stream([trace("EHE", -VALUES), trace("EHZ"), trace("EHN", 2 * VALUES)]).write(
        str(tmp_path / "x"), file_format
    )
    assert_holds(tmp_path / "x")
    assert_holds(tmp_path / "x", 2 * VALUES, channel="EHN")


@pytest.mark.parametrize("order", "<>")
def test_sac(tmp_path, order):
    trace("EHZ").write(str(tmp_path / "a[1].sac"), "SAC", byteorder=order)
    assert_holds(tmp_path / "a[1].sac")


def test_miniseed_3_with_records_out_of_order(tmp_path):
    for first in (1000, 0):
        traces = pymseed.MS3TraceList()
        traces.add_data(
            "FDSN:XX_A__G_P_Z", VALUES[first : first + 1000], "i", 200, starttime=START_NS + first * 5_000_000
        )
        traces.to_file(str(tmp_path / "x"), format_version=3)
    assert_holds(tmp_path / "x")


def test_seg2(tmp_path):
    def strings(*texts):
        return b"".join((len(t) + 3).to_bytes(2, "little") + t.encode() + b"\0" for t in texts) + b"\0\0"

    blocks = []
    for direction, values in (("X", -VALUES), ("Z", VALUES)):
        text = strings("SAMPLE_INTERVAL 0.005", f"REGISTRATION_DIRECTION {direction}").ljust(96, b"\0")
        sizes = np.array([0x4422, 128], "<u2").tobytes() + np.array([8000, 2000], "<u4").tobytes()
        blocks.append((sizes + b"\2").ljust(32, b"\0") + text + values.astype("<i4").tobytes())
    head = (np.array([0x3A55, 1, 8, 2], "<u2").tobytes() + b"\1\0\0\1\n\0").ljust(32, b"\0")
    pointers = np.array([128, 128 + len(blocks[0])], "<u4").tobytes()
    (tmp_path / "x").write_bytes((head + pointers + strings("UNITS METERS")).ljust(128, b"\0") + b"".join(blocks))
    assert_holds(tmp_path / "x", clock_ns=None)


def test_wav(tmp_path):
    soundfile.write(tmp_path / "x.wav", VALUES.astype(np.int16), 200)
    assert_holds(tmp_path / "x.wav", VALUES / 32768, None)
    soundfile.write(tmp_path / "card.wav", np.zeros((44_100, 2)), 44_100)
    assert sum(len(chunk.values) for chunk in read(tmp_path / "card.wav", channel="2")[1]) == 4000
    with pytest.raises(BadInput, match=r"card\.wav: cannot tell which channel"):
        read(tmp_path / "card.wav")


def at(i):
    return START + timedelta(milliseconds=5 * i)


CSV_STYLES = {
    "seconds": ("time,value\n", lambda i, v: f"{i / 200},{v}\n", None),
    "iso": ("dt,data\r\n", lambda i, v: f"{at(i):%Y-%m-%d %H:%M:%S.%f},{v}\r\n", START_NS),
    "epoch without header": ("", lambda i, v: f"{at(i).timestamp()},{v},{at(i):%H:%M:%S}\n", START_NS),
    "milliseconds": ("Time (ms)\tADC\n", lambda i, v: f"{5000 + 5 * i}\t{v}\n", None),
    "midnight": ("Timestamp,V\n", lambda i, v: f"{(at(i) - timedelta(seconds=4)):%H:%M:%S.%f},{v}\n", None),
    "german excel": (
        "\ufeffMessung;;\n;;\nZeit;Wert;\n",
        lambda i, v: f"{i / 200:.3f};{v:.1f};\n".replace(".", ","),
        None,
    ),
    "quoted": ('"time","z","x"\n', lambda i, v: f'"{i / 200}","{v}","{i % 7}"\n\n', None),
    "whole seconds": ("time,value\n", lambda i, v: f"{at(i):%Y-%m-%dT%H:%M:%SZ},{v}\n", START_NS),
    "several units": ("n,t,what,adc,volts\n", lambda i, v: f"{i},{i / 200},walk,{v},{v / 1241 + 1}\n", None),
    "jitter": ("time,value\n", lambda i, v: f"{i / 200 + (i * 7 % 5) * 0.0004:.4f},{v}\n", None),
}


@pytest.mark.parametrize("style", CSV_STYLES)
def test_csv_as_loggers_and_spreadsheets_save_it(tmp_path, style):
    header, row, clock_ns = CSV_STYLES[style]
    (tmp_path / "x.csv").write_bytes((header + "".join(row(i, v) for i, v in enumerate(VALUES))).encode())
    assert_holds(tmp_path / "x.csv", clock_ns=clock_ns)


def test_csv_without_times_needs_a_rate(tmp_path):
    np.savetxt(tmp_path / "x.csv", VALUES)
    with pytest.raises(BadInput, match="--rate"):
        read(tmp_path / "x.csv")
    assert_holds(tmp_path / "x.csv", clock_ns=None, rate_hz=200)


def test_empty_cells_become_a_gap(tmp_path):
    (tmp_path / "x.csv").write_text(
        "t,v\n" + "".join(f"{i / 200},{'' if 900 <= i < 1000 else v}\n" for i, v in enumerate(VALUES))
    )
    assert [(c.start_ns / SECOND, c.end_ns / SECOND) for c in read(tmp_path / "x.csv")[1]] == [
        (0, 4.5),
        (5, 10),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (bytes(range(256)), "not a miniSEED"),
        (b"RIFFxxxx", "cannot be read"),
        (b"t,v\n0,1\n0.005,2\n0.01,oops\n0.015,4\n", "line 4: 'oops' is not a number"),
        (b"t,a,b\n0,1,5\n0.005,2,1\n0.01,0,2\n", "cannot tell which channel .* a, b"),
        (b"t,v\n0,1\n0.1,2\n0.2,0\n0.3,1\n", "too slow to hold footsteps: 10 Hz"),
        ("t,v\n0,1\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_unusable_files_are_named(tmp_path, content, message):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(BadInput, match=f"^{tmp_path}/bad.*{message}"):
        read(tmp_path / "bad")
