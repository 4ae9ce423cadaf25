"""The real recordings, beside STA/LTA and MOG2, each at its best threshold."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import real_seismic, real_video
from benchmarks.tables import table
from groundwatch import detect, offline
from groundwatch.errors import BadInput
from groundwatch.fusion.alarms import Alarm
from groundwatch.model.local import LocalModel
from groundwatch.recording.recording import Recording
from groundwatch.site import Box, Geophone, Zone


def mixed(folder: Path, model: LocalModel) -> None:
    """Recordings from different places, put together as one zone."""
    node = real_seismic.Trace.read(folder / "seismic/node/node.mseed").samples
    steps = replace(node.cut(810_000, 840_000), start_ns=0)
    campus = real_video.Clip.read(folder / "video/campus.mp4")
    covered = replace(campus, pictures=[np.full_like(each, 12) for each in campus.pictures])
    whole, sky = Box(0, 0, *campus.size_wh), real_video.EMPTY["campus.mp4, buildings and sky"][1]
    cases = {
        "Footsteps, and walkers in view": (steps, campus, whole),
        "Footsteps, and a covered lens": (steps, covered, whole),
        "Footsteps, and healthy but empty video": (steps, campus, sky),
        "A flat geophone, and walkers in view": (replace(steps, values=np.ones(30_000)), campus, whole),
    }
    rows = []
    for title, (samples, clip, region) in cases.items():
        zones = {"zone": Zone(geophone="geophone", regions={"camera": region})}
        site = clip.site({"zone": region}).model_copy(update={"geophones": {"geophone": Geophone()}, "zones": zones})
        reports = {
            "geophone": offline.seismic_reports(site, "geophone", [samples]),
            "camera": offline.flow_reports(site, "camera", clip.frames()),
        }
        found = detect.with_alarms(site, detect.scores(offline.align(site, reports), model))
        modes = [each.mode.label for each in found if isinstance(each, Alarm) and each.raised_window < 58]
        rows.append([title, ", ".join(modes) or "none"])
    table(["Real recordings, paired", "Alarms"], rows)
    site = campus.site({"zone": sky})
    views = [each.features["zone"] for each in offline.flow_reports(site, "camera", campus.frames()) if each.features]
    beside = real_seismic.outcomes(folder / "seismic", partial(real_seismic.groundwatch, model, views=views))
    table(["Real geophones beside empty video", "Count", "Right answer"], beside)


def formats(folder: Path, model: LocalModel) -> None:
    def outcome(path: Path) -> str:
        try:
            recording = Recording.of_files(path, None, None, Geophone(), False)
            return f"{len(list(detect.Reading(recording, model.preset).windows()))} windows"
        except BadInput as error:
            return str(error).removeprefix(f"{path}: ")

    paths = [path for path in sorted(folder.glob("formats/*/*")) if not path.name.startswith("LICENSE")]
    table(["File", "Outcome"], ([path.name, outcome(path)] for path in paths))


PARTS = {
    "seismic": lambda folder, model: real_seismic.run(folder / "seismic", model),
    "video": lambda folder, model: real_video.run(folder / "video", model),
    "mixed": mixed,
    "formats": formats,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds seismic/, video/ and formats/")
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    for part in options.parts:
        PARTS[part](options.folder, LocalModel.load(options.model))
