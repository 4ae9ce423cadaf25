"""Writes a scene as a recording: miniSEED, H.264 in MP4, a site file, labels and GPS tracks."""

import csv
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
import pymseed

from groundwatch.errors import BadInput
from groundwatch.geo import to_position
from groundwatch.grid import SECOND_NS, WINDOW_S, to_text
from groundwatch.progress import track
from groundwatch.simulator.camera import Film, encode
from groundwatch.simulator.geophone import record
from groundwatch.simulator.scene import Scene
from groundwatch.site import Geophone, Position, save_site

#: Simulated sites are nowhere, and start at the beginning of 2025.
_ORIGIN = Position(lat=0, lon=0)
START_NS = 1_735_689_600 * SECOND_NS


def write_recording(scene: Scene, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise BadInput(f"{folder} is not empty; choose a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    jobs = [(_write_video, name) for name in scene.lenses] + [(_write_seismic, name) for name in scene.geophones]
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        for _ in track(pool.map(lambda job: job[0](scene, job[1], folder), jobs), "Simulating", len(jobs)):
            pass
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    _write_labels(scene, folder / "labels.csv")
    _write_tracks(scene, folder / "tracks.csv")
    geophones = {
        name: Geophone(file=f"{name}.mseed", position=to_position(xy, _ORIGIN)) for name, xy in scene.geophones.items()
    }
    cameras = {
        name: camera.model_copy(
            update={"file": f"{name}.mp4", "position": to_position(scene.lenses[name].xy_m, _ORIGIN)}
        )
        for name, camera in scene.site.cameras.items()
    }
    save_site(scene.site.model_copy(update={"geophones": geophones, "cameras": cameras}), folder / "site.yaml")


def _write_seismic(scene: Scene, name: str, folder: Path) -> None:
    traces = pymseed.MS3TraceList()
    traces.add_data(f"FDSN:XX_{name.upper()[-5:]}__G_P_Z", record(scene, name), "i", scene.rate_hz, starttime=START_NS)
    traces.to_file(str(folder / f"{name}.mseed"), format_version=2, encoding=pymseed.DataEncoding.STEIM2)


def _write_video(scene: Scene, name: str, folder: Path) -> None:
    with av.open(folder / f"{name}.mp4", "w") as container:
        container.metadata["creation_time"] = to_text(START_NS)
        stream = container.add_stream("libx264")
        assert isinstance(stream, av.VideoStream)
        for packet in encode(Film(scene, name), stream):
            container.mux(packet)


def _write_labels(scene: Scene, path: Path) -> None:
    times_s = np.arange(0, scene.seconds + WINDOW_S, WINDOW_S)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["zone", "start_s", "end_s"])
        for zone in scene.zones:
            edges = np.flatnonzero(np.diff(scene.positive(zone, times_s), prepend=False, append=False))
            writer.writerows([zone, times_s[first], times_s[stop - 1]] for first, stop in edges.reshape(-1, 2))


def _write_tracks(scene: Scene, path: Path) -> None:
    times_s = np.arange(0, scene.seconds + WINDOW_S, WINDOW_S)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["person", "time_s", "lat", "lon"])
        for number, person in enumerate(scene.people, 1):
            for time_s, xy_m in zip(times_s, person.at(times_s), strict=True):
                if np.isfinite(xy_m).all():
                    place = to_position(xy_m, _ORIGIN)
                    writer.writerow([number, time_s, f"{place.lat:.7f}", f"{place.lon:.7f}"])
