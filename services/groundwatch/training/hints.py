"""What a simulation knows beyond a window's label. It teaches far more from each scene than the label does."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from groundwatch.flow.tiles import Tiles
from groundwatch.grid import WINDOW_S
from groundwatch.signals import ZoneWindow
from groundwatch.simulator.scene import Scene
from groundwatch.site import ZONE_RADIUS_M, Box, Preset
from groundwatch.training.examples import HINT_SHAPE, Array, Examples, Hint

_, _ROWS, _COLUMNS = HINT_SHAPE
_FAR_M = 1000.0


def with_hints(examples: Examples, windows: Sequence[ZoneWindow], scene: Scene, preset: Preset) -> Examples:
    """`examples` are those of `windows`."""
    times_s = np.arange(0, scene.seconds + 1, WINDOW_S)
    margins = {name: _margin_m(scene, zone.geophone, times_s) for name, zone in scene.zones.items()}
    maps = {name: _maps(scene, name, times_s, preset) for name in scene.lenses}
    hints = [examples.hints[:0]]
    for each in windows:
        names = scene.zones[each.zone].regions
        if len(each.cameras) == len(names):
            hints += [maps[name][each.zone][each.window] for name in names]
        else:  # A window does not say which camera it lacks.
            hints.append(np.zeros((sum(map(len, each.cameras)), *HINT_SHAPE), np.uint8))
    margins_m = np.array([margins[each.zone][each.window] for each in windows], np.float32)
    return replace(examples, margins_m=margins_m, hints=np.concatenate(hints))


def _margin_m(scene: Scene, geophone: str | None, times_s: Array) -> Array:
    if geophone is None:
        return np.full(len(times_s), np.nan)
    distances_m = [np.linalg.norm(each.at(times_s) - scene.geophones[geophone], axis=-1) for each in scene.people]
    return ZONE_RADIUS_M - np.fmin.reduce([np.full(len(times_s), _FAR_M), *distances_m])


def _maps(scene: Scene, camera: str, times_s: Array, preset: Preset) -> dict[str, Array]:
    """For each zone: (times, tiles, hints, rows, columns)."""
    zones = scene.site.zones_of(camera)
    tiles = Tiles(camera, scene.site.cameras[camera], zones, preset)
    regions = [zones[name].regions[camera] for name, part in tiles.of_zone.items() for _ in tiles.boxes[part]]
    maps = np.zeros((len(times_s), len(regions), *HINT_SHAPE), np.float32)
    maps[:, :, Hint.KNOWN] = 1
    for actor in scene.actors:
        x, y, _ = scene.lenses[camera].project(actor.at(times_s), actor.height_m / 2)
        x, y = (np.nan_to_num(axis, nan=-1e6)[:, None] for axis in (x, y))
        share, kind = _shares(tiles, x, y), Hint[actor.kind.upper()]
        if kind is Hint.PERSON:
            nearer = share > maps[:, :, kind]
            for hint, place in zip((Hint.ACROSS, Hint.DOWN), _places(regions, x, y), strict=True):
                maps[:, :, hint] = np.where(nearer, place[..., None, None] / 2, maps[:, :, hint])
        maps[:, :, kind] = np.maximum(maps[:, :, kind], share)
    coded = (255 * maps.clip(0, 1)).round().astype(np.uint8)
    return {name: coded[:, part] for name, part in tiles.of_zone.items()}


def _shares(tiles: Tiles, x: Array, y: Array) -> Array:
    """Spreads a point over the four nearest places of each tile's map, if the tile watches that point."""
    left, top, width, height = tiles.boxes.T
    u, v = (x - left) / width, (y - top) / height
    count, rows, columns = tiles.watched.shape
    cell = (np.clip(v * rows, 0, rows - 1).astype(int), np.clip(u * columns, 0, columns - 1).astype(int))
    watched = tiles.watched[np.arange(count), *cell] * (np.maximum(abs(u - 0.5), abs(v - 0.5)) < 0.5)
    across, down = (
        np.maximum(1 - abs(np.clip(at * size - 0.5, 0, size - 1)[..., None] - np.arange(size)), 0)
        for at, size in ((u, _COLUMNS), (v, _ROWS))
    )
    return np.asarray(watched[..., None, None] * down[..., None] * across[..., None, :])


def _places(regions: Sequence[Box], x: Array, y: Array) -> tuple[Array, Array]:
    left, top, width, height = np.array(regions).T
    return abs(2 * (x - left) / width - 1), abs(2 * (y - top) / height - 1)
