"""Scores one partition's queue and raises its alarms."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np
from prometheus_client import Counter, Histogram

from groundwatch import wire
from groundwatch.fusion.alarms import HOLD_WINDOWS, Alarm, Change
from groundwatch.fusion.inference import Inference
from groundwatch.fusion.zones import CODEC, ZoneAlarms
from groundwatch.grid import LOOKAHEAD_NS, SECOND_NS, window_ns
from groundwatch.model.batching import Score
from groundwatch.model.layout import Mode
from groundwatch.site import Site
from groundwatch.store.align import Aligner, Queued
from groundwatch.store.arming import Armings
from groundwatch.store.connection import Store
from groundwatch.store.keys import Partition
from groundwatch.store.ledger import Ledger
from groundwatch.v1 import events_pb2

_BATCH = 128
_SWEEP_S = 0.5
#: The zones of one window come within moments of each other, and cost far less as one batch.
_GATHER_S = 0.02
_TOLD_SCORES = 24

SCORED = Counter("groundwatch_scored_windows", "Zone windows, by mode; `blind` had no usable source.", ["mode"])
LOST = Counter("groundwatch_lost_windows", "Zone windows that vanished from a queue before they were scored.")
ALARMS = Counter("groundwatch_alarms", "Alarms raised.", ["mode"])
DELAY = Histogram(
    "groundwatch_score_delay_seconds",
    "From the last sample that a window needs to its score.",
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60),
)

for _mode in Mode:  # A rule on a counter's increase must see it at zero first.
    SCORED.labels(_mode.label)
    ALARMS.labels(_mode.label)


class PartitionScorer:
    def __init__(
        self, store: Store, site: Site, partition: Partition, aligner: Aligner, inference: Inference, armings: Armings
    ) -> None:
        self._armings = armings
        self._site, self._partition, self._aligner, self._inference = site, partition, aligner, inference
        self._ledger = Ledger(store, partition)
        self._zone_count = sum(store.partition_of(zone) == partition for zone in site.zones)
        self._zones: dict[str, ZoneAlarms] = {}
        self._heard: dict[tuple[str, str], float] = {}
        self._latest: dict[tuple[str, bool], deque[tuple[int, float]]] = defaultdict(lambda: deque(maxlen=_BATCH))
        # An alarm whose zone falls silent is ended, but only when no delayed window could still extend it.
        self._silence_s = 5 * site.deadline_s

    async def run(self) -> None:
        """Returns when another scorer has taken a batch. Its state is then loaded by the next call."""
        cursor, states = await self._ledger.load()
        self._zones = defaultdict(ZoneAlarms, {zone: CODEC.validate_json(state) for zone, state in states.items()})
        self._heard = {(zone, lane): time.monotonic() for zone, state in self._zones.items() for lane in state.lanes}
        swept_at = 0.0
        while True:
            if time.monotonic() - swept_at >= _SWEEP_S:
                swept_at = time.monotonic()
                await self._aligner.sweep(self._partition)
            queued = await self._aligner.read(self._partition, cursor, _BATCH, round(_SWEEP_S * 1000))
            if 0 < len(queued) < min(self._zone_count, _BATCH // 2):
                await asyncio.sleep(_GATHER_S)
                queued += await self._aligner.read(self._partition, queued[-1].number, _BATCH - len(queued), None)
            if not await self._handle(cursor, queued):
                return
            cursor = queued[-1].number if queued else cursor

    async def _handle(self, cursor: int, queued: Sequence[Queued]) -> bool:
        version, scores = await self._inference.score([each.window for each in queued])
        changes: list[tuple[Change, Alarm]] = []
        message = events_pb2.Scores()
        for i, score in scores.items():
            lane, zone = queued[i].late_source, self._site.zones.get(score.zone)
            # During a roll-out, a zone may be known to other replicas before it is to this one.
            if self._armings.armed(score.zone, window_ns(score.window)):
                changes += self._zones[score.zone].step(score, lane, zone.sensitivity if zone else "normal", version)
            else:
                changes += self._zones[score.zone].close(lane)
            self._heard[score.zone, lane] = time.monotonic()
            self._latest[score.zone, bool(lane)].append((score.window, score.probability))
            message.scores.add(
                zone=score.zone,
                time_ns=window_ns(score.window),
                score=score.probability,
                mode=wire.mode_number(score.mode),
                model_version=version,
                late=bool(lane),
            )
        if len(queued) < _BATCH:
            changes += self._close_silent()
        if not queued and not changes:
            return True
        last = queued[-1].number if queued else cursor
        touched = {each.zone for each in scores.values()} | {alarm.zone for _, alarm in changes}
        states = {zone: CODEC.dump_json(self._zones[zone]) for zone in touched}
        embeddings = np.array([score.embedding for score in scores.values()], np.float32).tobytes()
        events = [self._event(*each) for each in changes]
        if scores:
            message.alarms.extend(event.alarm.alarm for event in events)
        if committed := await self._ledger.commit((cursor, last), states, events, message, embeddings):
            _count(queued, scores, changes, last - cursor)
        return committed

    def _close_silent(self) -> list[tuple[Change, Alarm]]:
        before = time.monotonic() - self._silence_s
        silent = [key for key, heard in self._heard.items() if heard < before]
        for key in silent:
            del self._heard[key]
        return [change for zone, lane in silent for change in self._zones[zone].close(lane)]

    def _event(self, change: Change, alarm: Alarm) -> events_pb2.Event:
        body = events_pb2.Alarm(
            id=alarm.id,
            zone=alarm.zone,
            start_ns=window_ns(alarm.first_window),
            end_ns=window_ns(alarm.last_window),
            raised_ns=window_ns(alarm.raised_window),
            score=alarm.score,
            mode=wire.mode_number(alarm.mode),
            model_version=self._zones[alarm.zone].told[alarm.id][2],
            active=change != "end",
            late=alarm.late,
        )
        suffix = f"update-{alarm.last_window - alarm.first_window}" if change == "update" else change
        until = alarm.last_window + HOLD_WINDOWS * (change == "end")
        latest = sorted(each for each in set(self._latest[alarm.zone, alarm.late]) if each[0] <= until)[-_TOLD_SCORES:]
        told = events_pb2.AlarmEvent(
            change=events_pb2.AlarmEvent.Change.Value(change.upper()),
            alarm=body,
            scores=[score for _, score in latest],
            score_times_ns=[window_ns(window) for window, _ in latest],
        )
        return events_pb2.Event(id=f"{alarm.id}-{suffix}", alarm=told)


def _count(
    queued: Sequence[Queued], scores: dict[int, Score], changes: list[tuple[Change, Alarm]], passed: int
) -> None:
    LOST.inc(passed - len(queued))
    now_ns = time.time_ns()
    for i, each in enumerate(queued):
        SCORED.labels(scores[i].mode.label if i in scores else "blind").inc()
        if not each.late_source:
            DELAY.observe((now_ns - window_ns(each.window.window) - LOOKAHEAD_NS) / SECOND_NS)
    for change, alarm in changes:
        if change == "start":
            ALARMS.labels(alarm.mode.label).inc()
