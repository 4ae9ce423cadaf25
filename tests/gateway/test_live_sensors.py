"""The gateway against a real RTSP server, and SeedLink and UDP senders."""

import json
import signal
import socket
import subprocess
import sys
import time
import urllib.request

import pytest

import scenes
from groundwatch.client import Client
from groundwatch.event_text import state_label
from groundwatch.simulator.files import write_recording
from groundwatch.simulator.geophone import record
from receivers import Subscriber
from sensors import PASSWORD, Camera, Mediamtx, SeedLinkServer, Shake
from servers import Mosquitto, Service, groundwatch, start_all, wait_for

SCENE = scenes.walk_past(seconds=16, rate_hz=100, at_s=8)


@pytest.fixture
def hardware(stack, tmp_path, monkeypatch):
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORD)
    write_recording(SCENE, tmp_path / "filmed")
    rtsp, values = stack.enter_context(Mediamtx(tmp_path)), record(SCENE, "geo01")
    players = (Camera(tmp_path / "filmed/cam1.mp4", rtsp), SeedLinkServer(values), Shake(values))
    camera, seedlink, shake = map(stack.enter_context, players)
    region = {"cam": list(SCENE.zones["zone01"].regions["cam1"])}
    site = {
        "version": 1,
        "health_delay_s": 1,
        "geophones": {"linked": {"url": seedlink.url}, "cast": {"url": shake.url}},
        "cameras": {"cam": {"url": rtsp.url, "width": 480, "height": 200}},
        "zones": {"a": {"geophone": "linked", "regions": region}, "b": {"geophone": "cast", "regions": region}},
    }
    wait_for(lambda: "is publishing" in rtsp.log.read_text() or "is available" in rtsp.log.read_text())
    return site, rtsp, camera, seedlink, shake


def saved(site, folder):
    (folder / "site.yaml").write_text(json.dumps(site))
    return folder / "site.yaml"


def test_from_sensors_to_mqtt_through_a_stall_and_a_restart(stack, tmp_path, hardware):
    site, rtsp, _, seedlink, shake = hardware
    (broker,) = start_all(stack, Mosquitto(tmp_path))
    heard = stack.enter_context(Subscriber(broker.port))
    site["alerts"] = {"mqtt": {"url": f"mqtt://127.0.0.1:{broker.port}"}}
    up = stack.enter_context(Service(tmp_path, "up", saved(site, tmp_path), "--record", tmp_path / "saved"))
    client = stack.enter_context(Client(up.address))

    def until_all_are(state):
        wait_for(lambda: {state_label(each) for each in client.status().sources} == {state}, 45)

    until_all_are("ok")
    wait_for(lambda: {each["zone"] for each in heard.events(change="start")} == {"a", "b"}, 45)

    rtsp.signal(signal.SIGSTOP)  # It still accepts connections, and then says nothing.
    seedlink.stalled = shake.stalled = True
    until_all_are("offline")
    wait_for(lambda: heard.latest("groundwatch/site/zone/a/mode") == "blind")
    rtsp.signal(signal.SIGCONT)
    seedlink.stalled = shake.stalled = False
    until_all_are("ok")
    assert sorted(each["source"] for each in heard.events(state="offline")) == ["cam", "cast", "linked"]

    rtsp.kill()
    for sender in (seedlink, shake):
        sender.stop()
    wait_for(
        lambda: up.metric("gateway_connected", source="cam") + up.metric("gateway_connected", source="linked") == 0
    )
    for each in (rtsp, seedlink, shake):
        each.start()
    restarted_ns, fused = time.time_ns(), set()
    for score in client.scores(timeout_s=45):
        fused |= {score.zone} if score.mode == 1 and score.time_ns > restarted_ns else set()
        if len(fused) == 2:
            break
    assert any(command.startswith("DATA ") for command in seedlink.commands)

    request = urllib.request.Request(f"{up.console}/api/layout", headers={"X-Groundwatch": "1"})
    shown = (
        urllib.request.urlopen(request).read()
        + urllib.request.urlopen(f"http://127.0.0.1:{up.metrics_port}/metrics").read()
    )
    rtsp.signal(signal.SIGSTOP)
    assert up.stop() == 0
    public = shown.decode() + up.log.read_text() + str(heard.heard) + (tmp_path / "saved/site.yaml").read_text()
    assert "ss#word" not in public and "ss%23word" not in public and "Traceback" not in public

    found = [
        json.loads(line)
        for line in groundwatch("detect", tmp_path / "saved", "--json", "--windows").stdout.splitlines()
    ]
    assert {each["zone"] for each in found if each["mode"] == "fused" and each["score"] > 0.9} == {"a", "b"}


READ_AND_EXIT = """
import asyncio, atexit, sys, threading
from groundwatch.gateway.rtsp import read_camera

async def read():
    await anext(read_camera(sys.argv[1], 0))

atexit.register(lambda: print(threading.active_count()))
asyncio.run(read())
"""


def test_no_reader_is_left_inside_ffmpeg_when_python_ends(hardware):
    command = [sys.executable, "-c", READ_AND_EXIT, hardware[1].url]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "1\n"


def test_a_probe_says_what_is_wrong_with_each_source(stack, tmp_path, hardware):
    site, rtsp, _, seedlink, _ = hardware
    closed = stack.enter_context(socket.socket())
    closed.bind(("127.0.0.1", 0))
    site["geophones"] |= {
        "slow": {"url": seedlink.url, "rate_hz": 200},
        "miscoded": {"url": seedlink.url.replace("R1234", "R9")},
        "skewed": {"url": stack.enter_context(Shake(record(SCENE, "geo01"), clock_s=30)).url},
        "away": {"url": f"seedlink://127.0.0.1:{closed.getsockname()[1]}/AM.R1234.00.EHZ"},
    }
    site["cameras"] |= {
        "resized": {"url": rtsp.url, "width": 640, "height": 360},
        "locked": {"url": rtsp.url.replace("viewer", "nobody"), "width": 480, "height": 200},
    }
    site["zones"] = {name: {"geophone": name} for name in site["geophones"]}
    site["zones"] |= {name: {"regions": {name: [0, 0, 50, 50]}} for name in site["cameras"]}
    result = groundwatch("check", saved(site, tmp_path), "--probe", "--json", check=False)
    problems = {each["source"]: " ".join(each["problems"]) for each in json.loads(result.stdout)["sources"]}
    assert result.returncode == 1 and problems["cast"] == problems["linked"] == problems["cam"] == ""
    for name, words in {
        "slow": "its rate is 100 Hz",
        "miscoded": "check the codes",
        "skewed": "clock_offset_s: -30",
        "away": "unreachable",
        "resized": "it is 480x200",
        "locked": "user name or password",
    }.items():
        assert words in problems[name]
