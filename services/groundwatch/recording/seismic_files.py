"""Opens a seismic file by its content: miniSEED, SAC, SEG-2, WAV, ObsPy's text formats or CSV."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from groundwatch.errors import BadInput
from groundwatch.grid import SECOND_NS
from groundwatch.recording.channels import pick_channel
from groundwatch.recording.source_file import SourceFile
from groundwatch.signals import MAX_RATE_HZ, MIN_RATE_HZ, Samples

_CHUNK_S = 30
#: Sound cards record faster than the seismic service takes, so their files are brought down to this.
_AUDIO_HZ = 4000
_SAC_HEADER_BYTES = 632


def open_seismic(path: Path, channel: str | None = None, rate_hz: float | None = None) -> SourceFile[Samples]:
    with path.open("rb") as file:
        head = file.read(_SAC_HEADER_BYTES)
    if not head:
        raise BadInput(f"{path}: the file is empty")
    try:
        source = _open(path, head, channel, rate_hz)
    except Exception as error:  # The format libraries raise all manner of errors on a damaged file.
        raise _named(path, error) from error

    def read(start_ns: int) -> Iterator[Samples]:
        try:
            for samples in _in_chunks(source.read(start_ns)):
                if samples.rate_hz < MIN_RATE_HZ * 0.99:
                    raise BadInput(
                        f"too slow to hold footsteps: {samples.rate_hz:.4g} Hz, where {MIN_RATE_HZ:g} Hz is the least"
                    )
                yield from _without_holes(samples)
        except Exception as error:
            raise _named(path, error) from error

    return replace(source, read=read)


def _named(path: Path, error: Exception) -> BadInput:
    text = " ".join(str(error).split())
    if isinstance(error, BadInput):
        return BadInput(text if text.startswith(str(path)) else f"{path}: {text}")
    return BadInput(f"{path}: cannot be read: {text}")


def _open(path: Path, head: bytes, channel: str | None, rate_hz: float | None) -> SourceFile[Samples]:
    if head[:3] == b"MS\x03" or (head[6:7] in b"DRQM" and not head[:6].strip(b"0123456789 \0") and b"\0" in head):
        return _miniseed(path, channel)
    if head[:4] in (b"RIFF", b"RIFX", b"RF64", b"fLaC"):
        return _audio(path, channel, rate_hz)
    if head[:2] in (b"\x55\x3a", b"\x3a\x55") and b"\0" in head:
        return _obspy(path, "SEG2", channel)
    if head.startswith(b"TIMESERIES"):
        return _obspy(path, "TSPAIR" if b"TSPAIR" in head else "SLIST", channel)
    if head[304:308] in (b"\6\0\0\0", b"\0\0\0\6", b"\7\0\0\0", b"\0\0\0\7"):
        return _obspy(path, "SAC", channel)
    if b"\0" in head and not head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise BadInput("not a miniSEED, SAC, SEG-2, WAV or CSV file")
    from groundwatch.recording.seismic_csv import open_csv

    return open_csv(path, channel, rate_hz)


def _miniseed(path: Path, channel: str | None) -> SourceFile[Samples]:
    from pymseed import MS3Record, MS3TraceList, sourceid2nslc

    spans = {trace.sourceid: (trace.earliest, trace.latest) for trace in MS3TraceList(str(path)) if trace[0].samprate}
    if not spans:
        raise BadInput("the file holds no samples")
    source_id = list(spans)[pick_channel([".".join(sourceid2nslc(each)) for each in spans], channel)]
    first_ns, last_ns = spans[source_id]

    def read(start_ns: int) -> Iterator[Samples]:
        starts_ns = (record.starttime for record in MS3Record.from_file(str(path), sourceid=source_id))
        in_order = all(earlier <= later for earlier, later in pairwise(starts_ns))
        records = (
            Samples(record.starttime - first_ns + start_ns, record.samprate, record.np_datasamples.astype(float))
            for record in MS3Record.from_file(str(path), sourceid=source_id, unpack_data=True)
        )
        return records if in_order else iter(sorted(records, key=lambda samples: samples.start_ns))

    return SourceFile(path, first_ns, (last_ns - first_ns) / SECOND_NS, read)


def _audio(path: Path, channel: str | None, rate_hz: float | None) -> SourceFile[Samples]:
    import soundfile
    import soxr

    info = soundfile.info(path)
    column = pick_channel([str(number + 1) for number in range(info.channels)], channel)
    stored_hz = rate_hz or info.samplerate
    rate = stored_hz if stored_hz <= MAX_RATE_HZ else _AUDIO_HZ

    def read(start_ns: int) -> Iterator[Samples]:
        resampler, count = soxr.ResampleStream(stored_hz, rate, 1, "float64"), 0
        for block in soundfile.blocks(path, int(_CHUNK_S * stored_hz), always_2d=True):
            values = block[:, column].copy()
            if rate != stored_hz:
                values = resampler.resample_chunk(values, last=len(values) < int(_CHUNK_S * stored_hz))
            yield Samples(start_ns + round(count * SECOND_NS / rate), rate, values)
            count += len(values)

    return SourceFile(path, None, info.frames / stored_hz, read)


def _obspy(path: Path, file_format: str, channel: str | None) -> SourceFile[Samples]:
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        import obspy

        stream = obspy.read(file, format=file_format)
    names = [_trace_name(trace, i) for i, trace in enumerate(stream)]
    distinct = list(dict.fromkeys(names))
    wanted = distinct[pick_channel(distinct, channel)]
    traces = sorted(
        (t for t, name in zip(stream, names, strict=True) if name == wanted), key=lambda t: t.stats.starttime
    )
    first_ns = traces[0].stats.starttime.ns

    def read(start_ns: int) -> Iterator[Samples]:
        for trace in traces:
            yield Samples(trace.stats.starttime.ns - first_ns + start_ns, trace.stats.sampling_rate, trace.data)

    # SEG-2 gives local time with no zone, and a SAC file without a date starts in 1970.
    has_clock = file_format != "SEG2" and traces[0].stats.starttime.year > 1970
    return SourceFile(path, first_ns if has_clock else None, traces[-1].stats.endtime - traces[0].stats.starttime, read)


def _trace_name(trace: Any, index: int) -> str:
    if "seg2" in trace.stats:
        return f"{index + 1}.{trace.stats.seg2.get('REGISTRATION_DIRECTION', '')}".rstrip(".")
    return str(trace.id)


def _in_chunks(pieces: Iterable[Samples]) -> Iterator[Samples]:
    """Joins small pieces that follow each other exactly, and splits large ones."""
    held: list[Samples] = []
    for piece in pieces:
        follows = held and piece.rate_hz == held[0].rate_hz and abs(piece.start_ns - held[-1].end_ns) <= 1000
        if held and (not follows or piece.end_ns - held[0].start_ns > _CHUNK_S * SECOND_NS):
            yield from _split(held)
            held = []
        held.append(piece)
    if held:
        yield from _split(held)


def _split(held: list[Samples]) -> Iterator[Samples]:
    joined = replace(held[0], values=np.concatenate([piece.values for piece in held]))
    size = max(1, int(_CHUNK_S * joined.rate_hz))
    for first in range(0, len(joined.values), size):
        chunk = joined.cut(first, first + size)
        yield replace(chunk, values=chunk.values.astype(float))


def _without_holes(samples: Samples) -> Iterator[Samples]:
    """Files mark missing samples as NaN, which become gaps."""
    edges = np.flatnonzero(np.diff(np.isfinite(samples.values), prepend=False, append=False))
    for first, stop in edges.reshape(-1, 2).tolist():
        yield samples.cut(first, stop)
