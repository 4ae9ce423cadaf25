"""Draws people, animals and vehicles into a grey picture, to a fraction of a pixel."""

import cv2
import numpy as np

from groundwatch.simulator.actors import Actor
from groundwatch.simulator.chance import Array, log_uniform
from groundwatch.simulator.lens import Lens

#: A thick line in metres, (right, up) from the actor's feet: two ends, thickness and shade.
Stroke = tuple[float, float, float, float, float, float]


class Figure:
    """One actor as one camera sees it."""

    def __init__(
        self, actor: Actor, lens: Lens, ground_shade: float, shadow: tuple[float, float], drab: bool, coats: bool
    ) -> None:
        self.actor, self._lens, self._shadow = actor, lens, shadow
        rng = np.random.default_rng(actor.look)
        # Clothes are mostly darker than the ground, and some nearly match it.
        contrast = rng.choice((-1, 1), 3, p=(0.75, 0.25)) * rng.uniform(0.15 if drab else 0.5, 1.0, 3)
        if rng.random() < (0.5 if drab else 0.8) or actor.kind == "animal":
            contrast[1:] = contrast[0] * rng.uniform(0.7, 1.2, 2)
        self._build = self._leg_build = log_uniform(rng, 0.85, 1.35)
        if coats and actor.kind == "person":
            self._build *= rng.uniform(1, 1.2)
            self._leg_build *= rng.uniform(0.55, 0.9)
            contrast[1] *= rng.uniform(0.35, 1.1)
        self._shades = np.clip(ground_shade * np.exp(contrast * np.where(contrast < 0, 1.6, 0.7)), 4, 255)

    def place(self, time_s: float) -> tuple[float, float, float]:
        x, y, scale = self._lens.project(self.actor.at(time_s))
        return float(x), float(y), float(scale)

    def draw(self, picture: Array, cover_row: Array, time_s: float, place: tuple[float, float, float]) -> None:
        """`cover_row` holds, for each pixel, the row on which whatever stands there meets the ground."""
        actor, (x, y, scale) = self.actor, place
        reach = (actor.length_m * 0.75 + actor.height_m * (0.3 + abs(self._shadow[0]))) * scale + 2
        dip = self._lens.mast_m * scale / self._lens.focal_px  # How steeply the camera looks down here.
        depth = (actor.length_m * 0.6 + 0.5) * min(dip, 1) * scale + 2
        left, right = max(int(x - reach), 0), min(int(x + reach), picture.shape[1])
        top, bottom = (
            max(int(y - 1.4 * actor.height_m * scale - depth), 0),
            min(int(y + depth), picture.shape[0]),
        )
        if left >= right or top >= bottom:
            return
        tick = int(np.clip(np.searchsorted(actor.times_s, time_s), 1, len(actor.times_s) - 1))
        east, north = actor.xy_m[min(tick + 10, len(actor.xy_m) - 1)] - actor.xy_m[max(tick - 10, 0)]
        facing = np.arctan2(north, east) - self._lens.bearing
        # Sway goes on while somebody stands, as weight shifts from foot to foot.
        phase = np.pi * np.interp(time_s, actor.times_s, actor.steps) + 0.25 * np.sin(1.7 * time_s + actor.look)
        shape = {"person": self._person, "animal": self._animal, "vehicle": self._vehicle}[actor.kind]
        strokes = shape(np.sin(facing), -np.cos(facing) * min(dip, 1), phase)
        lean, darkness = self._shadow
        zoom = int(np.clip(np.ceil(28 / scale), 1, 6))
        canvas = np.zeros(((bottom - top) * zoom, (right - left) * zoom, 2), np.uint8)
        shadow = (0, 0, lean * actor.height_m, 0.1, actor.length_m * 0.6 * min(dip + 0.2, 1), 0)
        for i, (x0, y0, x1, y1, thickness, shade) in enumerate([shadow, *strokes]):
            ends = [
                (round((x - left + u * scale) * zoom * 16), round((y - top - v * scale) * zoom * 16))
                for u, v in ((x0, y0), (x1, y1))
            ]
            colour = (float(shade), 255.0 if i else 255 * darkness)
            cv2.line(canvas, ends[0], ends[1], colour, max(1, round(thickness * scale * zoom)), cv2.LINE_8, 4)
        layer = cv2.resize(canvas, (right - left, bottom - top), interpolation=cv2.INTER_AREA).astype(np.float32)
        layer *= (cover_row[top:bottom, left:right] <= y)[..., None]
        patch = picture[top:bottom, left:right]
        patch += layer[..., 0] - patch * layer[..., 1] / 255

    def _person(self, across: float, away: float, phase: float) -> list[Stroke]:
        h, (coat, trousers, head) = self.actor.height_m, self._shades
        swing, bob = 0.2 * h * np.sin(phase), 0.012 * h * np.cos(2 * phase)
        sway = 0.02 * np.sin(phase) * (1 - abs(across))
        strokes: list[Stroke] = []
        for side in (-1, 1):
            hip, step = side * 0.09 * (1 - abs(across)), side * swing
            strokes.append((hip, 0.5 * h, hip + step * across, 0.05 + step * away, 0.16 * self._leg_build, trousers))
            strokes.append((2.4 * hip, 0.78 * h, 2.6 * hip - 0.6 * step * across, 0.48 * h, 0.11, coat))
        width = (0.42 - 0.1 * abs(across)) * self._build
        strokes.append((sway, 0.56 * h + bob, sway, 0.74 * h + bob, width, coat))
        return [*strokes, (sway, 0.92 * h + bob, sway, 0.94 * h + bob, 0.2, head)]

    def _animal(self, across: float, away: float, phase: float) -> list[Stroke]:
        h, half, shade = self.actor.height_m, 0.36 * self.actor.length_m, self._shades[0]
        u, v, back = half * across, half * away, 0.72 * h
        strokes: list[Stroke] = [(-u, back - v, u, back + v, 0.42 * h * self._build, shade)]
        for foot, end in enumerate((1, -1, 1, -1)):
            step = 0.2 * h * np.sin((phase + foot * np.pi) / 2) * across
            strokes.append((end * u, back + end * v, end * u + step, end * v, 0.08 * h, shade))
        return [*strokes, (u, back + v, 1.55 * u, h * (0.85 + 0.25 * np.sin(phase / 9)) + v, 0.2 * h, shade)]

    def _vehicle(self, across: float, away: float, phase: float) -> list[Stroke]:
        h, half = self.actor.height_m, self.actor.length_m / 2 - 0.5
        u, v, side = half * across, half * away, 0.55 * np.sqrt(1 - across**2)
        strokes: list[Stroke] = []
        for aside in (-side, side):
            strokes += [(aside + e * u, 0.3 + e * v, aside + e * u, 0.3 + e * v, 0.65, 12) for e in (-0.7, 0.7)]
        for rise, share, thick, shade in (
            (0.42, 1, 0.55, self._shades[0]),
            (0.72, 0.55, 0.45, 30),
            (0.9, 0.45, 0.3, self._shades[0]),
        ):
            strokes += [
                (
                    aside - share * u,
                    rise * h - share * v,
                    aside + share * u,
                    rise * h + share * v,
                    thick * h,
                    shade,
                )
                for aside in (-side, 0, side)
            ]
        return strokes
