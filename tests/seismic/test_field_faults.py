"""Faults of real geophones, through the default model."""

from dataclasses import replace

import numpy as np
import pytest
import soxr

from groundwatch.simulator import streams
from scenes import SECOND, START_NS, covers, run, walk_past, walk_past_samples

SITE = walk_past(cameras=0).site


def packets(samples):
    return [samples.cut(first, first + 125) for first in range(0, len(samples.values), 125)]


def lossy(samples):
    return [each for i, each in enumerate(packets(samples)) if i % 13]


def lossy_in_step(samples):
    """A hole twice a second, on a signal that wanders far more than any footstep."""
    wandering = samples.values + 300 * samples.values.std() * np.sin(np.arange(len(samples.values)) / 900)
    return [each.cut(0, 105 if i % 2 else 125) for i, each in enumerate(packets(replace(samples, values=wandering)))]


def repeating(samples):
    return [each for i, each in enumerate(packets(samples)) for _ in range(1 + (i % 5 == 0))]


def overlapping(samples):
    return [samples.cut(max(0, first - 40), first + 125) for first in range(0, len(samples.values), 125)]


def off_nominal(samples):
    return [replace(each, rate_hz=each.rate_hz * 1.004) for each in packets(samples)]


def stepping_back(samples):
    return [replace(each, start_ns=each.start_ns - 2 * SECOND * (i > 20)) for i, each in enumerate(packets(samples))]


@pytest.mark.parametrize("fault", [lossy, lossy_in_step, repeating, overlapping, off_nominal, stepping_back])
def test_a_faulty_link_neither_makes_nor_hides_footsteps(fault):
    empty = streams.samples(walk_past(cameras=0).without_people(), "geo01", START_NS)
    assert run(SITE, geo01=fault(empty))[1] == []
    assert covers(run(SITE, geo01=fault(walk_past_samples(cameras=0)))[1])


@pytest.mark.parametrize("rate_hz", [100, 250, 4096, 20_000])
def test_any_sample_rate_finds_the_walker(rate_hz):
    samples = walk_past_samples(cameras=0)
    values = soxr.resample(samples.values - samples.values.mean(), samples.rate_hz, rate_hz)
    assert covers(run(SITE, geo01=[replace(samples, rate_hz=rate_hz, values=values)])[1])
