"""`gateway`: live sensors or a replay."""

from collections.abc import Sequence
from pathlib import Path

from groundwatch.channels import Target
from groundwatch.errors import BadInput
from groundwatch.gateway.links import uplinks
from groundwatch.gateway.replay import replay, shift_to_now
from groundwatch.progress import bar, stderr
from groundwatch.recording.recording import Recording
from groundwatch.serving.http import listening, metrics_app
from groundwatch.site import Site


async def run_live(
    site: Site, sources: Sequence[str], targets: tuple[Target, Target], record: Path | None, metrics: tuple[str, int]
) -> None:
    from groundwatch.gateway.live import feed

    async with listening(metrics_app(), *metrics, "--metrics-port"):
        stderr.print(f"Sending {', '.join(sources)} to {targets[0].address}. Ctrl-C stops.")
        await feed(site, sources, *targets, record)


async def run_replay(
    recording: Recording,
    sources: Sequence[str],
    targets: tuple[Target, Target],
    speed: float,
    keep_time: bool,
    chunk_s: float,
) -> None:
    if keep_time and not recording.has_clock:
        raise BadInput("the recording's files carry no clock, so --keep-time has no times to keep")
    shift = 0 if keep_time else shift_to_now(recording, speed)
    with bar() as progress:
        task = progress.add_task("Replaying", total=recording.duration_s or None)
        async with uplinks(recording.site, sources, *targets) as links:
            await replay(
                recording,
                links,
                shift_windows=shift,
                speed=speed,
                chunk_s=chunk_s,
                on_progress=lambda seconds: progress.update(task, completed=seconds),
            )
    for name, link in links.items():
        if unscored := link.repeated_windows + link.ack.dropped_windows:
            stderr.print(f"warning: {name}: {unscored} zone windows were not scored: the services were past their time")
    stderr.print(f"Replayed {recording.duration_s:.0f} s from {len(links)} sources.")
