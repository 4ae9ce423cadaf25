"""The cost of other kinds of video, of tiny and huge chunks, and of a console with 100,000 alarms."""

import time
import urllib.request
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import psutil

from groundwatch.client import Client, Frame, Samples
from groundwatch.grid import SECOND_NS
from groundwatch.pictures import to_jpeg
from groundwatch.simulator.files import START_NS
from groundwatch.store.alarms import place_of
from groundwatch.store.keys import SEPARATOR, Partition
from groundwatch.v1.events_pb2 import FUSED, Alarm
from servers import Redis, Service

_SECONDS, _FPS = 10, 30


def _h264(pictures: list[np.ndarray], width: int, height: int, bits_per_s: int) -> list[Frame]:
    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height, codec.pix_fmt, codec.time_base = width, height, "yuv420p", Fraction(1, _FPS)
    codec.bit_rate, codec.options = bits_per_s, {"preset": "superfast", "tune": "zerolatency"}
    packets = []
    for number, picture in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(cv2.resize(picture, (width, height)), "gray").reformat(format="yuv420p")
        frame.pts = number
        packets += codec.encode(frame)
    return [Frame(0, "h264", bytes(each), each.is_keyframe) for each in packets]


def run(path: Path, folder: Path) -> Iterator[tuple[str, str]]:
    with av.open(path / "cam1.mp4") as container:
        pictures = [each.to_ndarray(format="gray") for each in islice(container.decode(video=0), _SECONDS * _FPS)]
    videos = {
        "H.264 at 640x360 and 0.5 Mbit/s": _h264(pictures, 640, 360, 512_000),
        "H.264 at 1080p and 4 Mbit/s": _h264(pictures, 1920, 1080, 4_000_000),
        "JPEG at 640x360": [Frame(0, "jpeg", to_jpeg(each)) for each in pictures],
        "Raw at 640x360": [Frame(0, "gray", each.tobytes(), True, 640, 360) for each in pictures],
    }
    with (
        Redis(folder) as redis,
        Service(folder, "up", path / "site.yaml", "--redis", redis.url) as up,
        Client(up.address) as client,
    ):
        services, start_ns = psutil.Process(up.process.pid), START_NS

        def spent() -> float:
            return sum(sum(each.cpu_times()[:2]) for each in (services, *services.children()))

        def cost(send, source: str, chunks: list, seconds: float) -> str:
            before = spent()
            send(source, chunks)
            return f"{1000 * (spent() - before) / seconds:.1f} ms of CPU a second"

        for number, (name, frames) in enumerate(videos.items(), 1):
            timed = [replace(each, time_ns=start_ns + i * SECOND_NS // _FPS) for i, each in enumerate(frames)]
            yield (
                name,
                cost(
                    client.send_video, f"cam{number}", [timed[i : i + 15] for i in range(0, len(timed), 15)], _SECONDS
                ),
            )
        whole = Samples(start_ns, 4096, np.random.default_rng(0).normal(size=25 * 4096))
        for number, size in enumerate((41, 2048, len(whole.values)), 1):
            chunks = [whole.cut(i, i + size) for i in range(0, len(whole.values), size)]
            yield f"4096 Hz in chunks of {size / 4096:.2g} s", cost(client.send_samples, f"geo{number:02}", chunks, 25)

        _store_alarms(redis, 100_000)
        for route in ("alarms", "alarms?show=false", "status", "alarms.csv"):
            began = time.monotonic()
            urllib.request.urlopen(
                urllib.request.Request(f"{up.console}/api/{route}", headers={"X-Groundwatch": "1"})
            ).read()
            yield f"100,000 alarms: the console's `{route}`", f"{1000 * (time.monotonic() - began):.0f} ms"


def _store_alarms(redis: Redis, count: int) -> None:
    alarms = [Alarm(id=f"{i:016x}", zone="zone01", start_ns=START_NS + i * SECOND_NS, mode=FUSED) for i in range(count)]
    redis.client.hset(Partition(0).alarms, mapping={each.id: each.SerializeToString() for each in alarms})
    members = (SEPARATOR.join([zone, place_of(each), each.zone]) for each in alarms for zone in ("", each.zone))
    redis.client.zadd(Partition(0).alarm_order, dict.fromkeys(members, 0))
