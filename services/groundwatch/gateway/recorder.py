"""Saves what the gateway receives as a recording. Its files stay readable if the process is killed."""

import logging
import re
import shutil
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pymseed

from groundwatch.errors import BadInput
from groundwatch.gateway.rtsp import Footage
from groundwatch.grid import SECOND_NS, to_datetime
from groundwatch.signals import CODECS, Samples
from groundwatch.site import Alerts, Site, save_site

log = logging.getLogger(__name__)

#: Recording stops here, so that it never takes the disk from Redis.
MIN_FREE_BYTES = 500 << 20
_FLUSH_NS = 5 * SECOND_NS
_TICK = Fraction(1, 90_000)
#: Longer than any camera holds a frame back for reordering.
_REORDER_TICKS = 45_000


class _Traces:
    def __init__(self, stem: Path) -> None:
        self.path, self.start = stem.with_suffix(".mseed"), None
        self._held: list[Samples] = []

    def add(self, samples: Samples) -> None:
        self._held.append(samples)
        if abs(samples.end_ns - self._held[0].start_ns) >= _FLUSH_NS:
            self.close()

    def close(self) -> None:
        traces, held, self._held = pymseed.MS3TraceList(), self._held, []
        whole = all(np.array_equal(each.values, each.values.astype(np.int32)) for each in held)
        for each in held:
            values = each.values.astype(np.int32) if whole else each.values
            traces.add_data("FDSN:XX_GW__G_P_Z", values, "i" if whole else "d", each.rate_hz, starttime=each.start_ns)
        if held:
            encoding = pymseed.DataEncoding.INT32 if whole else pymseed.DataEncoding.FLOAT64
            traces.to_file(self.path, format_version=2, max_record_length=512, encoding=encoding)


class _Video:
    def __init__(self, stem: Path, footage: Footage) -> None:
        first = next(frame for frame in footage.frames if frame.keyframe)
        self.path = stem.with_suffix(".nut" if first.encoding == "jpeg" else ".ts")
        self.start, self._zero_ns, self._encoding = (
            to_datetime(first.time_ns),
            first.time_ns // 1000 * 1000,
            first.encoding,
        )
        self._container = av.open(self.path, "w", container_options={"flush_packets": "1"})
        codec = CODECS[first.encoding]
        self._stream = self._container.add_mux_stream(codec, width=footage.size_wh[0], height=footage.size_wh[1])
        self._stream.time_base = _TICK
        self._last_dts = -1

    def add(self, footage: Footage) -> None:
        for frame in footage.frames:
            pts = round((frame.time_ns - self._zero_ns) / SECOND_NS / _TICK) + _REORDER_TICKS
            if pts < max(_REORDER_TICKS, self._last_dts + 1) or frame.encoding != self._encoding:
                continue
            self._last_dts = pts if frame.encoding == "jpeg" else max(self._last_dts + 1, pts - _REORDER_TICKS)
            packet = av.Packet(frame.data)
            packet.pts, packet.dts, packet.time_base = pts, self._last_dts, _TICK
            packet.stream, packet.is_keyframe = self._stream, frame.keyframe
            self._container.mux(packet)

    def close(self) -> None:
        self._container.close()


class Recorder:
    def __init__(self, site: Site, folder: Path) -> None:
        if folder.exists() and any(folder.iterdir()):
            raise BadInput(f"{folder} is not empty; record into a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        self._site, self._folder, self._stopped = site, folder, False
        self._traces: dict[str, _Traces] = {}
        self._videos: dict[str, _Video] = {}

    def add(self, name: str, piece: Samples | Footage) -> None:
        """Watching matters more than recording, so a failure here stops only the recording."""
        if self._stopped:
            return
        try:
            if shutil.disk_usage(self._folder).free < MIN_FREE_BYTES:
                raise OSError(f"less than {MIN_FREE_BYTES >> 20} MiB are free")
            self._write(name, piece)
        except (OSError, av.FFmpegError, pymseed.PymseedError) as error:
            log.error("recording into %s has stopped: %s", self._folder, error)
            with suppress(OSError, av.FFmpegError, pymseed.PymseedError):
                self.close()

    def close(self) -> None:
        self._stopped = True
        for file in (self._traces | self._videos).values():
            file.close()

    def _write(self, name: str, piece: Samples | Footage) -> None:
        if name not in self._traces and name not in self._videos:
            if isinstance(piece, Footage) and not any(frame.keyframe for frame in piece.frames):
                return
            stem = self._folder / f"{list(self._site.sources).index(name) + 1}-{re.sub(r'[^A-Za-z0-9]', '_', name)}"
            if isinstance(piece, Footage):
                self._videos[name] = _Video(stem, piece)
            else:
                self._traces[name] = _Traces(stem)
                self._traces[name].path.touch()
            self._save_site()
        if isinstance(piece, Footage):
            self._videos[name].add(piece)
        else:
            self._traces[name].add(piece)

    def _save_site(self) -> None:
        files: dict[str, _Traces | _Video] = {**self._traces, **self._videos}

        def recorded(sources: dict) -> dict:
            changes = {name: {"file": file.path.name, "start": file.start} for name, file in files.items()}
            blank = {"url": None, "channel": None, "file": None, "start": None, "clock_offset_s": 0}
            return {name: source.model_copy(update=blank | changes.get(name, {})) for name, source in sources.items()}

        site = self._site
        changes = {"geophones": recorded(site.geophones), "cameras": recorded(site.cameras), "alerts": Alerts()}
        save_site(site.model_copy(update=changes), self._folder / "site.yaml")
