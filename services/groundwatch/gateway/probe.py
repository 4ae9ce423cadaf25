"""Listens to each live source for a moment, and says what is wrong with it."""

import asyncio
import time
from contextlib import aclosing, closing, suppress
from typing import NamedTuple

from groundwatch.errors import GroundwatchError
from groundwatch.gateway.datacast import Ports
from groundwatch.gateway.rtsp import Footage
from groundwatch.gateway.sensors import Sensor
from groundwatch.grid import SECOND_NS
from groundwatch.signals import MAX_RATE_HZ, MIN_RATE_HZ, Samples
from groundwatch.site import Camera, Geophone, Site

_LISTEN_S = 4.0
_SKEW_S = 1.0


class Finding(NamedTuple):
    source: str
    #: What it sends, if it could be reached.
    sends: str
    problems: list[str]


async def probe(site: Site) -> list[Finding]:
    with closing(Ports()) as ports:
        return await asyncio.gather(*(_probe(site, name, ports) for name in site.live_sources))


async def _probe(site: Site, name: str, ports: Ports) -> Finding:
    source, heard = site.sources[name], []
    try:
        sensor = Sensor(source, ports)
    except GroundwatchError as error:
        return Finding(name, "", [str(error)])
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as deadline, aclosing(sensor.read()) as pieces:
                async for piece in pieces:
                    heard.append((time.time_ns(), piece))
                    deadline.reschedule(deadline.when() or asyncio.get_running_loop().time() + _LISTEN_S)
    except GroundwatchError as error:
        return Finding(name, "", [f"{'stopped' if heard else 'unreachable'} at {sensor.place}: {error}"])
    if isinstance(source, Camera):
        return _judge_camera(name, source, [piece for _, piece in heard if isinstance(piece, Footage)])
    return _judge_geophone(name, source, site, [(at, piece) for at, piece in heard if isinstance(piece, Samples)])


def _judge_camera(name: str, camera: Camera, heard: list[Footage]) -> Finding:
    times_ns = [frame.time_ns for each in heard for frame in each.frames]
    fps = (len(times_ns) - 1) * SECOND_NS / max(max(times_ns) - min(times_ns), 1)
    (width, height), ahead_s, problems = heard[-1].size_wh, heard[-1].clock_ahead_s, []
    if (width, height) != (camera.width, camera.height):
        problems.append(f"it is {width}x{height}, but the site file says {camera.width}x{camera.height}")
    if fps < 1.9:
        problems.append(f"{fps:.1f} frames a second are too few; set the camera to 4 or more")
    if ahead_s is not None and min(abs(ahead_s), abs(ahead_s + camera.clock_offset_s)) > _SKEW_S:
        problems.append(f"{_skew(ahead_s)}, so frames are timed by their arrival; turn on NTP in the camera")
    return Finding(name, f"{heard[-1].frames[0].encoding}, {width}x{height}, {fps:.0f} frames a second", problems)


def _judge_geophone(name: str, geophone: Geophone, site: Site, heard: list[tuple[int, Samples]]) -> Finding:
    rate_hz, problems = heard[-1][1].rate_hz, []
    ahead_s = max(piece.end_ns - at_ns for at_ns, piece in heard) / SECOND_NS
    packet_s = max(len(piece.values) / piece.rate_hz for _, piece in heard)
    if not MIN_RATE_HZ * 0.99 <= rate_hz <= MAX_RATE_HZ:
        problems.append(f"its rate is {rate_hz:g} Hz, and must be {MIN_RATE_HZ:g} to {MAX_RATE_HZ:g} Hz")
    elif geophone.rate_hz and abs(rate_hz / geophone.rate_hz - 1) > 0.01:
        problems.append(f"its rate is {rate_hz:g} Hz, but the site file says {geophone.rate_hz:g} Hz")
    if abs(ahead_s) > _SKEW_S:
        fix = f"turn on NTP there, or set `clock_offset_s: {geophone.clock_offset_s - ahead_s:.1f}`"
        problems.append(f"{_skew(ahead_s)}{', or its data is that slow to come' * (ahead_s < 0)}; {fix}")
    if packet_s + 0.5 > site.deadline_s:
        problems.append(
            f"its packets hold {packet_s:.1f} s, so it would often be late; set `deadline_s: {2 * packet_s + 1:.0f}`"
        )
    if len({value for _, piece in heard for value in piece.values.tolist()}) == 1:
        problems.append("every sample has the same value; check the geophone's cable")
    return Finding(name, f"{rate_hz:g} Hz, in packets of {packet_s:.2g} s", problems)


def _skew(ahead_s: float) -> str:
    return f"its clock is {abs(ahead_s):.1f} s {'ahead of' if ahead_s > 0 else 'behind'} this machine's"
