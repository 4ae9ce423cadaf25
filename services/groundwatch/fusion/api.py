"""The event API."""

from collections.abc import AsyncIterator

import grpc

from groundwatch.errors import OverLimit
from groundwatch.serving.process import Process
from groundwatch.serving.status import errors_as_status
from groundwatch.store import feeds
from groundwatch.store.alarms import list_alarms, place_of
from groundwatch.v1 import events_pb2, events_pb2_grpc

MAX_PAGE = 1000


class EventService(events_pb2_grpc.EventServiceServicer):
    def __init__(self, process: Process) -> None:
        #: Checked before each message, so that revoking a credential also ends its open calls.
        self._store, self._check = process.store, process.caller

    async def Subscribe(
        self, request: events_pb2.SubscribeRequest, context: grpc.aio.ServicerContext
    ) -> AsyncIterator[events_pb2.Event]:
        async with errors_as_status(context):
            feed = await feeds.event_feed(self._store, request.cursor)
            await context.send_initial_metadata(())
            async for event in feeds.events(feed):
                self._check(context)
                yield event

    async def WatchScores(
        self, request: events_pb2.WatchScoresRequest, context: grpc.aio.ServicerContext
    ) -> AsyncIterator[events_pb2.Scores]:
        async with errors_as_status(context):
            feed = await feeds.score_feed(self._store)
            await context.send_initial_metadata(())
            async for scores, _ in feeds.scores(feed):
                self._check(context)
                yield scores

    async def ListAlarms(
        self, request: events_pb2.ListAlarmsRequest, context: grpc.aio.ServicerContext
    ) -> events_pb2.ListAlarmsResponse:
        async with errors_as_status(context):
            if (size := request.page_size or 100) > MAX_PAGE:
                raise OverLimit(f"page_size is {size}, and the limit is {MAX_PAGE}")
            found = await list_alarms(
                self._store, size + 1, request.zone, request.since_ns, request.until_ns, request.page_token
            )
        token = place_of(found[size - 1]) if len(found) > size else ""
        return events_pb2.ListAlarmsResponse(alarms=found[:size], next_page_token=token)
