import numpy as np
from prometheus_client import REGISTRY

from groundwatch import wire
from groundwatch.channels import Target
from groundwatch.gateway.links import uplinks
from groundwatch.gateway.rtsp import FrameClock
from groundwatch.gateway.uplink import Uplink
from groundwatch.signals import Samples
from groundwatch.site import load_site
from scenes import SECOND, START_NS
from servers import Service


async def test_a_full_buffer_drops_the_oldest_and_counts_them():
    def dropped():
        return REGISTRY.get_sample_value("groundwatch_gateway_dropped_messages_total", {"reason": "buffer_full"})

    link, before = Uplink("geo", None, buffer_bytes=10_000), dropped()
    for i in range(50):
        link.send(wire.sample_chunk(Samples(START_NS + i * SECOND, 100, np.ones(100))))
    assert dropped() - before == 50 - 10_000 // 830


def test_frames_are_timed_by_rtcp_only_when_the_camera_clock_is_right():
    jitter = np.random.default_rng(0).integers(0, SECOND // 5, 100)
    jitter[0] = 0
    for error_ns, expected_ns in ((-SECOND // 10, -SECOND // 10), (3600 * SECOND, 0), (None, 0)):
        clock = FrameClock(0)
        for i, late_ns in enumerate(jitter.tolist()):
            stamp_ns = i * SECOND // 25
            reported_ns = error_ns and START_NS + stamp_ns + error_ns
            assert (
                clock.place(stamp_ns, reported_ns, START_NS + stamp_ns + late_ns) == START_NS + stamp_ns + expected_ns
            )


async def test_bad_messages_in_a_backlog_cost_only_themselves(stack, tmp_path, recording):
    up = stack.enter_context(Service(tmp_path, "up", recording / "site.yaml", "--data", tmp_path / "data"))
    target, noise = Target(up.address), np.random.default_rng(0).normal(size=500)
    async with uplinks(load_site(recording / "site.yaml"), ["geo01"], target, target) as links:
        for i in range(600):
            values = noise * (np.nan if i % 200 == 50 else 1)
            links["geo01"].send(wire.sample_chunk(Samples(START_NS + i * SECOND // 40, 20_000, values)))
        links["geo01"].end()
    assert links["geo01"].ack.sequence == 600 and links["geo01"].ack.stored_until_ns == START_NS + 14 * SECOND
