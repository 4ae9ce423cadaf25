"""A recording through real processes gives what `detect` gives."""

import json
import subprocess

import pytest

from groundwatch.client import Client
from groundwatch.grid import to_text
from groundwatch.v1.events_pb2 import FUSED, SEISMIC, AlarmEvent
from groundwatch.wire import to_mode
from servers import GROUNDWATCH, Service, groundwatch, start_all, wait_for


@pytest.fixture(scope="module")
def detected(recording):
    return [json.loads(line) for line in groundwatch("detect", recording, "--json", "--windows").stdout.splitlines()]


def separate_services(stack, tmp_path, recording, redis, *fusion_options):
    common = ("--site", recording / "site.yaml", "--redis", redis.url, "--partitions", 2)
    options = {"seismic": (), "flow": (), "fusion": fusion_options}
    return start_all(stack, *(Service(tmp_path, "serve", name, *common, *more) for name, more in options.items()))


def assert_same_as_detect(client, scores, detected):
    expected = {(line["zone"], line["time_utc"]): line for line in detected if line["type"] == "window"}
    while expected:
        score = next(scores)
        line = expected.pop((score.zone, to_text(score.time_ns)))
        assert (score.score, to_mode(score.mode).label) == (
            pytest.approx(line["score"], abs=2e-4),
            line["mode"],
        )
    alarms = sorted(
        (a["zone"], a["start_utc"], a["raised_utc"], a["end_utc"], a["mode"]) for a in detected if a["type"] == "alarm"
    )

    def ended():
        found = list(client.alarms())
        return not any(alarm.active for alarm in found) and found

    assert alarms == sorted(
        (a.zone, *map(to_text, (a.start_ns, a.raised_ns, a.end_ns)), to_mode(a.mode).label) for a in wait_for(ended)
    )


@pytest.mark.parametrize(("speed", "chunk_s"), [(0, 0.04), (0, 7), (12, 0.5)])
def test_any_chunk_size_and_speed_give_the_same_alarms(stack, tmp_path, recording, detected, speed, chunk_s):
    # On a busy machine a process can stall for longer than the default deadline.
    (tmp_path / "site.yaml").write_text((recording / "site.yaml").read_text() + "deadline_s: 30\n")
    up = stack.enter_context(Service(tmp_path, "up", tmp_path / "site.yaml"))
    client = stack.enter_context(Client(up.address))
    scores = client.scores(timeout_s=90)
    groundwatch("gateway", recording, "--server", up.address, "--keep-time", "--speed", speed, "--chunk", chunk_s)
    assert_same_as_detect(client, scores, detected)


def test_separate_services_with_triton_survive_a_reconnect(stack, tmp_path, recording, detected, redis, triton):
    site = tmp_path / "site.yaml"
    site.write_text((recording / "site.yaml").read_text() + "deadline_s: 30\n")
    seismic, flow, fusion = separate_services(stack, tmp_path, tmp_path, redis, "--triton", triton.address)
    client = stack.enter_context(Client(fusion.address))
    scores, events = client.scores(timeout_s=90), client.events(timeout_s=90)
    addresses = ("--server", seismic.address, "--flow-server", flow.address)
    gateway = subprocess.Popen([*GROUNDWATCH, "gateway", recording, *addresses, "--keep-time", "--speed", "6"])
    stack.callback(gateway.kill)

    events = (event for event in events if event.HasField("alarm"))
    first = next(events)
    assert (first.alarm.change, first.alarm.alarm.mode, first.alarm.alarm.model_version) == (
        AlarmEvent.START,
        FUSED,
        1,
    )
    for service in (seismic, flow):
        service.kill()
    start_all(stack, seismic, flow)
    assert gateway.wait(60) == 0
    assert_same_as_detect(client, scores, detected)
    assert flow.metric("mistimed_windows_total", outcome="repeated") > 0
    assert next(client.events("start")).id == first.id
    assert next(client.events(first.cursor)).id == next(events).id


def test_footsteps_alarm_while_the_cameras_are_down_and_alarms_outlast_a_restart(stack, tmp_path, recording):
    up = stack.enter_context(Service(tmp_path, "up", recording / "site.yaml", "--data", tmp_path / "data"))
    client = stack.enter_context(Client(up.address))
    events = client.events(timeout_s=60)
    groundwatch("gateway", recording, "--server", up.address, "--speed", 0, "--only", "geo01")
    alarm = next(event.alarm.alarm for event in events if event.HasField("alarm"))
    assert (alarm.zone, alarm.mode) == ("zone01", SEISMIC)
    assert wait_for(lambda: up.metric("alarms_total", mode="seismic")) == 1
    assert up.stop() == 0
    with Client(up.start().address) as client:
        assert [each.id for each in client.alarms("zone01")] == [alarm.id]
        assert list(client.alarms("zone02")) == list(client.alarms(until_ns=alarm.start_ns)) == []
