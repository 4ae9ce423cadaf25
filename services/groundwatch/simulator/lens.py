"""A pinhole camera above flat ground, looking at the site's centre."""

from dataclasses import dataclass

import numpy as np

from groundwatch.simulator.chance import Array
from groundwatch.site import ZONE_RADIUS_M, Box


@dataclass(frozen=True)
class Lens:
    distance_m: float
    bearing: float
    mast_m: float
    focal_px: float
    width: int
    height: int
    fps: float

    @property
    def xy_m(self) -> Array:
        return self.distance_m * np.array([np.cos(self.bearing), np.sin(self.bearing)])

    @property
    def horizon_px(self) -> float:
        return 0.58 * self.height - self.focal_px * self.mast_m / self.distance_m

    def project(self, xy_m: Array, up_m: float = 0.0) -> tuple[Array, Array, Array]:
        """Column, row and pixels per metre. Points behind the camera are NaN."""
        east, north = np.moveaxis(xy_m - self.xy_m, -1, 0)
        depth_m = -east * np.cos(self.bearing) - north * np.sin(self.bearing)
        right_m = north * np.cos(self.bearing) - east * np.sin(self.bearing)
        scale = self.focal_px / np.where(depth_m > 2, depth_m, np.nan)
        return self.width / 2 + right_m * scale, self.horizon_px + (self.mast_m - up_m) * scale, scale

    def region_around(self, xy_m: Array) -> Box:
        """The box that an installer would draw around a geophone's zone."""
        turn = np.linspace(0, 2 * np.pi, 32)
        x, y, _ = self.project(xy_m + ZONE_RADIUS_M * np.stack([np.cos(turn), np.sin(turn)], axis=1), 0.85)
        left, right = np.clip([x.min(), x.max()], [0, 8], [self.width - 8, self.width]).round().astype(int)
        top, bottom = np.clip([y.min(), y.max()], [0, 4], [self.height - 4, self.height]).round().astype(int)
        return Box(int(left), int(top), int(right - left), max(int(bottom - top), 4))
