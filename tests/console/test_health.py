import time
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import scenes
from groundwatch import schedule
from groundwatch.console.health import LOOKS, Debouncer
from groundwatch.console.monitor import Monitor
from groundwatch.console.status import status_of
from groundwatch.event_text import state_label
from groundwatch.grid import to_ns
from groundwatch.pictures import to_jpeg
from groundwatch.signals import Condition
from groundwatch.simulator.camera import Film
from groundwatch.store.changes import latest_changes
from groundwatch.store.sources import Glimpse, Pulse, call_in
from groundwatch.v1.events_pb2 import FUSED, SEISMIC, VISUAL, SourceHealth

SCENE = scenes.walk_past(seconds=4, fps=2)
VIEW = next(Film(SCENE, "cam1").pictures())


async def watch(store, monitors, looks, **changes):
    """Each source calls in before each look: healthy, or with its own (condition, seconds behind, picture)."""
    for _ in range(looks):
        for name in SCENE.site.sources:
            if said := changes.get(name, (Condition.OK, 0.2, VIEW)):
                await call_in(
                    store, [(name, Pulse(*said[:2], time.time_ns()), Glimpse(0, {"picture": to_jpeg(said[2])}))]
                )
        for monitor in monitors:
            await monitor.look()
            await monitor.check_aim()
    return [(each.health.source, state_label(each.health)) for each in reversed(await latest_changes(store, 100))]


@pytest.mark.parametrize(
    ("source", "said", "state", "mode"),
    [
        ("geo01", (Condition.FLAT, 0, VIEW), "flat", VISUAL),
        ("geo01", (Condition.CLIPPED, 0, VIEW), "clipped", FUSED),
        ("geo01", (Condition.OK, -60, VIEW), "clock_skewed", FUSED),
        ("cam1", (Condition.COVERED, 0, VIEW * 0), "covered", SEISMIC),
        ("cam1", (Condition.FROZEN, 0, VIEW), "frozen", SEISMIC),
        ("cam1", (Condition.OK, 0, np.roll(VIEW, 60, axis=1)), "re_aimed", FUSED),
    ],
)
async def test_a_fault_is_one_event_however_many_replicas_watch(store, source, said, state, mode):
    monitors = [Monitor(store, SCENE.site), Monitor(store, SCENE.site)]
    assert await watch(store, monitors, 2) == await watch(store, monitors, 3, **{source: said}) == []
    assert await watch(store, monitors, 2 * LOOKS, **{source: said}) == [(source, state)]
    assert (await status_of(store, SCENE.site)).zones[0].mode == mode
    assert await watch(store, monitors, 2 * LOOKS) == [(source, state), (source, "ok")]


async def test_a_source_that_never_connects_is_reported_and_dusk_is_not(store):
    monitors = [Monitor(store, SCENE.site)]
    await watch(store, monitors, 1, geo01=None)
    dusk = (Condition.OK, 0, VIEW // 3)
    assert await watch(store, monitors, 2 * LOOKS, geo01=None, cam1=dusk) == [("geo01", "never_connected")]


async def test_a_camera_that_sways_in_the_wind_is_not_re_aimed(store):
    monitors = [Monitor(store, SCENE.site)]
    for shift_px in (0, 20, 40, 20, -20, -40, -20) * 4:
        assert await watch(store, monitors, 1, cam1=(Condition.OK, 0, np.roll(VIEW, shift_px, axis=1))) == []


SPELLS = st.tuples(st.sampled_from([SourceHealth.OK, SourceHealth.OFFLINE, SourceHealth.FLAT]), st.integers(1, 15))


@given(st.lists(SPELLS, max_size=60))
@example([(SourceHealth.OFFLINE, 2 * LOOKS), (SourceHealth.OK, LOOKS), (SourceHealth.FLAT, 1)])
def test_each_change_of_health_rests_on_enough_looks_since_the_last_recovery(spells):
    looks = [state for state, length in spells for _ in range(length)]
    debouncer, known, recovered = Debouncer(), SourceHealth.OK, 0
    for i, seen in enumerate(looks):
        was, known = known, debouncer.settle(known, seen)
        if known != was:
            lately = looks[max(recovered, i + 1 - 2 * LOOKS) : i + 1]
            well = [each == SourceHealth.OK for each in lately]
            assert all(well[-LOOKS:]) if known == SourceHealth.OK else well.count(False) >= LOOKS
            recovered = i + 1 if known == SourceHealth.OK else recovered


@pytest.mark.parametrize(
    ("moment", "armed"),
    [
        ("2027-03-26T20:59Z", False),
        ("2027-03-26T21:00Z", True),
        ("2027-03-27T04:59Z", True),  # Friday night runs into Saturday.
        ("2027-03-27T21:30Z", False),
        ("2027-03-29T20:00Z", True),  # Summer time.
    ],
)
def test_a_schedule_follows_its_time_zone(moment, armed):
    spans = [schedule.checked("mon-fri 22:00-06:00")]
    assert schedule.covers(spans, ZoneInfo("Europe/Oslo"), to_ns(datetime.fromisoformat(moment))) == armed
