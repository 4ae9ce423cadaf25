"""The cluster's rows of field faults, and Redis Cluster."""

import asyncio
import queue
import subprocess
import time

import grpc
import numpy as np
import pytest
import yaml

from groundwatch import wire
from groundwatch.channels import Target
from groundwatch.client import Client, Samples
from groundwatch.serving.process import running
from groundwatch.settings import Settings
from groundwatch.site import load_site
from groundwatch.store.keys import Partition
from groundwatch.v1.events_pb2 import AlarmEvent
from groundwatch.v1.sensors_pb2_grpc import SeismicServiceStub
from scenes import SECOND, START_NS
from servers import GROUNDWATCH, Redis, Service, free_port, groundwatch, listens, start_all, wait_for


def serve(tmp_path, name, recording, redis, *options):
    return Service(tmp_path, "serve", name, "--site", recording / "site.yaml", "--redis", redis.url, *options)


def test_everything_runs_on_a_redis_cluster_of_three_nodes(stack, tmp_path, recording):
    buses = [free_port() for _ in range(3)]
    nodes = start_all(stack, *(Redis(tmp_path, "--cluster-enabled", "yes", "--cluster-port", bus) for bus in buses))
    for i, node in enumerate(nodes):
        node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", i * 16384 // 3, (i + 1) * 16384 // 3 - 1)
        node.client.execute_command("CLUSTER", "MEET", "127.0.0.1", nodes[0].port, buses[0])
    wait_for(lambda: all("cluster_state:ok" in str(node.client.execute_command("CLUSTER", "INFO")) for node in nodes))
    start_all(stack, serve(tmp_path, "fusion", recording, nodes[1]))
    (up,) = start_all(stack, Service(tmp_path, "up", recording / "site.yaml", "--redis", nodes[0].url))
    client = stack.enter_context(Client(up.address))
    events = client.events(timeout_s=60)
    groundwatch("gateway", recording, "--server", up.address, "--speed", 0)
    alarm = next(each.alarm.alarm for each in events if each.alarm.change == AlarmEvent.END)
    assert client.give_verdict(alarm.id, True).person and client.acknowledge(alarm.id).by
    assert not client.set_arming("zone01", False).armed and client.status().model_version == 1
    assert all(node.client.dbsize() for node in nodes) and "Traceback" not in up.log.read_text()


def test_a_third_scorer_gets_work_and_a_new_site_file_rolls_out(stack, tmp_path, recording, redis):
    site = yaml.safe_load((recording / "site.yaml").read_text())
    site["zones"]["added"] = {"geophone": "geo01"}
    del site["zones"]["zone01"]["regions"]["cam2"]
    (tmp_path / "site.yaml").write_text(yaml.safe_dump(site))
    old = start_all(
        stack, *(serve(tmp_path, name, recording, redis) for name in ("seismic", "flow", "fusion", "fusion"))
    )
    (third,) = start_all(stack, serve(tmp_path, "fusion", tmp_path, redis))
    wait_for(lambda: sorted(each.metric("partitions") for each in (*old[2:], third)) == [1, 1, 2])

    client = stack.enter_context(Client(third.address))
    events = client.events(timeout_s=90)
    targets = ("--server", old[0].address, "--flow-server", old[1].address)
    gateway = subprocess.Popen([*GROUNDWATCH, "gateway", recording, *targets, "--speed", "2"])
    stack.callback(gateway.kill)
    alarm = next(each.alarm.alarm for each in events if each.alarm.alarm.zone == "zone01")
    for service in old:  # In mid-alarm.
        assert service.stop() == 0
    for service in old[:2]:
        service.command[service.command.index("--site") + 1] = str(tmp_path / "site.yaml")
    start_all(stack, *old[:2])
    assert gateway.wait(90) == 0
    wait_for(lambda: list(client.alarms("added")))
    assert [each.id for each in client.alarms("zone01")] == [alarm.id]


def test_windows_trimmed_from_a_queue_are_counted_and_scoring_goes_on(stack, tmp_path, recording, redis):
    site = tmp_path / "site.yaml"
    site.write_text("version: 1\ngeophones: {geo: {}}\nzones: {a: {geophone: geo}}\n")
    (seismic,) = start_all(stack, serve(tmp_path, "seismic", tmp_path, redis, "--partitions", 1))
    with Client(seismic.address) as client:
        client.send_samples("geo", [Samples(START_NS, 100, np.random.default_rng(0).normal(size=3000))])
    trimmed = redis.client.xtrim(Partition(0).queue, 20, approximate=False)
    (fusion,) = start_all(stack, serve(tmp_path, "fusion", tmp_path, redis))
    wait_for(lambda: fusion.metric("scored_windows_total") == 20 and fusion.metric("backlog_windows") == 0)
    assert fusion.metric("lost_windows_total") == trimmed > 0


def test_a_quiet_stream_stays_open_and_a_fifth_stream_is_refused(stack, tmp_path, recording, redis):
    (seismic,) = start_all(stack, serve(tmp_path, "seismic", recording, redis))
    stub = SeismicServiceStub(stack.enter_context(Target(seismic.address).open()))

    def stream():
        outbox = queue.Queue()
        stack.callback(outbox.put, None)
        acks = stub.StreamSamples(iter(outbox.get, None))

        def send(sequence):
            chunk = wire.sample_chunk(Samples(START_NS + sequence * SECOND, 100, np.arange(100.0)))
            chunk.source, chunk.sequence = "geo01", sequence
            outbox.put(chunk)
            return next(acks).sequence

        return send

    senders = [stream() for _ in range(5)]
    assert [send(1) for send in senders[:4]] == [1] * 4
    with pytest.raises(grpc.RpcError, match="4 streams open"):
        senders[4](1)
    time.sleep(11)  # Five keepalive pings.
    assert senders[0](2) == 2


async def test_a_dead_background_task_takes_the_health_check_with_it(recording, redis, monkeypatch):
    async def fail(_):
        await asyncio.sleep(0.2)
        raise ZeroDivisionError

    monkeypatch.setattr("groundwatch.fusion.scorer.PartitionScorer.run", fail)
    settings = Settings(redis.url, metrics_port=free_port())
    with pytest.raises(ExceptionGroup) as caught:
        async with running(["fusion"], load_site(recording / "site.yaml"), settings) as process:
            assert listens(settings.metrics_port)
            await asyncio.sleep(30)
    assert caught.group_contains(ZeroDivisionError) and not listens(settings.metrics_port) and not listens(process.port)
