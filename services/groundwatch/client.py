"""A small client for programs that send sensor data or listen for alarms."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self, TypeVar

from groundwatch import wire
from groundwatch.channels import DEFAULT_ADDRESS, Target
from groundwatch.security.secrets import Credential
from groundwatch.signals import Frame, Samples
from groundwatch.v1 import (
    adaptation_pb2,
    adaptation_pb2_grpc,
    console_pb2,
    console_pb2_grpc,
    events_pb2,
    events_pb2_grpc,
    sensors_pb2,
    sensors_pb2_grpc,
)
from groundwatch.v1.adaptation_pb2 import Models, Verdict
from groundwatch.v1.console_pb2 import Acknowledgement, Status
from groundwatch.v1.events_pb2 import Alarm, Arming, Event, Score
from groundwatch.v1.sensors_pb2 import Ack

__all__ = [
    "Ack",
    "Acknowledgement",
    "Alarm",
    "Arming",
    "Client",
    "Event",
    "Frame",
    "Models",
    "Samples",
    "Score",
    "Status",
    "Verdict",
]

_TIMEOUT_S = 30

Chunk = TypeVar("Chunk", sensors_pb2.SampleChunk, sensors_pb2.VideoChunk)


class Client:
    """Calls raise `grpc.RpcError`, whose `details()` name the cause. It does not reconnect by itself."""

    def __init__(self, address: str = DEFAULT_ADDRESS, credential: str | Path | None = None) -> None:
        """`credential` is a file from `groundwatch credentials`."""
        self._channel = Target(address, Credential.load(Path(credential)) if credential else None).open()
        self._console = console_pb2_grpc.ConsoleServiceStub(self._channel)
        self._events = events_pb2_grpc.EventServiceStub(self._channel)
        self._adaptation = adaptation_pb2_grpc.AdaptationServiceStub(self._channel)

    def send_samples(self, geophone: str, chunks: Iterable[Samples]) -> Ack:
        """Streams until `chunks` ends, and returns the last acknowledgement."""
        stub = sensors_pb2_grpc.SeismicServiceStub(self._channel)
        return _last(stub.StreamSamples(_numbered(geophone, map(wire.sample_chunk, chunks))))

    def send_video(self, camera: str, chunks: Iterable[Sequence[Frame]]) -> Ack:
        stub = sensors_pb2_grpc.FlowServiceStub(self._channel)
        return _last(stub.StreamVideo(_numbered(camera, map(wire.video_chunk, chunks))))

    def events(self, cursor: str = "", timeout_s: float | None = None) -> Iterator[Event]:
        """From now on, after an earlier event's `cursor`, or from `"start"`."""
        call = self._events.Subscribe(events_pb2.SubscribeRequest(cursor=cursor), timeout=timeout_s)
        call.initial_metadata()  # Returns once the subscription stands.
        return call

    def scores(self, timeout_s: float | None = None) -> Iterator[Score]:
        call = self._events.WatchScores(events_pb2.WatchScoresRequest(), timeout=timeout_s)
        call.initial_metadata()
        return (score for batch in call for score in batch.scores)

    def alarms(self, zone: str = "", since_ns: int = 0, until_ns: int = 0) -> Iterator[Alarm]:
        """Stored alarms, newest first."""
        request = events_pb2.ListAlarmsRequest(zone=zone, since_ns=since_ns, until_ns=until_ns, page_size=1000)
        while True:
            page = self._events.ListAlarms(request)
            yield from page.alarms
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def status(self) -> Status:
        return self._console.GetStatus(console_pb2.GetStatusRequest(), _TIMEOUT_S)

    def set_arming(self, zone: str, armed: bool | None) -> Arming:
        """None hands the zone back to its schedule."""
        return self._console.SetArming(console_pb2.SetArmingRequest(zone=zone, armed=armed), _TIMEOUT_S)

    def acknowledge(self, alarm_id: str) -> Acknowledgement:
        return self._console.AcknowledgeAlarm(console_pb2.AcknowledgeAlarmRequest(alarm_id=alarm_id), _TIMEOUT_S)

    def give_verdict(self, alarm_id: str, person: bool) -> Verdict:
        return self._adaptation.GiveVerdict(Verdict(alarm_id=alarm_id, person=person), _TIMEOUT_S)

    def verdicts(self) -> list[Verdict]:
        """Those that adaptation learns from, newest first."""
        return list(self._adaptation.ListVerdicts(adaptation_pb2.ListVerdictsRequest(), _TIMEOUT_S).verdicts)

    def models(self) -> Models:
        return self._adaptation.ListModels(adaptation_pb2.ListModelsRequest(), _TIMEOUT_S)

    def pin_model(self, number: int = 0) -> Models:
        return self._adaptation.PinModel(adaptation_pb2.PinModelRequest(number=number), _TIMEOUT_S)

    def unpin_model(self) -> Models:
        return self._adaptation.UnpinModel(adaptation_pb2.UnpinModelRequest(), _TIMEOUT_S)

    def roll_back_model(self) -> Models:
        return self._adaptation.RollBackModel(adaptation_pb2.RollBackModelRequest(), _TIMEOUT_S)

    def install_model(self, onnx: bytes, reason: str = "") -> Models:
        return self._adaptation.InstallModel(adaptation_pb2.InstallModelRequest(onnx=onnx, reason=reason), _TIMEOUT_S)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _numbered(source: str, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    for sequence, chunk in enumerate(chunks, 1):
        chunk.source, chunk.sequence = source, sequence
        yield chunk


def _last(acks: Iterable[Ack]) -> Ack:
    last = Ack()
    for last in acks:  # noqa: B007
        pass
    return last
