"""What the product costs on a newly seeded site, beside the paper's recipe and decoding alone. Run it by itself."""

import argparse
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.load import Measured, enlarged, soak, under_load
from benchmarks.tables import table
from groundwatch.recording.recording import Recording
from servers import GROUNDWATCH, Service, groundwatch

Rows = Iterator[tuple[str, str]]


def command(*arguments: object) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of one whole process."""
    began = time.monotonic()
    process = subprocess.Popen([*GROUNDWATCH, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3


def _live(measured: Measured) -> str:
    memory = measured.memory.sum(axis=1)
    quarters = " to ".join(f"{np.median(each):.0f}" for each in np.array_split(memory, 4)[1::2])
    return (
        f"{measured.cpu:.3f} cores (generator {measured.generator_cpu:.3f}), "
        f"p99 {1000 * np.percentile(measured.delays_s, 99):.0f} ms, {quarters} MB, "
        f"{measured.windows:,} windows, {measured.mistimed} late or dropped"
    )


def site(path: Path, folder: Path) -> Rows:
    recording = Recording.open(path)
    detect_s = command("detect", path)[1]  # Before PyTorch makes this process large.
    live = {
        name: under_load(enlarged(recording, 1, 45), folder / name, triton=name == "Triton")
        for name in ("process", "Triton")
    }
    from benchmarks.baselines import decoding, papers_recipe

    recipe = papers_recipe(recording)
    yield "The paper's recipe", f"{recipe:.2f} cores"
    yield "Decoding alone", f"{decoding(recording):.3f} cores"
    for name, measured in live.items():
        yield f"Live, scoring in {name}", f"{recipe / measured.cpu:.0f} times less: {_live(measured)}"
    yield "`detect` on 60 s", f"{recipe * recording.duration_s / detect_s:.0f} times less: {detect_s:.1f} s"


def eight_sites(path: Path, folder: Path) -> Rows:
    yield "Eight sites for 10 minutes", _live(under_load(enlarged(Recording.open(path), 8, 600), folder / "eight"))


def ten_sites(path: Path, folder: Path) -> Rows:
    yield "Ten times the zones", _live(under_load(enlarged(Recording.open(path), 10, 40), folder / "ten"))


def six_hours(path: Path, folder: Path) -> Rows:
    groundwatch("simulate", folder / "small", "--geophones", 4, "--cameras", 1, "--fps", 4, "--people", 2)
    memory = soak(Recording.open(folder / "small"), folder / "soak", 6).memory
    for name, column in zip(("the services", "Redis"), memory.T, strict=True):
        yield (
            f"Megabytes of {name}, by sixths of six site-hours",
            ", ".join(f"{np.median(each):.0f}" for each in np.array_split(column, 6)),
        )


def commands(path: Path, folder: Path) -> Rows:
    yield "`--help`", f"{command('--help')[0]:.2f} s"
    began = time.monotonic()
    with Service(folder, "up", path / "site.yaml", "--data", folder / "data"):
        yield "`up` until ready", f"{time.monotonic() - began:.1f} s"
    for seconds in (360, 3600):
        groundwatch(
            "simulate", folder / str(seconds), "--seconds", seconds, "--geophones", 1, "--cameras", 0, "--rate", 1000
        )
        wall_s, cpu_s, megabytes = command("detect", "--seismic", folder / f"{seconds}/geo01.mseed")
        yield (
            f"`detect` on {seconds} s of a 1000 Hz geophone",
            f"{wall_s:.2f} s, {cpu_s:.2f} s of CPU, {megabytes:.0f} MB",
        )
    for seconds in (60, 600, 1800):
        small = folder / f"filmed-{seconds}"
        groundwatch("simulate", small, "--seconds", seconds, "--geophones", 4, "--cameras", 1, "--fps", 4)
        _, cpu_s, megabytes = command("detect", small)
        yield f"`detect` on {seconds} s of four geophones and a camera", f"{cpu_s:.2f} s of CPU, {megabytes:.0f} MB"
    yield "`evaluate --report` on 60 s", f"{command('evaluate', path, '--report', folder / 'report.html')[0]:.1f} s"


def inputs(path: Path, folder: Path) -> Rows:
    from benchmarks import other_inputs

    yield from other_inputs.run(path, folder)


PARTS = {each.__name__: each for each in (commands, site, inputs, ten_sites, eight_sites, six_hours)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--recording", type=Path, help="60 s from `groundwatch simulate`, in place of a new site")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not (path := options.recording):
            path, seed = Path(scratch, "site"), random.randrange(1 << 30)
            print(f"Simulating with seed {seed} took {command('simulate', path, '--seed', seed)[1]:.0f} s of CPU")
        table(
            ["Measure", "Result"], (row for name in options.parts for row in PARTS[name](path.resolve(), Path(scratch)))
        )
