"""Lays the model's fixed-size tiles over a camera's regions, whatever their size and shape."""

import math
from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np

from groundwatch.flow.motion import Map
from groundwatch.model.inputs import CODE_STEP, SHAPES, ZERO, Channel
from groundwatch.signals import Features
from groundwatch.site import Box, Camera, Preset, Zone

#: Motion is measured on the frame shrunk to about this width, or less where a region is small.
_WORKING_WIDTH = 320
#: Cells of context around a region, which show whether a person on its edge is in or out.
_MARGIN = 2
#: With cells larger than this, in working pixels, a distant person could fall between them.
_MAX_CELL_PX = 3.3
_MIN_CELL_PX = 0.75
_BAND_MARGIN_PX = 24
#: As a share of the width.
_LEAST_BAND = 5 / 16
#: Rows of cells that lie side by side for `remap`, which takes at most 32,767 rows or columns.
_FOLD = 16
#: Finer steps than `CODE_STEP` are noise, and cost Redis half as much disk again.
_ROUNDED = (np.minimum(np.round(np.arange(256) / CODE_STEP), 255 // CODE_STEP) * CODE_STEP).astype(np.uint8)


class Tiles:
    """Where each cell of each tile lies in the working picture. Arrays are (tiles, rows, columns)."""

    def __init__(self, name: str, camera: Camera, zones: Mapping[str, Zone], preset: Preset) -> None:
        _, self._rows, self._cols = SHAPES[preset].tile
        margin = _MARGIN if preset == "compact" else 0
        self._inner_wh = (self._cols - 2 * margin, self._rows - 2 * margin)
        finest = min(self._cell_px(*zone.regions[name][2:]) for zone in zones.values())
        #: Frame pixels per working pixel.
        self.scale = max(1, min(int(finest), round(camera.width / _WORKING_WIDTH)))
        self.size_wh = (camera.width // self.scale, camera.height // self.scale)
        self.of_zone: dict[str, slice] = {}
        grids: list[Map] = []
        for zone_name, zone in zones.items():
            first = len(grids)
            for largest_px in self._levels(zone.regions[name]):
                grids += self._grids(zone.regions[name], zone.masks.get(name, []), camera, largest_px)
            self.of_zone[zone_name] = slice(first, len(grids))
        x, y, place_x, place_y, self.watched = np.stack(grids, axis=1).astype(np.float32)
        self.cell_px = (x[:, :1, 1:2] - x[:, :1, :1]) / self.scale
        cell = x[:, 0, 1] - x[:, 0, 0]
        #: Each tile's left, top, width and height in the frame.
        self.boxes = np.stack([x[:, 0, 0] - cell / 2, y[:, 0, 0] - cell / 2, cell * self._cols, cell * self._rows], 1)
        self._blank = np.zeros((len(grids), *SHAPES[preset].tile), np.uint8)
        if preset == "compact":
            self._blank[:, Channel.FLOW_X : Channel.FLOW_Y + 1] = ZERO
            self._blank[:, Channel.PLACE_X :] = np.clip(ZERO * (2 - np.stack([place_x, place_y], axis=1)), 0, 255)
        self.band = _band(y[self.watched > 0] / self.scale, *self.size_wh)
        y -= self.band.start * self.scale
        # A flat region leaves most rows of its tile unwatched, so only the others are measured.
        used = np.argwhere(self.watched.any(axis=2) | (not self.watched.any()))
        self._tile, self._row = np.resize(used, (-(-len(used) // _FOLD), _FOLD, 2)).reshape(-1, 2).T
        self._x, self._y = (self._cells(axis) / self.scale - 0.5 for axis in (x, y))
        #: For the cells that `sample` gives: 1 if watched, and the same divided by the cell's size.
        self.weight, self.per_px = self._cells(self.watched), self._cells(self.watched / self.cell_px)

    def sample(self, picture: Map) -> Map:
        """The value at each measured cell. `picture` holds the rows of `band`."""
        return cv2.remap(picture, self._x, self._y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def filled(self, channels: Sequence[Map]) -> Features:
        """Whole tiles, from the codes of the measured cells in their first channels."""
        rows = cv2.LUT(np.concatenate(channels), _ROUNDED).reshape(len(channels), -1, self._cols)
        tiles = self._blank.copy()
        tiles[self._tile, : len(channels), self._row] = rows.swapaxes(0, 1)
        return tiles

    def _cells(self, whole: Map) -> Map:
        return np.asarray(whole[self._tile, self._row].reshape(-1, _FOLD * self._cols))

    def _cell_px(self, width: float, height: float) -> float:
        return max(width / self._inner_wh[0], height / self._inner_wh[1])

    def _levels(self, region: Box) -> list[float]:
        """A region that needs several tiles is covered at several sizes, for people far off and close by."""
        if self._cell_px(region.width, region.height) <= _MAX_CELL_PX * self.scale:
            return [_MAX_CELL_PX]
        return [_MAX_CELL_PX / 2] * (self.scale > 1) + [_MAX_CELL_PX, 2 * _MAX_CELL_PX]

    def _grids(self, region: Box, masks: list[Box], camera: Camera, largest_px: float) -> Iterator[Map]:
        across = math.ceil(region.width / (self._inner_wh[0] * largest_px * self.scale))
        down = math.ceil(region.height / (self._inner_wh[1] * largest_px * self.scale))
        width, height = region.width / across, region.height / down
        cell = max(self._cell_px(width, height), _MIN_CELL_PX * self.scale)
        columns, rows = np.meshgrid(np.arange(self._cols) + 0.5, np.arange(self._rows) + 0.5)
        for j, i in np.ndindex(down, across):
            x = region.x + (i + 0.5) * width + (columns - self._cols / 2) * cell
            y = region.y + (j + 0.5) * height + (rows - self._rows / 2) * cell
            watched = _inside(x, y, region, _MARGIN * cell)
            watched &= _inside(x, y, Box(0, 0, camera.width, camera.height))
            for mask in masks:
                watched &= ~_inside(x, y, mask, cell)
            place_x = np.abs(2 * (x - region.x) / region.width - 1)
            place_y = np.abs(2 * (y - region.y) / region.height - 1)
            yield np.stack([x, y, place_x, place_y, watched])


def _band(watched_rows: Map, width: int, height: int) -> slice:
    """The rows in which motion is measured: those that are watched, and enough around them to measure shake by."""
    first, last = (watched_rows.min(), watched_rows.max()) if watched_rows.size else (0, 0)
    size = min(height, round(max(last - first + 2 * _BAND_MARGIN_PX, _LEAST_BAND * width)))
    top = int(np.clip((first + last - size) / 2, 0, height - size))
    return slice(top, top + size)


def _inside(x: Map, y: Map, box: Box, margin: float = 0) -> Map:
    across = (x >= box.x - margin) & (x < box.x + box.width + margin)
    return across & (y >= box.y - margin) & (y < box.y + box.height + margin)


def tile_frame(width: int, height: int) -> dict[str, Box]:
    """Regions that cover a whole frame, one coarse tile each, named by row and column."""
    scale = max(1, round(width / _WORKING_WIDTH))
    across, down = math.ceil(width / (200 * scale)), math.ceil(height / (104 * scale))
    xs = [round(i * width / across) for i in range(across + 1)]
    ys = [round(j * height / down) for j in range(down + 1)]
    return {
        f"r{j + 1}c{i + 1}": Box(xs[i], ys[j], xs[i + 1] - xs[i], ys[j + 1] - ys[j])
        for j, i in np.ndindex(down, across)
    }
