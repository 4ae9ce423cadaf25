"""The commands that run the live system: demo, up, serve and gateway."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from groundwatch.cli.options import Host, Json, MetricsPort, Model, Port, Server, SiteFile, Triton


class Service(StrEnum):
    seismic = "seismic"
    flow = "flow"
    fusion = "fusion"
    adaptation = "adaptation"


def demo(
    seconds: Annotated[int | None, Option(min=1, help="Stop after this long. By default it runs until Ctrl-C.")] = None,
    as_json: Json = False,
) -> None:
    """Run a simulated site through the live services, and show alarms as they happen."""
    from groundwatch.cli.running import run, run_demo

    run(run_demo(seconds, as_json), quiet=True)


def up(
    site_file: SiteFile,
    redis: Annotated[
        str | None,
        Option(envvar="GROUNDWATCH_REDIS", metavar="URL", help="Use this Redis, not a private one."),
    ] = None,
    data: Annotated[
        Path | None,
        Option(help="The private Redis's folder. By default .groundwatch/NAME beside the site file."),
    ] = None,
    triton: Triton = None,
    model: Model = None,
    host: Host = "127.0.0.1",
    port: Port = 50051,
    metrics_port: MetricsPort = 9464,
    as_json: Json = False,
) -> None:
    """Run all services on this machine."""
    from groundwatch.cli.running import run, run_up
    from groundwatch.settings import Settings
    from groundwatch.site import load_site

    settings = Settings(redis or "", host, port, metrics_port, triton_url=triton, model=model)
    run(
        run_up(
            load_site(site_file),
            settings,
            data or site_file.parent / ".groundwatch" / site_file.stem,
            as_json,
        ),
        quiet=True,
    )


def serve(
    service: Annotated[Service, Argument()],
    site_file: Annotated[Path, Option("--site", envvar="GROUNDWATCH_SITE", help="The site file.")] = Path("site.yaml"),
    redis: Annotated[str, Option(envvar="GROUNDWATCH_REDIS", metavar="URL")] = "redis://127.0.0.1:6379",
    partitions: Annotated[
        int | None,
        Option(
            envvar="GROUNDWATCH_PARTITIONS",
            min=1,
            max=1024,
            help="The most scorers that can share the work. Fixed when Redis is first used.",
        ),
    ] = None,
    triton: Triton = None,
    model: Model = None,
    host: Host = "127.0.0.1",
    port: Port = 50051,
    metrics_port: MetricsPort = 9464,
) -> None:
    """Run one service, as a container does."""
    from groundwatch.cli.running import run, run_service
    from groundwatch.settings import Settings
    from groundwatch.site import load_site

    run(
        run_service(
            service,
            load_site(site_file),
            Settings(redis, host, port, metrics_port, partitions, triton, model),
        )
    )


def gateway(
    site_file: Annotated[Path, Argument(metavar="SITE.yaml", help="The site file, or a recording's folder.")],
    server: Server = "127.0.0.1:50051",
    flow_server: Annotated[
        str | None,
        Option(
            envvar="GROUNDWATCH_FLOW_SERVER",
            metavar="HOST:PORT",
            help="The flow service, if it is elsewhere.",
        ),
    ] = None,
    only: Annotated[list[str] | None, Option(metavar="SOURCE", help="Send only this source. May be repeated.")] = None,
    speed: Annotated[float, Option(min=0, help="Replay this many times faster than real time; 0 for flat out.")] = 1,
    keep_time: Annotated[
        bool, Option("--keep-time", help="Replay with the recorded times, not shifted to now.")
    ] = False,
    chunk: Annotated[float, Option(min=0.001, max=30, help="Seconds of a recording in each message.")] = 0.5,
) -> None:
    """Replay a recording to the services."""
    from groundwatch.cli.running import run, run_replay
    from groundwatch.recording.recording import Recording

    recording = Recording.open(site_file)
    if unknown := set(only or ()) - recording.files.keys():
        raise BadParameter(f"the site has no source called {min(unknown)!r} to send", param_hint="--only")
    addresses = (server, flow_server or server)
    run(
        run_replay(recording, only or list(recording.files), addresses, speed or float("inf"), keep_time, chunk),
        quiet=True,
    )
