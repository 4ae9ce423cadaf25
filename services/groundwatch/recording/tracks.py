"""People's GPS tracks, from CSV or GPX."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from groundwatch.errors import BadInput
from groundwatch.geo import to_metres
from groundwatch.recording.recording import Recording
from groundwatch.recording.spans import seconds_in, since_start_s
from groundwatch.recording.table import Table, instant_ns
from groundwatch.site import Position

Floats = NDArray[np.float64]
Fix = tuple[float, float, float]

#: Between fixes further apart than this, nobody knows where the person went.
_MAX_GAP_S = 30.0


@dataclass(frozen=True)
class Track:
    times_s: Floats
    lat_lon: Floats

    def distance_m(self, place: Position, times_s: Floats) -> Floats:
        """Infinite while the person is not tracked."""
        east, north = (np.interp(times_s, self.times_s, axis) for axis in to_metres(self.lat_lon, place).T)
        before = np.searchsorted(self.times_s, times_s, "right") - 1
        after = np.minimum(np.searchsorted(self.times_s, times_s), len(self.times_s) - 1)
        known = (
            (before >= 0) & (times_s <= self.times_s[-1]) & (self.times_s[after] - self.times_s[before] <= _MAX_GAP_S)
        )
        return np.where(known, np.hypot(east, north), np.inf)


def read_tracks(path: Path, recording: Recording) -> list[Track]:
    tracks = []
    for fixes in _gpx(path, recording) if path.suffix.lower() == ".gpx" else _csv(path, recording):
        rows = np.array(sorted(fixes))
        if not (np.abs(rows[:, 1:]) <= (90, 180)).all():
            raise BadInput(f"{path}: latitudes and longitudes must be in decimal degrees")
        tracks.append(Track(rows[:, 0], rows[:, 1:]))
    if tracks and not any(t.times_s[0] <= recording.duration_s and t.times_s[-1] >= 0 for t in tracks):
        raise BadInput(f"{path}: no track falls within the recording; are its times in UTC?")
    return tracks


def _csv(path: Path, recording: Recording) -> list[list[Fix]]:
    table = Table.open(path, header_word="lat")
    time, person = (
        table.column("time_s", "time", "time_utc", "timestamp"),
        table.column("person", "id", "name"),
    )
    lat, lon = table.column("lat", "latitude"), table.column("lon", "lng", "longitude")
    if time is None or lat is None or lon is None:
        raise BadInput(f"{path}: expected a header with the columns person, time_s, lat and lon")
    people = defaultdict(list)
    for line, cells in table.rows():
        fix = (
            seconds_in(table, line, cells[time], recording),
            table.number(line, cells[lat]),
            table.number(line, cells[lon]),
        )
        people["" if person is None else cells[person]].append(fix)
    return list(people.values())


def _gpx(path: Path, recording: Recording) -> list[list[Fix]]:
    def fix(point: ElementTree.Element) -> Fix:
        if (time_ns := instant_ns(point.findtext("{*}time", "").strip())) is None:
            raise BadInput(f"{path}: a track point has no time")
        return (
            since_start_s(time_ns, recording, path),
            float(point.get("lat", "")),
            float(point.get("lon", "")),
        )

    try:
        tracks = [
            [fix(p) for p in each.iterfind(".//{*}trkpt")] for each in ElementTree.parse(path).iterfind(".//{*}trk")
        ]
    except (ElementTree.ParseError, ValueError) as error:
        raise BadInput(f"{path}: not a readable GPX file: {error}") from error
    if not any(tracks):
        raise BadInput(f"{path}: the file holds no track points")
    return [each for each in tracks if each]
