"""The real videos, through the product and through OpenCV's MOG2."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tables import table
from groundwatch import detect, offline
from groundwatch.evaluation.measures import window_measures
from groundwatch.flow.tiles import tile_frame
from groundwatch.fusion.alarms import Alarm
from groundwatch.grid import SECOND_NS, WINDOW_S
from groundwatch.model.local import LocalModel
from groundwatch.signals import Frame
from groundwatch.site import Box, Camera, Site, Zone
from groundwatch.tracking.video import colour_frames

#: Where nobody walks, as (file, region). Without a region the frame is tiled.
EMPTY = {
    "foliage.mp4, canopy": ("foliage.mp4", Box(0, 0, 360, 160)),
    "campus.mp4, buildings and sky": ("campus.mp4", Box(0, 0, 320, 105)),
    "shaking_road.mp4": ("shaking_road.mp4", None),
}
_MOG_THRESHOLDS = np.geomspace(1e-4, 0.3, 60)
_MOG_IN_A_ROW = 4


@dataclass
class Clip:
    times_s: np.ndarray
    pictures: list[np.ndarray]

    @classmethod
    def read(cls, path: Path, shrink: int = 1) -> "Clip":
        times_s, pictures = [], []
        for time_s, bgr in colour_frames(path):
            times_s.append(time_s)
            pictures.append(cv2.resize(bgr, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA))
        return cls(np.array(times_s), pictures)

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.pictures[0].shape[1::-1]

    def frames(self, start_ns: int = 0) -> Iterator[Frame]:
        for time_s, bgr in zip(self.times_s, self.pictures, strict=True):
            gray = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
            yield Frame(start_ns + round(time_s * SECOND_NS), "gray", gray.tobytes(), True, *self.size_wh)

    def site(self, regions: dict[str, Box]) -> Site:
        camera = Camera(width=self.size_wh[0], height=self.size_wh[1])
        zones = {name: Zone(regions={"camera": box}) for name, box in regions.items()}
        return Site(version=1, cameras={"camera": camera}, zones=zones)


def product(clip: Clip, regions: dict[str, Box], model: LocalModel) -> tuple[dict[tuple[str, int], float], list[Alarm]]:
    site = clip.site(regions)
    windows = offline.align(site, {"camera": offline.flow_reports(site, "camera", clip.frames())})
    found = list(detect.with_alarms(site, detect.scores(windows, model)))
    logits = {(each.zone, each.window): each.logit for each in found if not isinstance(each, Alarm)}
    return logits, [each for each in found if isinstance(each, Alarm)]


def mog2(clip: Clip, regions: dict[str, Box]) -> dict[str, np.ndarray]:
    """For each region and window, the share of foreground in the half second around it."""
    subtractor, shares = cv2.createBackgroundSubtractorMOG2(), []
    for picture in clip.pictures:
        mask = cv2.medianBlur((subtractor.apply(picture) == 255).astype(np.uint8), 3)
        shares.append([mask[y : y + h, x : x + w].mean() for x, y, w, h in regions.values()])
    windows = np.round(clip.times_s / WINDOW_S).astype(int)
    columns = np.array(shares).T * (clip.times_s > 1)  # Its first frames are all foreground.
    return {
        name: np.bincount(windows, column) / np.maximum(np.bincount(windows), 1)
        for name, column in zip(regions, columns, strict=True)
    }


def plaza(folder: Path, shrink: int, model: LocalModel) -> tuple[list[object], float]:
    clip = Clip.read(folder / "plaza.avi", shrink)
    width, height = clip.size_wh[0] // 4, clip.size_wh[1] // 3
    regions = {f"{row}{column}": Box(column * width, row * height, width, height) for row, column in np.ndindex(3, 4)}
    with (folder / "plaza_boxes.csv").open() as file:
        held = {
            (f"{int(float(box['yc']) / shrink / height)}{int(float(box['xc']) / shrink / width)}", int(box["frame"]))
            for box in csv.DictReader(file)
        }
    logits, shares = product(clip, regions, model)[0], mog2(clip, regions)
    truth = np.array(
        [(zone, int(np.abs(clip.times_s - window * WINDOW_S).argmin())) in held for zone, window in logits]
    )
    foreground = np.array([shares[zone][window] for zone, window in logits])
    best, threshold = max((window_measures(foreground > each, truth)["f1"], each) for each in _MOG_THRESHOLDS)
    own = window_measures(np.array(list(logits.values())) > 0, truth)
    always = window_measures(np.ones_like(truth), truth)["f1"]
    result = f"F1 {own['f1']:.3f}; always alarming gives {always:.3f}"
    return [f"plaza.avi shrunk {shrink} times", result, f"F1 {best:.3f}"], threshold


def run(folder: Path, model: LocalModel) -> None:
    (four, threshold), (eight, _) = (plaza(folder, shrink, model) for shrink in (4, 8))
    rows = [four, eight]
    others = {name: (name, None) for name in ("campus.mp4", "pedestrians.mp4", "night_deer.mp4")}
    for title, (name, region) in (EMPTY | others).items():
        clip = Clip.read(folder / name)
        regions = {"region": region} if region else tile_frame(*clip.size_wh)
        runs = [
            np.convolve(each > threshold, np.ones(_MOG_IN_A_ROW)) >= _MOG_IN_A_ROW
            for each in mog2(clip, regions).values()
        ]
        theirs = sum(int(np.count_nonzero(np.diff(each.astype(int)) == 1)) for each in runs)
        rows.append([title, f"{len(product(clip, regions, model)[1])} alarms", f"{theirs} alarms"])
    table(["Real video", "Groundwatch", "MOG2"], rows)
