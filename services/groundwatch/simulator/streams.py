"""A scene's sensors as the data that a gateway would send, without files in between."""

from collections.abc import Iterator

import av

from groundwatch import offline
from groundwatch.grid import SECOND_NS
from groundwatch.signals import Frame, Samples, ZoneWindow
from groundwatch.simulator.camera import Film, encode
from groundwatch.simulator.geophone import record
from groundwatch.simulator.scene import Scene
from groundwatch.site import Preset


def samples(scene: Scene, name: str, start_ns: int = 0) -> Samples:
    return Samples(start_ns, scene.rate_hz, record(scene, name).astype(float))


def frames(scene: Scene, name: str, start_ns: int = 0) -> Iterator[Frame]:
    codec = av.CodecContext.create("libx264", "w")
    assert isinstance(codec, av.VideoCodecContext)
    for packet in encode(Film(scene, name), codec):
        assert packet.pts is not None and packet.time_base is not None
        time_ns = start_ns + round(packet.pts * packet.time_base * SECOND_NS)
        yield Frame(time_ns, "h264", bytes(packet), packet.is_keyframe)


def windows(scene: Scene, preset: Preset = "compact") -> Iterator[ZoneWindow]:
    """The scene through the same front end that serves live sensors. It starts at time zero."""
    site = scene.site.model_copy(update={"preset": preset})
    reports = {name: offline.seismic_reports(site, name, [samples(scene, name)]) for name in site.geophones}
    reports |= {name: offline.flow_reports(site, name, frames(scene, name)) for name in site.cameras}
    return offline.align(site, reports)
