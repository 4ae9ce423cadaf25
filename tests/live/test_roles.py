"""Every role against every RPC and every route."""

import ssl
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc
import numpy as np
import pytest
from google.protobuf import descriptor_pool
from grpc_health.v1 import health_pb2, health_pb2_grpc

from groundwatch.client import Client, Samples
from groundwatch.console.routes import Routes
from groundwatch.security.secrets import Credential
from groundwatch.store.connection import Store
from scenes import START_NS
from servers import ROOT, Service, groundwatch, wait_for

Code = grpc.StatusCode
ROLES = ("nobody", "forged", "field", "operator")
METHODS = [
    method
    for path in sorted((ROOT / "protos/groundwatch/v1").glob("*.proto"))
    for service in descriptor_pool.Default().FindFileByName(f"groundwatch/v1/{path.name}").services_by_name.values()
    for method in service.methods
]


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    groundwatch("credentials", folder, "--gateway", "field=geo01,cam1")
    return folder


@pytest.fixture(scope="module")
def up(tmp_path_factory, recording, secrets):
    folder = tmp_path_factory.mktemp("up")
    with Service(folder, "up", recording / "site.yaml", "--data", folder, "--secrets", secrets / "server") as service:
        yield service


def header(secrets, role):
    token = "0" * 48 if role == "forged" else role != "nobody" and Credential.load(secrets / f"{role}.json").token
    return [("authorization", f"Bearer {token}")] if token else []


@pytest.fixture
def channel(up, secrets):
    with grpc.secure_channel(
        up.address, grpc.ssl_channel_credentials((secrets / "server/ca.pem").read_bytes())
    ) as opened:
        yield opened


@pytest.mark.parametrize("role", ROLES)
def test_rpcs(channel, secrets, role):
    for method in METHODS:
        call = channel.stream_stream(f"/{method.containing_service.full_name}/{method.name}")(
            iter([b""] * (not method.client_streaming)), metadata=header(secrets, role), timeout=20
        )
        if method.server_streaming and not method.client_streaming and role == "operator":
            call.initial_metadata()
            assert call.cancel(), method.name
            continue
        with suppress(grpc.RpcError):
            list(call)
        allowed = role == ("field" if method.client_streaming else "operator")
        refusal = Code.UNAUTHENTICATED if role in ("nobody", "forged") else Code.PERMISSION_DENIED
        assert call.code() in ((Code.OK, Code.NOT_FOUND, Code.INVALID_ARGUMENT) if allowed else (refusal,)), method.name
    assert len(METHODS) > 15


@pytest.mark.parametrize("role", ROLES)
def test_routes(up, secrets, redis, role):
    context = ssl.create_default_context(cafile=secrets / "server/ca.pem")
    for route in Routes(Store(redis.client, []), None, None).table():
        path = (
            f"{route.prefix}/main.js" if hasattr(route, "prefix") else route.path.replace("{id:[0-9a-f]{16}}", "0" * 16)
        )
        headers = dict(header(secrets, role)) | {"X-Groundwatch": "1"}
        url = up.console.replace("http", "https") + path
        try:
            status = urllib.request.urlopen(
                urllib.request.Request(url, headers=headers, method=getattr(route, "method", "GET")), context=context
            ).status
        except urllib.error.HTTPError as error:
            status = error.code
        assert status in {"operator": (200, 400, 404), "field": (403,)}.get(role, (401,)), path


def test_a_gateway_sends_only_its_own_sources_and_only_until_it_is_revoked(up, secrets, tmp_path):
    groundwatch("credentials", secrets, "--gateway", "hut=geo02")
    samples = [Samples(START_NS, 100, np.arange(100.0))]
    with Client(up.address, secrets / "hut.json") as client:
        assert client.send_samples("geo02", samples).sequence == 1
        with pytest.raises(grpc.RpcError, match="may not send 'geo01'"):
            client.send_samples("geo01", samples)
        groundwatch("credentials", secrets, "--revoke", "hut")
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            client.send_samples("geo02", samples)


def test_revoking_ends_calls_that_are_open(up, secrets):
    groundwatch("credentials", secrets, "--gateway", "shed=geo02", "--operator", "night")
    noise = np.random.default_rng(0).normal(size=(200, 50))

    def chunks(first):
        return (Samples(START_NS + (600 + i) * 500_000_000, 100, noise[i]) for i in range(first, first + 100))

    with Client(up.address, secrets / "shed.json") as gateway, Client(up.address, secrets / "night.json") as operator:
        scores = operator.scores(timeout_s=30)

        def sending():
            yield from chunks(0)
            wait_for(lambda: up.metric("scored_windows_total"))
            groundwatch("credentials", secrets, "--revoke", "shed", "--revoke", "night")
            yield from chunks(100)

        with ThreadPoolExecutor() as pool:
            watching = pool.submit(list, scores)
            with pytest.raises(grpc.RpcError, match="has been revoked"):
                gateway.send_samples("geo02", sending())
            with Client(up.address, secrets / "field.json") as other:
                other.send_samples("geo01", chunks(100))
            with pytest.raises(grpc.RpcError, match="has been revoked"):
                watching.result()


def test_health_is_open_and_plain_text_is_not(up, channel):
    assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status == 1
    with Client(up.address) as client, pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
        client.status()


def test_listening_beyond_loopback_needs_secrets(recording, tmp_path):
    result = groundwatch("up", recording / "site.yaml", "--host", "0.0.0.0", "--data", tmp_path, check=False)
    assert result.returncode == 1 and "groundwatch credentials" in result.stderr
