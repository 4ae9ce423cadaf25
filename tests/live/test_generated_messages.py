"""Generated messages with odd values in them, of which at least ten thousand must be refused."""

import random
from collections import Counter
from contextlib import suppress

import grpc
import numpy as np
from google.protobuf import message_factory

import scenes
from groundwatch import wire
from groundwatch.client import Client, Samples
from groundwatch.v1 import adaptation_pb2, console_pb2, events_pb2
from servers import Service

ODD = {
    int: [0, 1, 7, -1, 2**31 - 1, 2**32 - 1, 2**63 - 1, -(2**63), scenes.START_NS, 2**62 - 1],
    float: [0.0, -1.0, 1e-300, 49.0, 20_000.0, 1e308, float("nan"), float("inf")],
    str: ["", "geo01", "cam1", "zone01", "\0", "\x1f", "é" * 300, "{p0}", "1-1,1-1", "start"],
    bool: [True, False],
}


def spoil(rng, message):
    field = rng.choice(message.DESCRIPTOR.fields)
    value = getattr(message, field.name)
    if field.is_repeated:
        if rng.random() < 0.1 or not value:
            del value[:]
        elif field.message_type:
            spoil(rng, rng.choice(value))
        else:
            value[rng.randrange(len(value))] = rng.choice(ODD[float])
    elif isinstance(value, bytes):
        cut = rng.randrange(len(value) + 1)
        setattr(
            message, field.name, value[:cut] + rng.randbytes(rng.choice((0, 9, 200))) + value[cut:] * rng.randrange(2)
        )
    else:
        try:
            setattr(message, field.name, rng.choice(ODD[type(value)]))
        except ValueError:  # It does not fit the field's type.
            message.ClearField(field.name)


def generate(rng):
    """A method, and the messages of one call."""
    if rng.random() < 0.25:
        services = [
            each
            for module in (adaptation_pb2, console_pb2, events_pb2)
            for each in module.DESCRIPTOR.services_by_name.values()
        ]
        method = rng.choice([m for s in services for m in s.methods if m.input_type.fields and not m.server_streaming])
        path, messages = (
            f"{method.containing_service.name}/{method.name}",
            [message_factory.GetMessageClass(method.input_type)()],
        )
    elif rng.random() < 0.7:
        path, values = "SeismicService/StreamSamples", np.sin(np.arange(200.0))
        messages = [wire.sample_chunk(Samples(scenes.START_NS + i * 2 * scenes.SECOND, 100, values)) for i in range(2)]
    else:
        path, frames = "FlowService/StreamVideo", scenes.walk_past_frames(seconds=2, fps=2)
        messages = [wire.video_chunk(frames[:1]), wire.video_chunk(frames[1:2])]
    for number, message in enumerate(messages * ("Stream" in path), 1):
        message.source, message.sequence = "cam2" if "Video" in path else "geo02", number
    for _ in range(rng.randint(1, 3)):
        spoil(rng, messages[-1] if rng.random() < 0.7 else messages[0])
    return f"/groundwatch.v1.{path}", [each.SerializeToString() for each in messages]


def test_they_crash_nothing(stack, tmp_path, recording):
    up = stack.enter_context(Service(tmp_path, "up", recording / "site.yaml", "--data", tmp_path / "data"))
    rng, codes = random.Random(0), Counter()

    def send(channel):
        for path, messages in (generate(rng) for _ in range(16_000)):
            call = channel.stream_stream(path)(iter(messages))
            with suppress(grpc.RpcError):
                list(call)
            codes[call.code().name] += 1

    with grpc.insecure_channel(up.address) as channel:
        send(channel)
    assert "Traceback" not in up.log.read_text()
    assert codes.total() - codes["OK"] >= 10_000
    assert set(codes) == {"OK", "INVALID_ARGUMENT", "NOT_FOUND", "RESOURCE_EXHAUSTED"}, codes
    with Client(up.address) as client:
        client.set_arming("zone01", None)
        assert client.status().model_version == 1
