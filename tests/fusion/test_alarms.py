import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from groundwatch.fusion.alarms import HOLD_WINDOWS, AlarmTracker
from groundwatch.fusion.zones import CODEC, ZoneAlarms
from groundwatch.model.batching import Score
from groundwatch.model.layout import Mode

runs = st.lists(st.tuples(st.floats(-9, 9), st.integers(1, 14), st.sampled_from([1, 1, 1, 2, 30])), max_size=14)


def score(window, logit):
    return Score("zone", window, Mode.FUSED, np.full(3, logit, np.float32), np.empty(0))


def scores_of(runs):
    windows = np.cumsum([step if i == 0 else 1 for _, count, step in runs for i in range(count)], dtype=int).tolist()
    return [
        score(w, logit)
        for w, logit in zip(windows, (logit for logit, count, _ in runs for _ in range(count)), strict=True)
    ]


def changes_of(scores, sensitivity="normal"):
    tracker = AlarmTracker()
    return [change for each in scores for change in tracker.step(each, sensitivity)] + tracker.close()


@given(runs)
def test_each_alarm_starts_once_ends_once_and_overlaps_no_other(runs):
    open_id, ended_at, ids = None, -1, set()
    for change, alarm in changes_of(scores_of(runs)):
        assert alarm.first_window <= alarm.raised_window <= alarm.last_window
        if change == "start":
            assert open_id is None and alarm.id not in ids and alarm.first_window > ended_at
            open_id = alarm.id
            ids.add(alarm.id)
        assert alarm.id == open_id
        if change == "end":
            open_id, ended_at = None, alarm.last_window
    assert open_id is None


@given(runs)
def test_saving_the_state_and_repeating_windows_change_nothing(runs):
    state, changes = CODEC.dump_json(ZoneAlarms()), []
    for each in [score(0, -9), *scores_of(runs)]:
        zone = CODEC.validate_json(state)
        changes += zone.step(each, "", "normal", 1) + zone.step(each, "", "normal", 1)
        state = CODEC.dump_json(zone)
    assert changes + zone.close("") == changes_of(scores_of(runs))


@given(runs)
def test_a_more_sensitive_zone_alarms_whenever_a_less_sensitive_one_does(runs):
    raised = [bool(changes_of(scores_of(runs), level)) for level in ("low", "normal", "high")]
    assert raised == sorted(raised)


def test_one_loud_moment_is_no_alarm_and_a_pause_does_not_split_one():
    assert changes_of(scores_of([(50, 3, 1), (-5, 20, 1)])) == []
    paused = changes_of(scores_of([(6, 10, 1), (-5, HOLD_WINDOWS - 1, 1), (6, 10, 1)]))
    assert [change for change, _ in paused if change != "update"] == ["start", "end"]


def test_late_data_raises_an_alarm_only_where_there_was_none():
    zone = ZoneAlarms()
    for window in range(300):
        zone.step(score(window, 6 if 100 <= window < 120 else -6), "", "normal", 1)
    late = [c for w in range(260) for c in zone.step(score(w, 6 if w // 20 in (5, 10) else -6), "geo", "normal", 1)]
    assert [(change, alarm.first_window, alarm.late) for change, alarm in late if change != "update"] == [
        ("start", 200, True),
        ("end", 200, True),
    ]
