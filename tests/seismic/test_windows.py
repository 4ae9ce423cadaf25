from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch.errors import BadInput
from groundwatch.grid import LOOKAHEAD_NS, window_ns
from groundwatch.seismic.windows import SeismicWindows
from groundwatch.signals import Condition, Samples
from scenes import SECOND, START_NS

rates = st.sampled_from([50, 100, 128, 250, 499.7, 1000, 4096, 20_000])
cuts = st.lists(st.floats(0, 1), max_size=25)


def noise(rate_hz, seconds=12, offset_ns=0):
    return Samples(START_NS + offset_ns, rate_hz, np.random.default_rng(0).normal(size=int(seconds * rate_hz)))


def chunked(samples, shares):
    edges = sorted({0, len(samples.values), *(int(share * len(samples.values)) for share in shares)})
    return [samples.cut(first, stop) for first, stop in pairwise(edges)]


def cut(chunks):
    windows = SeismicWindows(["zone"])
    return {
        r.window: (r.condition, r.features.get("zone", np.empty(0)).tobytes()) for c in chunks for r in windows.push(c)
    }


@given(rates, st.integers(0, SECOND), cuts)
def test_chunking_changes_nothing(rate_hz, offset_ns, shares):
    samples = noise(rate_hz, offset_ns=offset_ns)
    whole = cut([samples])
    assert len(whole) >= 23
    assert cut(chunked(samples, shares)) == whole


@given(rates, st.lists(st.floats(0.05, 0.95), min_size=1, max_size=8), st.floats(0.03, 0.9))
def test_repeats_and_overlaps_change_nothing(rate_hz, shares, back_s):
    samples, chunks = noise(rate_hz), []
    edges = sorted({0, len(samples.values), *(int(share * len(samples.values)) for share in shares)})
    for first, stop in pairwise(edges):
        chunks += [samples.cut(max(0, first - int(back_s * rate_hz) - 1), stop)] * 2
    assert cut(chunks) == cut([samples])


@given(rates, st.floats(0, 0.4))
def test_a_stream_that_resumes_with_its_history_gives_the_same_windows(rate_hz, share):
    samples = noise(rate_hz, 16)
    rest = samples.cut(int(share * len(samples.values)))
    whole = cut([samples])
    warm = {w: report for w, report in cut([rest]).items() if window_ns(w) >= rest.start_ns + 5.5 * SECOND}
    assert warm and warm == {w: whole[w] for w in warm}


@given(rates, st.floats(0.3, 0.9))
def test_a_window_uses_nothing_after_its_next_second(rate_hz, share):
    samples = noise(rate_hz)
    first = int(share * len(samples.values))
    changed = cut([replace(samples, values=np.r_[samples.values[:first], samples.values[first:][::-1]])])
    same = {w for w, report in cut([samples]).items() if changed[w] == report}
    assert {w for w in changed if window_ns(w) + LOOKAHEAD_NS <= samples.time_ns(first)} <= same
    assert max(changed) not in same


@pytest.mark.parametrize(("gain", "offset"), [(-1, 0), (1e-10, 0), (3000, 16_000), (1, 1e6)])
def test_gain_polarity_and_offset_drop_out(gain, offset):
    samples = noise(250)
    plain, other = (
        SeismicWindows(["z"]).push(replace(samples, values=v))[-1]
        for v in (samples.values, gain * samples.values + offset)
    )
    assert np.abs(plain.features["z"].astype(int) - other.features["z"]).max() <= 1


def test_a_gap_is_not_a_step_in_the_signal():
    samples = noise(250)
    after = samples.cut(2050)
    windows = SeismicWindows(["z"])
    windows.push(samples.cut(0, 2000))
    levels = windows.push(replace(after, values=after.values + 1e5))[-1].features["z"]
    assert (levels[0] == 0).sum() in range(9, 13)
    assert levels.max() <= SeismicWindows(["z"]).push(samples)[-1].features["z"].max() + 2


def test_alignment_holds_over_a_day_at_a_rate_off_nominal():
    windows, real_hz, chunk = SeismicWindows(["z"]), 50.02, np.random.default_rng(0).normal(size=1000)
    reports = [
        r.window
        for i in range(4320)
        for r in windows.push(Samples(START_NS + round(i * 1000 / real_hz * SECOND), 50, chunk))
    ]
    assert np.all(np.diff(reports) == 1)
    assert abs(window_ns(reports[-1]) + LOOKAHEAD_NS - START_NS - 4320 * 1000 / real_hz * SECOND) < 0.52 * SECOND


def test_dead_and_clipped_sensors_are_told_apart():
    samples = noise(200)
    for values, condition, usable in [
        (np.full_like(samples.values, 16_384), Condition.FLAT, False),
        (np.clip(samples.values * 1e4, -2048, 2047), Condition.CLIPPED, True),
        (np.round(samples.values * 0.6), Condition.OK, True),
    ]:
        report = SeismicWindows(["z"]).push(replace(samples, values=values))[-1]
        assert (report.condition, bool(report.features)) == (condition, usable)


@pytest.mark.parametrize(
    ("samples", "message"),
    [(noise(20), "rate is 20 Hz"), (Samples(START_NS, 100, np.array([0, np.nan])), "sample 1 is nan")],
)
def test_bad_samples_are_refused(samples, message):
    with pytest.raises(BadInput, match=message):
        SeismicWindows(["z"]).push(samples)
