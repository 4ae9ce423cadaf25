import time

import pytest

from groundwatch.errors import Unavailable
from groundwatch.gateway.rtsp import until_stalled


def test_the_frame_that_a_timeout_flushes_is_not_passed_on(monkeypatch):
    now_s = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now_s[0])

    def frames():
        for wait_s in (0.1, 4.0, 4.0, 5.0):
            now_s[0] += wait_s
            yield wait_s

    passed = []
    with pytest.raises(Unavailable, match="nothing for 5 s"):
        for frame in until_stalled(frames()):
            passed.append(frame)
    assert passed == [0.1, 4.0, 4.0]
