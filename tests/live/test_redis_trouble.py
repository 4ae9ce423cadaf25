import shutil

import psutil

from groundwatch.client import Client
from servers import GROUNDWATCH, Redis, Server, Service, start_all, wait_for


def test_up_ends_with_an_error_when_its_private_redis_dies(stack, tmp_path, recording):
    (up,) = start_all(stack, Service(tmp_path, "up", recording / "site.yaml", "--data", tmp_path / "data"))
    next(each for each in psutil.Process(up.process.pid).children(recursive=True) if "redis" in each.name()).kill()
    assert up.process.wait(60) == 1
    assert "error: Redis stopped; see" in up.log.read_text() and "Traceback" not in up.log.read_text()


def test_a_redis_that_cannot_write_to_its_disk_is_waited_out(stack, tmp_path, recording):
    (redis,) = start_all(stack, Redis(tmp_path, "--save", "3600 1"))
    (up,) = start_all(stack, Service(tmp_path, "up", recording / "site.yaml", "--redis", redis.url))
    shutil.rmtree(redis.client.config_get("dir")["dir"])
    redis.client.bgsave()
    wait_for(lambda: "disk" in up.log.read_text())

    replay = [*GROUNDWATCH, "gateway", recording, "--server", up.address, "--speed", 0]
    gateway = stack.enter_context(Server(replay, tmp_path, "gateway"))
    wait_for(lambda: "trying on" in gateway.log.read_text())
    redis.client.config_set("stop-writes-on-bgsave-error", "no")
    client = stack.enter_context(Client(up.address))
    assert wait_for(lambda: list(client.alarms())) and gateway.process.wait(60) == 0
    assert "Traceback" not in up.log.read_text()
