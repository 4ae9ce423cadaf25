"""Handles one source's stream, the same way for geophones and cameras: number, clock, windows, Redis, ack."""

import time
from abc import ABC, abstractmethod
from collections import Counter as Tally
from collections import deque
from collections.abc import AsyncIterator, Callable, Collection
from typing import Generic, NamedTuple, TypeVar

import grpc
from prometheus_client import Counter, Gauge

from groundwatch.clock import Clock
from groundwatch.errors import BadInput, OverLimit, Unavailable, UnknownName
from groundwatch.grid import HISTORY_NS, SECOND_NS, SET_BACK_NS, window_ns
from groundwatch.serving.process import Process
from groundwatch.serving.status import errors_as_status
from groundwatch.signals import Report
from groundwatch.store.align import Aligner, Outcome
from groundwatch.store.sources import RING_LENGTH, Glimpse, Pulse, call_in
from groundwatch.v1.sensors_pb2 import Ack, SampleChunk, VideoChunk
from groundwatch.wire import BAD_SEQUENCE

Chunk = TypeVar("Chunk", SampleChunk, VideoChunk)

#: What a new stream needs before its first new window: the history, and a margin for framing and reordering.
_WARM_UP_NS = HISTORY_NS + SECOND_NS
_EARLIEST_NS, _LATEST_NS = 60 * SECOND_NS, 2**62
#: In each replica. A reconnect may overlap the stream that it replaces.
MAX_STREAMS_PER_SOURCE = 4
#: On one stream, over any ten seconds.
MAX_MESSAGES_PER_S = 1000

STREAMS = Gauge("groundwatch_streams", "Open sensor streams.", ["kind"])
MESSAGES = Counter("groundwatch_messages", "Sensor messages, by what became of them.", ["kind", "outcome"])
REPORTS = Counter("groundwatch_source_windows", "Windows cut, by the source's condition.", ["kind", "condition"])
MISTIMED = Counter("groundwatch_mistimed_windows", "Zone windows that were repeated, late or dropped.", ["outcome"])
CLOCK_STEPS = Counter("groundwatch_clock_steps", "Steps in sources' clocks.", ["kind"])
for _outcome in Outcome._fields:  # A rule on a counter's increase must see it at zero first.
    MISTIMED.labels(_outcome)


class Span(NamedTuple):
    start_ns: int
    end_ns: int
    #: The earliest time in the message from which a new stream could begin.
    entry_ns: int | None


class FrontEnd(ABC, Generic[Chunk]):
    """A stream's state. It lives in the handler, so any replica can take a reconnect."""

    @abstractmethod
    def span(self, chunk: Chunk) -> Span:
        """Checks the message, and returns its times as the source stamped them."""

    @abstractmethod
    async def push(self, chunk: Chunk, offset_ns: int) -> list[Report]: ...

    @abstractmethod
    async def glimpse(self) -> Glimpse:
        """What the source has sensed since the last call, for people to look at."""

    async def finish(self) -> list[Report]:
        return []

    def close(self) -> None:
        return None


class Ingest(Generic[Chunk]):
    def __init__(
        self, process: Process, kind: str, sources: Collection[str], front_end: Callable[[str], FrontEnd[Chunk]]
    ) -> None:
        self.kind, self.aligner = kind, Aligner(process.store, process.site)
        self._sources, self._process = sources, process
        self._front_end: Callable[[str], FrontEnd[Chunk]] = front_end
        self._open_streams: Tally[str] = Tally()
        #: Written together, which costs far less than one by one.
        self.calls: deque[tuple[str, Pulse, Glimpse]] = deque(maxlen=RING_LENGTH * len(sources))
        process.add_job(self._call_in, every_s=0.5)

    async def handle(self, chunks: AsyncIterator[Chunk], context: grpc.aio.ServicerContext) -> AsyncIterator[Ack]:
        stream: _Stream[Chunk] | None = None
        async with errors_as_status(context):
            try:
                async for chunk in chunks:
                    stream = stream or self._open(chunk, context)
                    stream.keep_pace()
                    self._process.caller(context).require_source(stream.source)  # It may have been revoked since.
                    try:
                        yield await stream.take(chunk)
                    except BadInput:
                        MESSAGES.labels(self.kind, "refused").inc()
                        context.set_trailing_metadata([(BAD_SEQUENCE, str(chunk.sequence))])
                        raise
                if stream and (reports := await stream.front_end.finish()):
                    yield await stream.store(reports)
            finally:
                if stream:
                    self._count(stream.source, -1)
                    stream.front_end.close()

    async def _call_in(self) -> None:
        if calls := list(self.calls):
            self.calls.clear()
            await call_in(self._process.store, calls)

    def _open(self, chunk: Chunk, context: grpc.aio.ServicerContext) -> "_Stream[Chunk]":
        self._process.caller(context).require_source(chunk.source)
        if chunk.source not in self._sources:
            raise UnknownName(f"the site has no {self.kind} called {chunk.source[:64]!r}")
        if self._open_streams[chunk.source] >= MAX_STREAMS_PER_SOURCE:
            raise OverLimit(f"{chunk.source!r} has {MAX_STREAMS_PER_SOURCE} streams open, which is the limit")
        stream = _Stream(self, chunk.source, self._front_end(chunk.source), Clock(chunk.clock_offset_ns))
        self._count(chunk.source, 1)
        return stream

    def _count(self, source: str, change: int) -> None:
        self._open_streams[source] += change
        STREAMS.labels(self.kind).inc(change)


