"""One simulated site over one stretch of time: its sensors, its weather and who crosses it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from groundwatch.simulator import actors
from groundwatch.simulator.actors import Actor, Crossing
from groundwatch.simulator.chance import Array, arrivals, log_uniform
from groundwatch.simulator.lens import Lens
from groundwatch.site import ZONE_RADIUS_M, Box, Camera, Geophone, Site, Zone


@dataclass(frozen=True)
class Weather:
    """Each runs from 0 to 1."""

    wind: float
    rain: float
    fog: float
    darkness: float

    @classmethod
    def draw(cls, rng: Generator) -> "Weather":
        def sometimes(share: float) -> float:
            return rng.uniform(0.3, 1) * (rng.random() < share)

        return cls(wind=rng.beta(1.1, 1.5), rain=sometimes(0.1), fog=sometimes(0.06), darkness=sometimes(0.2))


@dataclass(frozen=True)
class Scene:
    seed: int
    seconds: float
    weather: Weather
    rate_hz: float
    geophones: dict[str, Array]
    lenses: dict[str, Lens]
    zones: dict[str, Zone]
    actors: list[Actor]
    #: Harder than the paper's field, for training: fainter steps, drabber clothes and more nuisance.
    harsh: bool = False
    #: People wear wide coats, over thin legs that stand out less.
    coats: bool = False

    def rng(self, *part: str) -> Generator:
        """An independent stream for each part, so that leaving one out changes no other."""
        return np.random.default_rng([self.seed, *"/".join(part).encode()])

    @cached_property
    def site(self) -> Site:
        cameras = {name: Camera(width=lens.width, height=lens.height) for name, lens in self.lenses.items()}
        geophones = {name: Geophone() for name in self.geophones}
        return Site(version=1, name="simulated", geophones=geophones, cameras=cameras, zones=self.zones)

    @property
    def people(self) -> list[Actor]:
        return [actor for actor in self.actors if actor.kind == "person"]

    def without_people(self) -> "Scene":
        return replace(self, actors=[actor for actor in self.actors if actor.kind != "person"])

    def positive(self, zone_name: str, times_s: Array) -> Array:
        """Whether somebody is within 15 m of the geophone or, where there is none, in a region."""
        zone, present = self.zones[zone_name], np.zeros(len(times_s), bool)
        for person in self.people:
            xy_m = person.at(times_s)
            if zone.geophone:
                present |= np.linalg.norm(xy_m - self.geophones[zone.geophone], axis=-1) <= ZONE_RADIUS_M
                continue
            for camera, box in zone.regions.items():
                x, y, _ = self.lenses[camera].project(xy_m, person.height_m / 2)
                present |= (x >= box.x) & (x < box.x + box.width) & (y >= box.y) & (y < box.y + box.height)
        return present


def field(
    seed: int,
    seconds: float,
    *,
    geophones: int = 16,
    cameras: int = 4,
    rate_hz: float = 4096,
    size_wh: tuple[int, int] = (640, 360),
    fps: float = 30,
    people: float = 1.0,
    harsh: bool = False,
) -> Scene:
    """Geophones on a grid, watched from 50 to 140 m. At `people=1` about a fifth of windows are positive."""
    rng = np.random.default_rng([seed, 1])
    side = int(np.ceil(np.sqrt(geophones)))
    grid = np.array(list(np.ndindex(side, side))[:geophones], float) * min(20.0, 60 / max(side - 1, 1))
    spots = grid - grid.mean(axis=0) + rng.normal(0, 1.0, grid.shape)
    half_m = float(np.abs(spots).max())
    # A large field is seen from its sides, where all of it is in range. A small one is seen from anywhere.
    turn, slack = (0.0, 0.08) if half_m > 20 else (rng.uniform(0, 2 * np.pi), 0.35)
    lenses = {}
    for i, quarter in enumerate(rng.permutation(4)[:cameras]):
        distance_m = rng.uniform(55 + half_m, 133 - half_m)
        widest_px = size_wh[0] / 2 * (distance_m - half_m) / (half_m + ZONE_RADIUS_M + 4)
        focal_px = min(widest_px, distance_m * rng.uniform(3.8, 6.0))
        bearing = turn + quarter * np.pi / 2 + rng.normal(0, slack)
        lenses[f"cam{i + 1}"] = Lens(distance_m, bearing, rng.uniform(9, 24), focal_px, *size_wh, fps)
    places = {f"geo{i + 1:02}": spot for i, spot in enumerate(spots)}
    zones = {
        name.replace("geo", "zone"): Zone(
            geophone=name, regions={camera: lens.region_around(spot) for camera, lens in lenses.items()}
        )
        for name, spot in places.items()
    }
    reach_m = half_m + ZONE_RADIUS_M + 3
    animals_per_s = reach_m * rng.choice((0.00002, 0.00012)) * (6 if harsh else 1)
    traffic = _traffic(rng) * (2 if harsh else 1)
    cast = _cast(rng, seconds, reach_m, reach_m + 25, people * reach_m * 0.00073, animals_per_s, traffic)
    if harsh:  # Short walks, as from a door to a car.
        for at_s in arrivals(rng, 0.006 * people * geophones, -5, seconds + 5):
            through_m = spots[rng.integers(geophones)] + rng.normal(0, 6, 2)
            cast += actors.people(rng, Crossing(at_s, through_m, rng.uniform(0, 2 * np.pi), rng.uniform(3, 8)))
    return Scene(seed, seconds, Weather.draw(rng), rate_hz, places, lenses, zones, cast, harsh)


def yard(seed: int, seconds: float, fps: float) -> Scene:
    """One camera and no geophone, from close by to far off, with regions of any size and shape."""
    rng = np.random.default_rng([seed, 2])
    width = int(rng.choice((96, 128, 192, 256, 320, 320)))
    height = width * int(rng.choice((9, 12))) // 32 * 2
    person_px = log_uniform(rng, 6, min(0.4 * width, 125))
    roadside = rng.random() < 0.15
    if roadside:
        person_px = log_uniform(rng, 0.06 * width, 0.25 * width)
    distance_m = float(np.clip(1.7 * width * rng.uniform(0.9, 2.0) / person_px, 9, 140))
    mast_m = max(2.5, distance_m * log_uniform(rng, 0.08, 0.6))
    lens = Lens(distance_m, 0.0, mast_m, person_px * distance_m / 1.7, width, height, fps)
    zones = {}
    roomy = rng.random() < (0.7 if person_px > 35 else 0.1)
    for i in range(4 if roomy else 12):
        tall = int(min(log_uniform(rng, 56, 104) if roomy else log_uniform(rng, 14, 52), height))
        wide = int(np.clip(tall * log_uniform(rng, 0.8, 2.6), 12, min(208 if roomy else 104, width)))
        top = np.clip(rng.uniform(max(lens.horizon_px, 0) - tall, height - tall), 0, None)
        box = Box(int(rng.integers(width - wide + 1)), int(top), wide, tall)
        zones[f"zone{i + 1:02}"] = Zone(regions={"cam1": box})
    reach_m = width / 2 * distance_m / lens.focal_px
    crowd = 0.02 if roadside else rng.choice((0.0, 0.12, 0.3), p=(0.2, 0.5, 0.3))
    traffic = 0.35 if roadside else _traffic(rng)
    herd = rng.choice((0.005, 0.05, 0.12), p=(0.45, 0.35, 0.2))
    cast = _cast(rng, seconds, reach_m, 2 * reach_m + 4, crowd, herd, traffic, dawdlers=0.25)
    return Scene(seed, seconds, Weather.draw(rng), 0, {}, {"cam1": lens}, zones, cast, harsh=rng.random() < 0.4)


def _traffic(rng: Generator) -> float:
    return float(rng.choice((0.002, 0.02, 0.06), p=(0.5, 0.35, 0.15)))


def _cast(
    rng: Generator,
    seconds: float,
    half_m: float,
    reach_m: float,
    people_per_s: float,
    animals_per_s: float,
    vehicles_per_s: float,
    dawdlers: float = 0.0,
) -> list[Actor]:
    """Everybody who crosses within `half_m` of the centre."""

    def crossings(per_second: float) -> list[Crossing]:
        found = []
        for at_s in arrivals(rng, per_second, -60, seconds + 60):
            heading, aside_m = rng.uniform(0, 2 * np.pi), rng.uniform(-half_m, half_m)
            found.append(Crossing(at_s, aside_m * np.array([-np.sin(heading), np.cos(heading)]), heading, reach_m))
        return found

    cast = [actors.animal(rng, way) for way in crossings(animals_per_s)]
    heading = rng.uniform(0, 2 * np.pi)
    road_m = rng.uniform(0, 1.3 * half_m) * np.array([-np.sin(heading), np.cos(heading)])
    for at_s in arrivals(rng, vehicles_per_s, -20, seconds + 20):
        cast.append(actors.vehicle(rng, Crossing(at_s, road_m, heading + np.pi * rng.integers(2), 2.5 * reach_m)))
    for way in crossings(people_per_s):
        cast += actors.people(rng, way, dawdling=rng.random() < dawdlers)
    return cast
