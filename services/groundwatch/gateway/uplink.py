"""Sends one source's messages, and keeps each until the service has no more need of it."""

import asyncio
import logging
import random
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import Any

import grpc
from prometheus_client import Counter

from groundwatch.errors import BadInput
from groundwatch.v1.sensors_pb2 import Ack, SampleChunk, VideoChunk
from groundwatch.wire import BAD_SEQUENCE

log = logging.getLogger(__name__)

Chunk = SampleChunk | VideoChunk

#: For each source. Past this, the oldest messages are dropped and counted.
BUFFER_BYTES = 64 << 20
_FATAL = {
    grpc.StatusCode.NOT_FOUND,
    grpc.StatusCode.UNIMPLEMENTED,
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.PERMISSION_DENIED,
}

DROPPED = Counter("groundwatch_gateway_dropped_messages", "Messages that never reached a service.", ["reason"])
for _reason in ("buffer_full", "refused", "unreadable"):
    DROPPED.labels(_reason)


class Uplink:
    def __init__(
        self, source: str, open_stream: Callable[[], Any], patient: bool = False, buffer_bytes: int = BUFFER_BYTES
    ) -> None:
        """A `patient` uplink outwaits even a refusal of its source, as during the roll-out of a site file."""
        self.source, self._patient = source, patient
        self._open_stream, self._limit = open_stream, buffer_bytes
        self._kept: deque[Chunk] = deque()
        self._bytes = 0
        self._ended = False
        self._changed = asyncio.Event()
        self.sent = 0
        #: The highest sequence number that needs no more waiting for.
        self.settled = 0
        self.ack = Ack()
        #: Why the last stream broke, until the next one is acknowledged.
        self.trouble = ""
        #: As the first stream saw it. After a reconnect, repeats are normal.
        self.repeated_windows = 0
        self._streams = 0
        #: Messages up to this one are sent one at a time. And the last one that the open stream has acknowledged.
        self._singly_until = self._answered = 0

    def send(self, chunk: Chunk) -> None:
        self.sent += 1
        chunk.source, chunk.sequence = self.source, self.sent
        self._kept.append(chunk)
        self._bytes += chunk.ByteSize()
        while self._bytes > self._limit and len(self._kept) > 1:
            if self._forget_first().sequence > self.settled:
                DROPPED.labels("buffer_full").inc()
        self._notify()

    def end(self) -> None:
        self._ended = True
        self._notify()

    async def until_settled(self, sequence: int) -> None:
        while self.settled < sequence:
            await self._changed.wait()

    async def run(self) -> None:
        """Reconnects with back-off until `end` has been called and everything is acknowledged."""
        delay_s = 0.1
        while True:
            settled = self.settled
            try:
                await self._stream()
                return
            except grpc.aio.AioRpcError as error:
                self._handle(error)
            delay_s = 0.1 if self.settled > settled else min(2 * delay_s, 2.0)
            await asyncio.sleep(delay_s * random.uniform(0.5, 1))

    async def _stream(self) -> None:
        call = self._open_stream()
        writer = asyncio.ensure_future(self._write(call))
        self._answered = 0
        try:
            async for ack in call:
                self._streams += not self._answered
                self.ack, self.settled = ack, max(self.settled, ack.sequence)
                self.trouble, self._answered = "", ack.sequence
                self.repeated_windows = ack.repeated_windows if self._streams == 1 else self.repeated_windows
                while self._kept and self._kept[0].sequence < ack.resume_sequence:
                    self._forget_first()
                self._notify()
        finally:
            call.cancel()
            writer.cancel()
            await asyncio.gather(writer, return_exceptions=True)

    async def _write(self, call: Any) -> None:
        written = 0
        while True:
            changed = self._changed
            waiting = list(takewhile(partial(_is_after, written), reversed(self._kept)))[::-1]
            for chunk in waiting:
                if not written:
                    self._bytes -= chunk.ByteSize()
                    chunk.clock_offset_ns = self.ack.clock_offset_ns
                    self._bytes += chunk.ByteSize()
                await call.write(chunk)
                written = chunk.sequence
                while self._answered < written <= self._singly_until:
                    await self._changed.wait()
            if not waiting and self._ended:
                return await call.done_writing()
            if not waiting:
                await changed.wait()

    def _handle(self, error: grpc.aio.AioRpcError) -> None:
        if error.code() in _FATAL and not self._patient:
            raise BadInput(f"{self.source}: the service refused it: {error.details()}")
        bad = next((int(value) for key, value in error.trailing_metadata() or () if key == BAD_SEQUENCE), None)
        if bad is not None:
            log.warning("%s: dropped a message that the service refused: %s", self.source, error.details())
            DROPPED.labels("refused").inc()
            self._kept = deque(chunk for chunk in self._kept if chunk.sequence != bad)
            self._bytes = sum(chunk.ByteSize() for chunk in self._kept)
            self.settled = max(self.settled, bad)
            self._notify()
        elif error.code() == grpc.StatusCode.INTERNAL and self._singly_until < self.sent:
            # A write that crosses a refusal makes gRPC report this in its place, without the bad message's number.
            self._singly_until = self.sent
        elif not self.trouble:
            self.trouble = error.details() or error.code().name
            hint = "" if self.ack.sequence else " (are --server and --credential right?)"
            log.warning("%s: the service takes no data%s; trying on: %s", self.source, hint, self.trouble)

    def _forget_first(self) -> Chunk:
        self._bytes -= self._kept[0].ByteSize()
        return self._kept.popleft()

    def _notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()


def _is_after(sequence: int, chunk: Chunk) -> bool:
    return chunk.sequence > sequence