class _Stream(Generic[Chunk]):
    def __init__(self, ingest: Ingest[Chunk], source: str, front_end: FrontEnd[Chunk], clock: Clock) -> None:
        self._kind, self._calls, self._aligner = ingest.kind, ingest.calls, ingest.aligner
        self.source, self._clock = source, clock
        self.front_end: FrontEnd[Chunk] = front_end
        self._ack = Ack()
        #: The messages from which a new stream could begin, as (sequence, time).
        self._entries: deque[tuple[int, int]] = deque(maxlen=100_000)
        self._counted, self._counting_until = 0, 0.0
        self._called_in_ns = 0
        self._behind_ns = 0

    def keep_pace(self) -> None:
        if (now := time.monotonic()) > self._counting_until:
            self._counted, self._counting_until = 0, now + 10
        self._counted += 1
        if self._counted > 10 * MAX_MESSAGES_PER_S:
            raise OverLimit(f"over the limit of {MAX_MESSAGES_PER_S} messages a second; put more into each")

    async def take(self, chunk: Chunk) -> Ack:
        if chunk.source not in (self.source, ""):
            raise BadInput(f"this stream carries {self.source!r}; open another for {chunk.source[:64]!r}")
        if chunk.sequence == 0:
            raise BadInput("the message has no sequence number; number messages from 1")
        if chunk.sequence <= self._ack.sequence:
            MESSAGES.labels(self._kind, "repeated").inc()
            return self._ack
        span = self.front_end.span(chunk)
        now_ns = time.time_ns()
        stepped, self._behind_ns = self._clock.place(span.start_ns, span.end_ns, now_ns), now_ns - span.end_ns
        offset_ns = self._clock.offset_ns
        if not (
            abs(span.start_ns) < _LATEST_NS
            and abs(span.end_ns) < _LATEST_NS
            and span.start_ns + offset_ns > _EARLIEST_NS
        ):
            raise BadInput(f"the time {span.start_ns} is not in nanoseconds since 1970")
        if stepped:
            CLOCK_STEPS.labels(self._kind).inc()
        if self._ack.stored_until_ns > now_ns + SET_BACK_NS:
            raise Unavailable("this machine's clock has been set back; open a new stream")
        reports = await self.front_end.push(chunk, offset_ns)
        if span.entry_ns is not None:
            self._entries.append((chunk.sequence, span.entry_ns + offset_ns))
        self._ack.sequence, self._ack.clock_offset_ns = chunk.sequence, offset_ns
        MESSAGES.labels(self._kind, "accepted").inc()
        return await self.store(reports)

    async def store(self, reports: list[Report]) -> Ack:
        ack = self._ack
        if reports:
            outcome = await self._aligner.put(self.source, reports)
            for report in reports:
                REPORTS.labels(self._kind, report.condition).inc()
            for name, count in outcome._asdict().items():
                if count:
                    MISTIMED.labels(name).inc(count)
            ack.stored_until_ns = window_ns(reports[-1].window)
            ack.dropped_windows += outcome.dropped
            ack.repeated_windows += outcome.repeated
            if abs(ack.stored_until_ns - self._called_in_ns) >= SECOND_NS:
                self._called_in_ns = ack.stored_until_ns
                pulse = Pulse(reports[-1].condition, self._behind_ns / SECOND_NS, time.time_ns())
                self._calls.append((self.source, pulse, await self.front_end.glimpse()))
        while len(self._entries) > 1 and self._entries[1][1] <= ack.stored_until_ns - _WARM_UP_NS:
            self._entries.popleft()
        ack.resume_sequence = self._entries[0][0] if self._entries else ack.sequence + 1
        return ack
