"""Bad messages are refused by name, and harm no other stream."""

import queue
from dataclasses import replace

import grpc
import numpy as np
import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from groundwatch import wire
from groundwatch.client import Client, Frame, Samples
from groundwatch.v1.sensors_pb2_grpc import SeismicServiceStub
from scenes import SECOND, START_NS
from servers import Service

GOOD = Samples(START_NS, 100, np.random.default_rng(0).normal(size=100))
INVALID = grpc.StatusCode.INVALID_ARGUMENT


@pytest.fixture(scope="module")
def up(tmp_path_factory, recording):
    folder = tmp_path_factory.mktemp("up")
    with Service(folder, "up", recording / "site.yaml", "--data", folder / "data") as service:
        yield service


@pytest.fixture(scope="module")
def good_stream(up):
    """Sends one more second on a stream that stays open, and returns the acknowledgement."""
    outbox, sent = queue.Queue(), []
    with grpc.insecure_channel(up.address) as channel:
        acks = SeismicServiceStub(channel).StreamSamples(iter(outbox.get, None))

        def send(again=False):
            if not again:
                sent.append(wire.sample_chunk(replace(GOOD, start_ns=START_NS + len(sent) * SECOND)))
                sent[-1].source, sent[-1].sequence = "geo02", len(sent)
            outbox.put(sent[-1])
            ack = next(acks)
            assert ack.sequence == len(sent)
            return ack

        yield send
        outbox.put(None)


@pytest.mark.parametrize(
    ("source", "content", "code", "message"),
    [
        ("geo01", replace(GOOD, values=np.array([1, np.nan])), INVALID, "sample 1 is nan"),
        ("geo01", replace(GOOD, rate_hz=0), INVALID, "rate is 0 Hz"),
        ("geo01", replace(GOOD, rate_hz=np.nan), INVALID, "rate is nan Hz"),
        ("geo01", replace(GOOD, values=np.empty(0)), INVALID, "no samples"),
        ("geo01", replace(GOOD, start_ns=1_735_689_600), INVALID, "not in nanoseconds"),
        ("geo01", replace(GOOD, values=np.zeros(7000)), grpc.StatusCode.RESOURCE_EXHAUSTED, "limit is 60 s"),
        ("geo99", GOOD, grpc.StatusCode.NOT_FOUND, "no geophone called 'geo99'"),
        ("cam9", [Frame(START_NS, "jpeg", b"x")], grpc.StatusCode.NOT_FOUND, "no camera called 'cam9'"),
        ("cam1", [Frame(START_NS, "gray", b"abc", True, 64, 48)], INVALID, "3072 bytes, not 3"),
        ("cam1", [Frame(START_NS, "jpeg", b"not a picture")], INVALID, "cannot be decoded as jpeg"),
        ("cam1", [Frame(START_NS, "h264", b"not a picture")], INVALID, "cannot be decoded as h264"),
        (
            "cam1",
            [Frame(START_NS, "gray", b"x", True, 50_000, 50_000)],
            grpc.StatusCode.RESOURCE_EXHAUSTED,
            "over the limit",
        ),
    ],
)
def test_a_bad_message_ends_only_its_own_stream(up, good_stream, source, content, code, message):
    before = good_stream()
    with Client(up.address) as client, pytest.raises(grpc.RpcError) as caught:
        (client.send_samples if source.startswith("geo") else client.send_video)(source, [content])
    assert caught.value.code() == code and message in caught.value.details()
    # An unknown source may be known after a roll-out, so its message is not to be dropped.
    assert dict(caught.value.trailing_metadata()).get(wire.BAD_SEQUENCE) == (None if code.name == "NOT_FOUND" else "1")
    assert good_stream().stored_until_ns == before.stored_until_ns + SECOND


def test_a_repeat_is_skipped_and_the_resume_point_keeps_the_history(good_stream):
    ack = [good_stream() for _ in range(10)][-1]
    assert good_stream(again=True) == ack
    assert ack.sequence - ack.resume_sequence in (6, 7)


def test_a_raw_1080p_frame_fits_in_a_message(up):
    with Client(up.address) as client:
        assert (
            client.send_video("cam2", [[Frame(START_NS, "gray", bytes(1920 * 1080), True, 1920, 1080)] * 3]).sequence
            == 1
        )


def test_reflection_and_bad_cursors(up):
    with grpc.insecure_channel(up.address) as channel:
        assert {"groundwatch.v1.EventService", "grpc.health.v1.Health"} <= set(
            ProtoReflectionDescriptorDatabase(channel).get_services()
        )
    with Client(up.address) as client, pytest.raises(grpc.RpcError, match="cursor is not one"):
        next(client.events("nonsense"))
