from groundwatch.clock import Clock
from scenes import SECOND, START_NS


def play(errors_s):
    """One message a second from a clock with these errors. Returns where each lands, and the steps counted."""
    clock, landed, steps = Clock(), [], 0
    for i, error_s in enumerate(errors_s):
        stamp = START_NS + (i + error_s) * SECOND
        steps += clock.place(stamp, stamp + SECOND, START_NS + (i + 1) * SECOND)
        landed.append((stamp + clock.offset_ns - START_NS) // SECOND)
    return landed, steps


def test_a_jump_ahead_and_back_moves_nothing():
    assert play([0, 0, 3600, 3600, 0, 0]) == ([0, 1, 2, 3, 4, 5], 2)


def test_a_clock_that_is_an_hour_off_for_good_is_anchored():
    assert play([0, 0, -3600, -3600]) == ([0, 1, 2, 3], 1)
    assert play([3600, 3600, 3600]) == ([0, 1, 2], 1)


def test_a_small_correction_is_counted_and_followed():
    assert play([0, 0, 0, -2, -2]) == ([0, 1, 2, 1, 2], 1)


def test_old_data_from_a_buffer_keeps_its_time():
    assert play([-500, -500, -400, 0]) == ([-500, -499, -398, 3], 0)


def test_a_right_source_gets_its_own_time_back_once_our_clock_is_put_right():
    clock = Clock()
    for i, behind_s in enumerate([3600, 3600, 0]):
        stamp = START_NS + i * SECOND
        clock.place(stamp, stamp + SECOND, stamp + (1 - behind_s) * SECOND)
        assert clock.offset_ns == -behind_s * SECOND


def test_the_backlog_of_a_source_that_is_ahead_keeps_its_offset():
    clock = Clock(-30 * SECOND)
    for late_s in range(40, -1, -1):
        end_ns = START_NS + (30 - late_s) * SECOND
        clock.place(end_ns - SECOND, end_ns, START_NS)
        assert clock.offset_ns == -30 * SECOND
