"""Short versions of the runs in benchmarks/faults.py."""

import pytest

import scenes
from cluster import Cluster
from groundwatch.simulator.files import write_recording
from updates import churn


@pytest.mark.timeout(400)
def test_faults_and_model_changes_lose_no_window_and_no_alarm(stack, tmp_path):
    recording = tmp_path / "recording"
    write_recording(scenes.walk_past(seconds=110, geophones=4, fps=4, rate_hz=100, at_s=10), recording)
    cluster = Cluster(stack, tmp_path, recording / "site.yaml", ("seismic", "flow", "fusion"))
    gateway = cluster.replay(recording)
    for name, fault in (("seismic", "killed"), ("fusion", "paused"), ("flow", "cut off"), ("redis", "killed")):
        cluster.disturb(name, fault, zones=4)
    churn(cluster, updates=1)
    assert gateway.wait(120) == 0
    counts, wrong = cluster.compare(recording)
    assert counts["alarms"] and not any(wrong.values()), (counts, wrong)
