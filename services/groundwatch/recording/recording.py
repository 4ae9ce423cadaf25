"""A recording: a site, and a file for each of its sources, on one timeline."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from groundwatch.errors import BadInput
from groundwatch.grid import SECOND_NS, WINDOW_NS, to_ns, to_text
from groundwatch.recording.source_file import SourceFile
from groundwatch.site import Box, Camera, Geophone, Site, Zone, load_site, site_path


@dataclass(frozen=True)
class Recording:
    site: Site
    files: dict[str, SourceFile[Any]]

    @classmethod
    def open(cls, path: Path) -> "Recording":
        """`path` is the folder, or the site file in it."""
        path = site_path(path)
        site = load_site(path)
        files = {name: _open(path.parent / each.file, each) for name, each in site.sources.items() if each.file}
        if not files:
            raise BadInput(f"{path}: no source has a `file`, so this is not a recording; `up --record DIR` makes one")
        return cls(site, files)

    @classmethod
    def of_files(
        cls, seismic: Path | None, video: Path | None, roi: Box | None, geophone: Geophone, together: bool
    ) -> "Recording":
        """One zone, or a zone for each tile of a camera that has neither a region nor a geophone."""
        files = {"geophone": _open(seismic, geophone)} if seismic else {}
        zones = {"zone": Zone(geophone="geophone")}
        cameras = {}
        if video:
            from groundwatch.flow.tiles import tile_frame
            from groundwatch.recording.video_files import open_video

            files["camera"] = open_video(video)
            width, height = files["camera"].size_wh
            if min(width, height) < 16:
                raise BadInput(f"{video}: {width}x{height} is too small; 16x16 is the least")
            if roi and not roi.fits(width, height):
                raise BadInput(f"{video}: the region {list(roi)} reaches outside the {width}x{height} frame")
            cameras["camera"] = Camera(width=width, height=height)
            regions = {"zone": roi or Box(0, 0, width, height)} if roi or seismic else tile_frame(width, height)
            sensor = "geophone" if seismic else None
            zones = {name: Zone(geophone=sensor, regions={"camera": box}) for name, box in regions.items()}
        if together and seismic and video:
            files["camera"] = replace(files["camera"], clock_ns=files["geophone"].clock_ns)
        geophones = {"geophone": geophone} if seismic else {}
        recording = cls(Site(version=1, geophones=geophones, cameras=cameras, zones=zones), files)
        if max(map(recording.start_of, files)) > min(map(recording.end_of, files)):
            clocks = " and ".join(f"{file.path} starts at {to_text(file.clock_ns or 0)}" for file in files.values())
            raise BadInput(f"{clocks}, so they do not overlap; add --together to start them at the same instant")
        return recording

    @property
    def has_clock(self) -> bool:
        return any(file.clock_ns is not None for file in self.files.values())

    @property
    def start_ns(self) -> int:
        """Files without a clock start with the earliest one that has one."""
        return min((file.clock_ns for file in self.files.values() if file.clock_ns is not None), default=0)

    @property
    def duration_s(self) -> float:
        return (max(map(self.end_of, self.files)) - self.start_ns) / SECOND_NS

    def start_of(self, name: str) -> int:
        clock_ns = self.files[name].clock_ns
        return self.start_ns if clock_ns is None else clock_ns

    def end_of(self, name: str) -> int:
        return self.start_of(name) + round(self.files[name].duration_s * SECOND_NS)

    def read(self, name: str, shift_windows: int = 0) -> Iterator[Any]:
        """A source's samples or frames. A shift by whole windows changes no score."""
        return self.files[name].read(self.start_of(name) + shift_windows * WINDOW_NS)

    def seconds(self, window: int) -> float:
        """From the start of the recording."""
        return (window * WINDOW_NS - self.start_ns) / SECOND_NS


def _open(path: Path, source: Geophone | Camera) -> SourceFile[Any]:
    file: SourceFile[Any]
    if isinstance(source, Geophone):
        from groundwatch.recording.seismic_files import open_seismic

        file = open_seismic(path, source.channel, source.rate_hz)
    else:
        from groundwatch.recording.video_files import open_video

        file = open_video(path)
    return replace(file, clock_ns=to_ns(source.start)) if source.start else file
