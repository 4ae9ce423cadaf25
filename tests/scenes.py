"""Small simulated inputs that several tests share."""

from dataclasses import replace
from functools import cache

import numpy as np

from groundwatch import detect, offline
from groundwatch.fusion.alarms import Alarm
from groundwatch.model.local import LocalModel
from groundwatch.simulator import actors, streams
from groundwatch.simulator.actors import Crossing
from groundwatch.simulator.scene import Weather, field

START_NS = 1_735_689_600 * 10**9
SECOND = 10**9
CALM = Weather(wind=0.2, rain=0, fog=0, darkness=0)


@cache
def walk_past(seconds=40, geophones=1, cameras=1, rate_hz=500, fps=10, seed=5, at_s=20):
    """One person, who passes the first geophone at `at_s`."""
    scene = field(seed, seconds, geophones=geophones, cameras=cameras, rate_hz=rate_hz, fps=fps, size_wh=(480, 200))
    way = Crossing(at_s, scene.geophones["geo01"] + 1.5, 0.6, 60)
    return replace(scene, actors=actors.people(np.random.default_rng(3), way, "walk")[:1], weather=CALM)


@cache
def walk_past_samples(**options):
    return streams.samples(walk_past(**options), "geo01", START_NS)


@cache
def walk_past_frames(**options):
    return list(streams.frames(walk_past(**options), "cam1", START_NS))


@cache
def model():
    return LocalModel.load()


def run(site, **sources):
    """Scores and alarms for lists of samples or frames, by source name."""
    reports = {
        name: (offline.seismic_reports if name in site.geophones else offline.flow_reports)(site, name, content)
        for name, content in sources.items()
    }
    found = list(detect.with_alarms(site, detect.scores(offline.align(site, reports), model())))
    return [each for each in found if not isinstance(each, Alarm)], [each for each in found if isinstance(each, Alarm)]


def seconds(window):
    return window / 2 - START_NS / SECOND


def covers(alarms, at_s=20):
    return any(seconds(alarm.first_window) <= at_s <= seconds(alarm.last_window) for alarm in alarms)
