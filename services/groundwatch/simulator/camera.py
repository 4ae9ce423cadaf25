"""What one camera of a scene films."""

from collections.abc import Iterator
from fractions import Fraction

import av
import cv2
import numpy as np

from groundwatch.simulator.chance import Array, arrivals, blotches, log_uniform, wander
from groundwatch.simulator.figures import Figure
from groundwatch.simulator.landscape import Landscape
from groundwatch.simulator.scene import Scene

_CLOCK_HZ = 90_000
#: Cameras cap their bit rate: this is the usual 512 kbit/s at 640x360. Slow video has bits to spare.
_BITS_PER_PIXEL_S = 512_000 / (640 * 360)
_UNCAPPED_FPS = 6


class Film:
    """Draws a camera's pictures in order. Whatever varies over time is drawn up front, per frame."""

    def __init__(self, scene: Scene, name: str) -> None:
        self.lens = lens = scene.lenses[name]
        self._rng = rng = scene.rng(name)
        self._weather = weather = scene.weather
        self._view = view = Landscape.draw(rng, lens)
        self.times_s = times_s = np.arange(round(scene.seconds * lens.fps)) / lens.fps
        shape = view.picture.shape
        shadow = (rng.uniform(-1.2, 1.2), rng.uniform(0, 0.6) * (rng.random() < 0.5) * (not weather.darkness))
        self._figures = [
            Figure(actor, lens, view.ground_shade, shadow, scene.harsh, scene.coats) for actor in scene.actors
        ]

        # Wind: broad sways and fine flutter, each a pattern over the view times a curve over time.
        gusts = weather.wind * np.exp(0.45 * wander(rng, times_s, 4))
        bend = cv2.blur(view.bend, (5, 5))
        self._rest = np.stack(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in shape[::-1])), axis=2)
        self._sways = []
        for size_px, period_s in ((60, 1.3), (log_uniform(rng, 10, 30), 0.6), (log_uniform(rng, 3, 9), 0.15)):
            pattern = np.stack([blotches(rng, shape, size_px) * bend * share for share in (0.7, 0.35)], axis=2)
            self._sways.append((pattern, gusts * wander(rng, times_s, period_s * rng.uniform(0.5, 1.5))))

        if lens.horizon_px > 8:  # Clouds drift.
            drift = np.zeros_like(self._rest)
            drift[: int(lens.horizon_px), :, 0] = (view.cover_row[: int(lens.horizon_px)] < 0) * rng.normal(0, 0.5)
            self._sways.append((drift, 20 * np.sin(times_s / 20)))

        # Light: clouds and switching lamps change part of the view, and exposure hunts after them.
        self._patches = np.tanh(blotches(rng, shape, log_uniform(rng, 25, 200), 2) * log_uniform(rng, 0.7, 4))
        # Sunshine also sharpens what is there, and casts hard shadows.
        relief = np.log(np.abs(view.picture) + 20) - np.log(np.abs(cv2.blur(view.picture, (15, 15))) + 20)
        shadows = blotches(rng, shape, log_uniform(rng, 5, 30), 2) > rng.uniform(1, 3)
        self._patches = np.clip(self._patches + rng.uniform(0, 2) * relief - shadows, -1.3, 1.3)
        self._shading = rng.choice((0, 0.12, 0.3), p=(0.5, 0.3, 0.2)) * wander(rng, times_s, log_uniform(rng, 1, 8))
        self._exposure = rng.uniform(0, 0.15) * wander(rng, times_s, log_uniform(rng, 1, 8))
        for at_s in arrivals(rng, rng.choice((0.005, 0.08)), 0, scene.seconds):
            switched = np.clip((times_s - at_s) / log_uniform(rng, 0.05, 1.5), 0, 1) * np.exp(
                -np.abs(times_s - at_s) / 30
            )
            self._exposure += rng.normal(0, 0.35) * switched
            self._shading += rng.normal(0, 0.15) * switched
        self._shading = np.clip(self._shading, -0.7, 0.7)
        nearness = np.minimum(view.scale / view.scale[int(0.58 * lens.height)], 2.0)
        infrared = weather.darkness > 0.6
        self._lit = (0.15 + 0.4 * nearness if infrared else np.float32(1 - 1.3 * weather.darkness)).astype(np.float32)
        self._clear = np.exp(-weather.fog * lens.distance_m / 45 / np.maximum(nearness, 0.05)).astype(np.float32)

        shaky = rng.choice((0, 0.25 * weather.wind, log_uniform(rng, 0.3, 6)), p=(0.55, 0.3, 0.15))
        tempo_s = log_uniform(rng, 0.07, 0.7)
        bouts = shaky * np.exp(0.4 * wander(rng, times_s, 3))
        self._shake = np.stack([bouts * wander(rng, times_s, tempo_s) for _ in range(3)], axis=1)
        self.quantiser = int(rng.integers(18, 30 if scene.harsh else 26))
        self._focus_px = log_uniform(rng, 0.35, 0.9)
        grain = log_uniform(rng, 0.5, 3) + 5 * weather.darkness * rng.random()
        self._grain = grain * blotches(rng, (shape[0] + 64, shape[1] + 64), rng.choice((1.0, 1.0, 1.7)))
        # Insects at the lens, and birds: (start, duration, size, shade, seed).
        swarm = rng.choice((0.01, 0.4 if infrared else 0.1))
        self._fliers = [
            (
                at_s,
                log_uniform(rng, 0.3, 6),
                log_uniform(rng, 0.7, 12),
                255 if infrared else rng.uniform(0, 120),
                i,
            )
            for i, at_s in enumerate(arrivals(rng, swarm, -3, scene.seconds))
        ]

    def pictures(self) -> Iterator[Array]:
        view, rng = self._view, self._rng
        for i, time_s in enumerate(self.times_s):
            bent: Array = self._rest
            for pattern, curve in self._sways:
                bent = cv2.scaleAdd(pattern, float(curve[i]), bent)
            picture: Array = cv2.remap(view.picture, bent, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
            about = [f for f in self._figures if f.actor.times_s[0] <= time_s <= f.actor.times_s[-1]]
            placed = [(place, figure) for figure in about if np.isfinite((place := figure.place(time_s))[0])]
            for place, figure in sorted(placed, key=lambda each: each[0][1]):
                figure.draw(picture, view.cover_row, time_s, place)
            picture *= (1 + np.float32(self._shading[i]) * self._patches) * self._lit
            if self._weather.fog:
                picture = picture * self._clear + (1 - self._clear) * (170 - 130 * self._weather.darkness)
            self._add_fliers(picture, time_s)
            for x, y in rng.random((int(60 * self._weather.rain), 2)) * picture.shape[::-1]:
                streak = picture[int(y) : int(y) + int(rng.integers(3, 25)), int(x)]
                streak += 25 * rng.random()
            picture = cv2.GaussianBlur(self._shaken(picture, i), (3, 3), self._focus_px)
            top, left = rng.integers(64, size=2)
            grain = self._grain[top : top + picture.shape[0], left : left + picture.shape[1]]
            yield cv2.addWeighted(picture, float(np.exp(self._exposure[i])), grain, 1, 0, dtype=cv2.CV_8U)

    def _shaken(self, picture: Array, i: int) -> Array:
        if not self._shake[i].any():
            return picture
        dx, dy, turn = self._shake[i]
        height, width = picture.shape
        move = cv2.getRotationMatrix2D((width / 2, height / 2), 0.12 * turn, 1)
        move[:, 2] += dx, dy
        move[0, 1] += 0.002 * dx  # A rolling shutter leans the picture.
        picture = cv2.warpAffine(picture, move, (width, height), borderMode=cv2.BORDER_REFLECT)
        smear = np.abs(self._shake[i, :2] - self._shake[i - 1, :2]) * self.lens.fps / 40
        return cv2.blur(picture, tuple(1 + 2 * np.minimum(smear, 4).astype(int))) if smear.max() >= 1 else picture

    def _add_fliers(self, picture: Array, time_s: float) -> None:
        for start_s, lasts_s, size_px, shade, seed in self._fliers:
            if 0 <= (age := (time_s - start_s) / lasts_s) < 1:
                route = np.random.default_rng([seed, int(size_px * 1e6)]).uniform(-0.1, 1.1, (2, 2 + int(2 * lasts_s)))
                x, y = (np.interp(age, np.linspace(0, 1, len(axis)), axis) for axis in route)
                rows, columns = np.ogrid[: picture.shape[0], : picture.shape[1]]
                across = np.exp(-(((columns - x * picture.shape[1]) / size_px) ** 2)).astype(np.float32)
                down = np.exp(-(((rows - y * picture.shape[0]) / size_px) ** 2)).astype(np.float32)
                picture += 0.8 * across * down * (np.float32(shade) - picture)


def encode(film: Film, stream: av.VideoStream | av.VideoCodecContext) -> Iterator[av.Packet]:
    """Sets up an H.264 encoder as a security camera would, and yields the film's packets."""
    codec = stream.codec_context if isinstance(stream, av.VideoStream) else stream
    lens = film.lens
    codec.width, codec.height, codec.pix_fmt = lens.width, lens.height, "yuv420p"
    codec.time_base, codec.framerate = Fraction(1, _CLOCK_HZ), Fraction(lens.fps).limit_denominator(1001)
    codec.gop_size, codec.max_b_frames, codec.thread_count = round(2 * lens.fps), 0, 1
    # The encoder spends more on each frame when there are few, so the quantiser is bounded as well.
    quality = film.quantiser
    codec.options = {"preset": "superfast", "tune": "zerolatency", "crf": str(quality), "qmin": str(quality)}
    if lens.fps > _UNCAPPED_FPS:
        bits_per_s = round(_BITS_PER_PIXEL_S * lens.width * lens.height)
        codec.options |= {"maxrate": str(bits_per_s), "bufsize": str(2 * bits_per_s)}
    planes = np.full((lens.height * 3 // 2, lens.width), 128, np.uint8)
    for time_s, picture in zip(film.times_s, film.pictures(), strict=True):
        planes[: lens.height] = picture
        frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        frame.pts, frame.time_base = round(time_s * _CLOCK_HZ), Fraction(1, _CLOCK_HZ)
        yield from stream.encode(frame)
    yield from stream.encode(None)
