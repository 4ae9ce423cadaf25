"""The commands that work on files: detect, check, simulate and track."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option

from groundwatch.cli.options import Json, Model, Seed, SiteFile
from groundwatch.errors import BadInput

if TYPE_CHECKING:
    from groundwatch.site import Box


def detect(
    recording: Annotated[Path | None, Argument(help="A folder with site.yaml and its files.")] = None,
    seismic: Annotated[Path | None, Option(help="A miniSEED, SAC, SEG-2, WAV or CSV file.")] = None,
    video: Annotated[Path | None, Option(help="Any video that FFmpeg reads.")] = None,
    roi: Annotated[
        str | None, Option(metavar="X,Y,W,H", help="The region to watch. Without it, the frame is tiled.")
    ] = None,
    channel: Annotated[str | None, Option(help="The seismic channel or column, if not the vertical one.")] = None,
    rate: Annotated[
        float | None,
        Option(min=1, help="The sample rate in Hz, for a CSV or WAV file that does not tell it."),
    ] = None,
    together: Annotated[
        bool, Option("--together", help="Start both files at the same instant, whatever their clocks say.")
    ] = False,
    model: Model = None,
    as_json: Json = False,
    windows: Annotated[bool, Option("--windows", help="Also print every window's score.")] = False,
) -> None:
    """Find people in a recording, a seismic file or a video."""
    if (recording is None) == (seismic is None and video is None):
        raise BadParameter("give either a recording's folder, or --seismic and/or --video")
    if (roi and not video) or ((channel or rate) and not seismic):
        raise BadParameter("--roi goes with --video; --channel and --rate go with --seismic")
    from groundwatch.cli.detections import print_detections
    from groundwatch.recording.recording import Recording
    from groundwatch.site import Geophone

    if recording:
        opened = Recording.open(recording)
    else:
        geophone = Geophone(channel=channel, rate_hz=rate)
        opened = Recording.of_files(seismic, video, _box(roi) if roi else None, geophone, together)
    print_detections(opened, model, as_json=as_json, windows=windows)


def _box(text: str) -> "Box":
    from pydantic import TypeAdapter, ValidationError

    from groundwatch.site import Box

    try:
        return TypeAdapter(Box).validate_python(text.strip("[]()").split(","))
    except ValidationError:
        raise BadParameter(f"{text!r} is not X,Y,WIDTH,HEIGHT in whole pixels", param_hint="--roi") from None


def check(
    site_file: SiteFile,
    probe: Annotated[bool, Option("--probe", help="Also listen to each live source, and say what is wrong.")] = False,
    as_json: Json = False,
) -> None:
    """Check a site file and, if asked, its live sources."""
    from groundwatch.recording.recording import Recording
    from groundwatch.site import load_site

    site = load_site(site_file)
    if any(source.file for source in site.sources.values()):
        Recording.open(site_file)
    counts = {
        "zones": len(site.zones),
        "geophones": len(site.geophones),
        "cameras": len(site.cameras),
        "regions": sum(len(zone.regions) for zone in site.zones.values()),
    }
    summary = ", ".join(f"{count} {noun if count != 1 else noun[:-1]}" for noun, count in counts.items())
    findings = []
    if probe:
        import asyncio

        from groundwatch.gateway import probe as probing

        if not site.live_sources:
            raise BadInput(f"{site_file}: no source has a `url`, so there is nothing to probe")
        findings = asyncio.run(probing.probe(site))
    if as_json:
        print(json.dumps({"valid": True, **counts} | ({"sources": [f._asdict() for f in findings]} if probe else {})))
    else:
        print(f"{site_file} is valid: {summary}")
        for source, sends, problems in findings:
            print(f"{'FAULT' if problems else 'ok':5}  {source}  {sends}", *problems, sep="\n       ")
    if any(each.problems for each in findings):
        raise Exit(1)


def simulate(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new folder for the recording.")],
    seconds: Annotated[int, Option(min=5, max=86400)] = 60,
    seed: Seed = 0,
    geophones: Annotated[int, Option(min=1, max=64)] = 16,
    cameras: Annotated[int, Option(min=0, max=4)] = 4,
    rate: Annotated[float, Option(min=50, max=20000, help="The geophones' sample rate in Hz.")] = 4096,
    fps: Annotated[float, Option(min=1, max=60)] = 30,
    people: Annotated[
        float, Option(min=0, max=20, help="How busy the site is. At 1, a fifth of windows are positive.")
    ] = 1,
    harsh: Annotated[bool, Option("--harsh", help="Fainter steps, drabber clothes and more nuisance.")] = False,
) -> None:
    """Write a labelled recording of a simulated site."""
    from groundwatch.simulator.files import write_recording
    from groundwatch.simulator.scene import field

    scene = field(
        seed, seconds, geophones=geophones, cameras=cameras, rate_hz=rate, fps=fps, people=people, harsh=harsh
    )
    write_recording(scene, folder)
    print(f"Wrote {seconds} s of {len(scene.zones)} zones to {folder}")


def track(
    video: Annotated[Path, Argument()],
    out: Annotated[Path | None, Option(metavar="DIR", help="A new folder. By default NAME-tracked, here.")] = None,
    adapt: Annotated[bool, Option("--adapt/--frozen", help="Keep learning after the first seconds of motion.")] = True,
) -> None:
    """Outline what moves in a video."""
    from groundwatch.tracking.video import track_video

    out = out or Path(f"{video.stem}-tracked")
    frames = track_video(video, out, adapt)
    print(f"Wrote {out / 'outlined.mp4'} and {frames} masks in {out / 'masks'}")
