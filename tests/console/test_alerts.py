import hashlib
import hmac
import json
import time

import yaml

from groundwatch.client import Client
from receivers import Subscriber, Webhooks
from servers import Mosquitto, Service, groundwatch, start_all, wait_for


def up_with(tmp_path, recording, **more):
    site = yaml.safe_load((recording / "site.yaml").read_text()) | {"deadline_s": 1, "health_delay_s": 1} | more
    (tmp_path / "site.yaml").write_text(yaml.safe_dump(site))
    return Service(tmp_path, "up", tmp_path / "site.yaml", env={"SECRET": "shared"})


def test_webhooks_are_signed_outlast_a_crash_and_do_not_wait_for_each_other(stack, tmp_path, recording):
    hooks = stack.enter_context(Webhooks())
    hooks.statuses["/dead"] = 503
    alerts = {
        "webhooks": [{"url": hooks.url + path, "secret": "${SECRET}"} for path in ("/dead", "/alive")],
        "heartbeat": {"url": f"{hooks.url}/beat", "every_s": 0.2},
    }
    up = stack.enter_context(up_with(tmp_path, recording, alerts=alerts))
    wait_for(lambda: hooks.taken("/alive", state="never_connected"))
    assert hooks.taken("/beat") == []
    groundwatch("gateway", recording, "--server", up.address, "--speed", 0)
    (alarm,) = wait_for(lambda: hooks.taken("/alive", change="start", zone="zone01"))
    _, headers, body, _ = next(post for post in hooks.posts if post[0] == "/alive")
    signed = hmac.new(b"shared", f"{headers['Groundwatch-Timestamp']}.".encode() + body, hashlib.sha256)
    assert headers["Groundwatch-Signature"] == f"sha256={signed.hexdigest()}"

    with Client(up.address) as client:
        wait_for(lambda: hooks.taken("/beat") and not client.status().scoring)
    time.sleep(0.3)
    beats = len(hooks.taken("/beat"))
    up.kill()
    hooks.statuses.clear()
    wait_for(lambda: "ready to exit" in (tmp_path / ".groundwatch/site/redis.log").read_text())
    up.start()
    assert wait_for(lambda: hooks.taken("/dead", id=alarm["id"])) == [alarm]
    assert len(hooks.taken("/beat")) == beats


def test_mqtt_discovery_arming_and_last_will(stack, tmp_path, recording):
    (broker,) = start_all(stack, Mosquitto(tmp_path))
    heard, root = stack.enter_context(Subscriber(broker.port)), "groundwatch/a%2F%23"
    mqtt = {"url": f"mqtt://127.0.0.1:{broker.port}", "allow_arming": True}
    up = stack.enter_context(up_with(tmp_path, recording, name="a/#", alerts={"mqtt": mqtt}))
    wait_for(lambda: heard.latest(f"{root}/zone/zone01/armed") == "ON")
    entities = [json.loads(body) for topic, body in heard.heard if topic.startswith("homeassistant/")]
    wait_for(lambda: all(heard.latest(each["state_topic"]) for each in entities))
    heard.publish(next(each for each in entities if each["name"] == "zone01 armed")["command_topic"], "OFF")
    wait_for(lambda: heard.events(type="arming", zone="zone01", armed=False, by="MQTT"))
    wait_for(lambda: heard.events(type="health", source="geo01"))

    broker.kill()
    groundwatch("gateway", recording, "--server", up.address, "--speed", 0)
    heard = stack.enter_context(Subscriber(broker.start().port))
    # The walk came before the disarming, so it still counts.
    wait_for(
        lambda: (
            up.metric("alerts_total", receiver="mqtt", outcome="failed")
            and heard.latest(f"{root}/availability") == "online"
        )
    )
    with Client(up.address) as client:
        wait_for(lambda: list(client.alarms("zone01")))
        assert client.set_arming("zone01", None).armed
    wait_for(lambda: heard.events(type="arming", armed=True))
    up.kill()
    wait_for(lambda: heard.latest(f"{root}/availability") == "offline")


def test_a_zone_off_its_schedule_is_scored_and_raises_nothing(stack, tmp_path, recording):
    zones = yaml.safe_load((recording / "site.yaml").read_text())["zones"]
    zones["zone01"]["armed"] = "12:00-13:00"
    up = stack.enter_context(up_with(tmp_path, recording, zones=zones, timezone="UTC"))
    client = stack.enter_context(Client(up.address))
    scores = client.scores(timeout_s=60)
    groundwatch("gateway", recording, "--server", up.address, "--speed", 0, "--keep-time")
    own = (score.score for score in scores if score.zone == "zone01")
    assert sum(next(own) > 0.9 for _ in range(70)) > 20
    assert list(client.alarms("zone01")) == []
