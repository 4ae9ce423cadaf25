"""Scores windows with the wanted model version, on Triton or in this process."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from prometheus_client import Counter, Gauge

from groundwatch.errors import BadInput, UnknownName
from groundwatch.model.batching import Outputs, Score, Tensors, batches, fits, unpack
from groundwatch.model.local import LocalModel
from groundwatch.settings import Settings
from groundwatch.signals import ZoneWindow
from groundwatch.site import Preset
from groundwatch.store.models import Registry

log = logging.getLogger(__name__)

VERSION = Gauge("groundwatch_model_version", "The model version that this scorer uses.")
REFUSED = Counter("groundwatch_refused_models", "Wanted model versions that could not be loaded.")


@dataclass(frozen=True)
class _Serving:
    version: int
    sha256: str
    content: bytes
    run: Callable[[Tensors], Awaitable[Outputs]]


class Inference:
    def __init__(self, registry: Registry, preset: Preset, settings: Settings) -> None:
        self._registry, self._preset = registry, preset
        self._serving: _Serving | None = None
        self._refused = 0
        self._triton = None
        if settings.triton_url:
            from groundwatch.model.triton import Triton

            self._triton = Triton(settings.triton_url, settings.secrets)

    async def reconcile(self) -> None:
        """Moves to the wanted version. The old one goes on scoring until the new one has loaded."""
        wanted, serving = await self._registry.wanted(), self._serving
        if serving is None or wanted not in (serving.version, self._refused, 0):
            await self._move_to(wanted)
        elif self._triton:
            await self._triton.serve(serving.content, await self._recent())

    async def score(self, windows: Sequence[ZoneWindow]) -> tuple[int, dict[int, Score]]:
        """The version used, and scores by position. Windows with no usable source have none."""
        serving = self._serving
        assert serving is not None
        # Around a change of preset, the queue holds features that this model cannot take.
        windows = [
            each if fits(each, self._preset) else ZoneWindow(each.zone, each.window, None, ()) for each in windows
        ]
        scores: dict[int, Score] = {}
        for positions, tensors in batches(windows, self._preset):
            scores |= unpack(windows, positions, await serving.run(tensors))
        return serving.version, dict(sorted(scores.items()))

    async def close(self) -> None:
        if self._triton:
            await self._triton.close()

    async def _move_to(self, number: int) -> None:
        version = await self._registry.version(number)
        try:
            model = await asyncio.to_thread(
                LocalModel.tried, await self._registry.file(number), f"model version {number}", self._preset
            )
        except BadInput as error:
            log.error("%s", error)
            REFUSED.inc()
            self._refused = self._refused if self._serving is None and self._refused else number
            if self._serving is None:
                try:
                    await self._move_to(version.parent)
                except UnknownName:
                    raise error from None
            return
        run: Callable[[Tensors], Awaitable[Outputs]] = lambda tensors: asyncio.to_thread(model.run, tensors)  # noqa: E731
        if self._triton:
            await self._triton.serve(model.content, await self._recent())
            run = partial(self._triton.run, version.sha256)
        self._serving = _Serving(number, version.sha256, model.content, run)
        VERSION.set(number)
        log.info("scoring with model version %d", number)

    async def _recent(self) -> set[str]:
        """The files that this scorer or another may still be using."""
        newest = (await self._registry.models()).versions[:3]
        return {each.sha256 for each in newest} | ({self._serving.sha256} if self._serving else set())
