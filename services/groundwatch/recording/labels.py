"""What really happened in a recording: `labels.csv`, GPS tracks, or both."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from groundwatch.errors import BadInput
from groundwatch.recording.recording import Recording
from groundwatch.recording.spans import Spans, read_spans
from groundwatch.recording.tracks import Floats, Track, read_tracks
from groundwatch.site import ZONE_RADIUS_M, Site


@dataclass(frozen=True)
class Labels:
    site: Site
    #: Where there are spans they decide, and tracks only give distances.
    spans: Spans | None
    tracks: list[Track]

    @classmethod
    def open(cls, path: Path, recording: Recording) -> "Labels":
        folder = path if path.is_dir() else path.parent
        track_files = sorted(p for p in folder.iterdir() if p.suffix.lower() == ".gpx" or p.match("tracks*.csv"))
        tracks = [track for each in track_files for track in read_tracks(each, recording)]
        if (folder / "labels.csv").exists():
            return cls(recording.site, read_spans(folder / "labels.csv", recording), tracks)
        if not track_files:
            raise BadInput(f"{folder}: found no labels.csv, tracks.csv or GPX file; labels need zone,start_s,end_s")
        for name, zone in recording.site.zones.items():
            if not zone.geophone or not recording.site.geophones[zone.geophone].position:
                raise BadInput(
                    f"{folder}: to be labelled from tracks, zone {name!r} needs a geophone with a `position`"
                )
        return cls(recording.site, None, tracks)

    def positive(self, zone: str, times_s: Floats) -> NDArray[np.bool_]:
        if self.spans is None:
            return self.distances_m(zone, times_s)[0] <= ZONE_RADIUS_M
        present = np.zeros(len(times_s), bool)
        for first_s, last_s in self.spans.get(zone, []):
            present |= (times_s >= first_s) & (times_s <= last_s)
        return present

    def distances_m(self, zone: str, times_s: Floats) -> tuple[Floats, Floats]:
        """From the geophone to the nearest person, and from that person to the zone's nearest camera."""
        unknown = np.full(len(times_s), np.inf)
        geophone, regions = self.site.zones[zone].geophone, self.site.zones[zone].regions
        if not self.tracks or not geophone or not (place := self.site.geophones[geophone].position):
            return unknown, unknown
        to_geophone = np.array([track.distance_m(place, times_s) for track in self.tracks])
        cameras = [position for name in regions if (position := self.site.cameras[name].position)]
        to_camera = np.array(
            [np.min([unknown, *(t.distance_m(c, times_s) for c in cameras)], axis=0) for t in self.tracks]
        )
        nearest = (to_geophone.argmin(axis=0), np.arange(len(times_s)))
        return to_geophone[nearest], to_camera[nearest]
