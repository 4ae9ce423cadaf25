"""Sends calls that are made at the same moment as one, since a round trip costs more than what it carries."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

Call = TypeVar("Call")
Reply = TypeVar("Reply")

_MOMENT_S = 0.001
_MOST_CALLS = 32


class Together(Generic[Call, Reply]):
    def __init__(self, send: Callable[[list[Call]], Awaitable[list[Reply]]]) -> None:
        self._send = send
        self._gathering: tuple[list[Call], asyncio.Task[list[Reply]]] | None = None

    async def __call__(self, call: Call) -> Reply:
        """A failure reaches every caller. A caller that is cancelled leaves the others alone."""
        if self._gathering is None or len(self._gathering[0]) == _MOST_CALLS:
            calls: list[Call] = []
            self._gathering = (calls, asyncio.create_task(self._send_soon(calls)))
        calls, sending = self._gathering
        place = len(calls)
        calls.append(call)
        return (await asyncio.shield(sending))[place]

    async def _send_soon(self, calls: list[Call]) -> list[Reply]:
        await asyncio.sleep(_MOMENT_S)
        if self._gathering and self._gathering[0] is calls:
            self._gathering = None
        return await self._send(calls)
