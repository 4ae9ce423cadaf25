"""Kills, pauses and cuts off each part of a cluster in turn, and changes its model, while a recording replays."""

import argparse
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle, islice, product
from pathlib import Path

from benchmarks.tables import table
from cluster import SERVICES, Cluster
from groundwatch.simulator.files import write_recording
from groundwatch.simulator.scene import field
from updates import churn

_FAULTS = ("killed", "paused", "cut off")
_PARTS = (*SERVICES, "triton", "redis")
_ZONES = 4


def faults(cluster: Cluster) -> None:
    resumed_s = {each: [] for each in product(_FAULTS, _PARTS)}
    for fault, name in islice(cycle(resumed_s), 63):
        resumed_s[fault, name].append(cluster.disturb(name, fault, _ZONES))
        time.sleep(1.5)
    rows = ([name, *(f"{max(resumed_s[fault, name]):.1f} s" for fault in _FAULTS)] for name in _PARTS)
    table(["Longest until scoring resumed, of 3", *_FAULTS], rows)


def run(action, seconds: int, services: tuple[str, ...]) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        recording = folder / "recording"
        write_recording(
            field(3, seconds, geophones=_ZONES, cameras=2, rate_hz=250, size_wh=(640, 200), fps=4), recording
        )
        with (recording / "site.yaml").open("a") as site:
            site.write("adapt: false\n")
        cluster = Cluster(stack, folder, recording / "site.yaml", services)
        gateway = cluster.replay(recording)
        action(cluster)
        assert gateway.wait() == 0
        counts, wrong = cluster.compare(recording)
        table(["Against an undisturbed run", ""], (counts | wrong).items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["faults", "updates"])
    if parser.parse_args().part == "faults":
        run(faults, 480, SERVICES)
    else:
        run(lambda cluster: churn(cluster, updates=20), 150, ("seismic", "flow", "fusion"))
