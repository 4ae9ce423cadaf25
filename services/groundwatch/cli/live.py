"""The commands that run the live system: demo, up, serve and gateway."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from groundwatch.cli import options
from groundwatch.cli.options import LOCAL_SERVER


class Service(StrEnum):
    seismic = "seismic"
    flow = "flow"
    fusion = "fusion"
    adaptation = "adaptation"
    console = "console"


def demo(
    seconds: Annotated[int | None, Option(min=1, help="Stop after this long. By default it runs until Ctrl-C.")] = None,
    port: options.Port = 0,
    console_port: options.ConsolePort = 0,
    as_json: options.Json = False,
) -> None:
    """Watch a simulated site through the live services."""
    from groundwatch.cli.one_machine import run_demo
    from groundwatch.cli.running import run
    from groundwatch.settings import Settings

    run(run_demo(Settings(port=port, console_port=console_port), seconds, as_json))


def up(
    site_file: options.SiteFile,
    redis: Annotated[
        str, Option(envvar="GROUNDWATCH_REDIS", metavar="URL", help="Use this Redis, not a private one.")
    ] = "",
    data: Annotated[
        Path | None, Option(help="The private Redis's folder. By default .groundwatch/NAME beside the site file.")
    ] = None,
    gateway: Annotated[bool, Option(help="Read the sources that have a `url`.")] = True,
    record: options.Record = None,
    triton: options.Triton = None,
    model: options.Model = None,
    host: options.Host = "127.0.0.1",
    secrets: options.SecretsFolder = None,
    port: options.Port = 50051,
    console_port: options.ConsolePort = 8470,
    metrics_port: options.MetricsPort = 9464,
    as_json: options.Json = False,
) -> None:
    """Watch a site, with every service on this machine."""
    from groundwatch.cli.one_machine import run_up
    from groundwatch.cli.running import run
    from groundwatch.security.secrets import Secrets
    from groundwatch.settings import Settings
    from groundwatch.site import load_site, site_path

    site_file = site_path(site_file)
    site = load_site(site_file)
    sources = site.live_sources if gateway else []
    if record and not sources:
        raise BadParameter("only sources that have a `url` can be recorded", param_hint="--record")
    tls = Secrets(secrets) if secrets else None
    settings = Settings(redis, host, port, metrics_port, console_port, tls, triton_url=triton, model=model)
    run(run_up(site, settings, data or site_file.parent / ".groundwatch" / site_file.stem, sources, record, as_json))


def serve(
    service: Annotated[Service, Argument()],
    site_file: Annotated[Path, Option("--site", envvar="GROUNDWATCH_SITE", help="The site file.")] = Path("site.yaml"),
    redis: Annotated[str, Option(envvar="GROUNDWATCH_REDIS", metavar="URL")] = "redis://127.0.0.1:6379",
    partitions: Annotated[
        int,
        Option(
            envvar="GROUNDWATCH_PARTITIONS",
            min=1,
            max=1024,
            help="The most scorers that can share the work. Fixed when Redis is first used.",
        ),
    ] = 4,
    triton: options.Triton = None,
    model: options.Model = None,
    host: options.Host = "127.0.0.1",
    secrets: options.SecretsFolder = None,
    port: options.Port = 50051,
    console_port: options.ConsolePort = 8470,
    metrics_port: options.MetricsPort = 9464,
    max_connection_age: Annotated[
        int | None,
        Option(min=1, metavar="SECONDS", help="Have clients reconnect this often, so that new replicas get streams."),
    ] = None,
) -> None:
    """Run one service, as a container does."""
    from groundwatch.cli.running import run, run_service
    from groundwatch.security.secrets import Secrets
    from groundwatch.settings import Settings
    from groundwatch.site import load_site

    tls = Secrets(secrets) if secrets else None
    settings = Settings(
        redis, host, port, metrics_port, console_port, tls, partitions, triton, model, max_connection_age
    )
    run(run_service(service, load_site(site_file), settings), service)


def gateway(
    site_file: Annotated[Path, Argument(metavar="SITE.yaml", help="The site file, or a recording's folder.")],
    server: options.Server = LOCAL_SERVER,
    flow_server: Annotated[
        str | None,
        Option(envvar="GROUNDWATCH_FLOW_SERVER", metavar="HOST:PORT", help="The flow service, if it is elsewhere."),
    ] = None,
    credential: options.CredentialFile = None,
    only: Annotated[list[str] | None, Option(metavar="SOURCE", help="Send only this source. May be repeated.")] = None,
    record: options.Record = None,
    metrics_host: Annotated[str, Option(help="Live sensors: the address for /metrics and /healthz.")] = "127.0.0.1",
    metrics_port: options.MetricsPort = 9465,
    speed: Annotated[float, Option(min=0, help="Replay this many times faster than real time; 0 for flat out.")] = 1,
    keep_time: Annotated[
        bool, Option("--keep-time", help="Replay with the recorded times, not shifted to now.")
    ] = False,
    chunk: Annotated[float, Option(min=0.001, max=30, help="Seconds of a recording in each message.")] = 0.5,
) -> None:
    """Feed live sensors to the services, or replay a recording."""
    from groundwatch.channels import Target
    from groundwatch.cli.feeding import run_live, run_replay
    from groundwatch.cli.running import run
    from groundwatch.errors import BadInput
    from groundwatch.recording.recording import Recording
    from groundwatch.security.secrets import Credential
    from groundwatch.site import load_site

    site = load_site(site_file)
    sources = site.live_sources or [name for name, source in site.sources.items() if source.file]
    if not sources:
        raise BadInput(f"{site_file}: no source has a `url` to read or a `file` to replay")
    if unknown := set(only or ()) - set(sources):
        raise BadParameter(f"the site has no source called {min(unknown)!r} to send", param_hint="--only")
    if record and not site.live_sources:
        raise BadParameter("only sources that have a `url` can be recorded", param_hint="--record")
    sources = list(dict.fromkeys(only or sources))
    key = Credential.load(credential) if credential else None
    targets = (Target(server, key), Target(flow_server or server, key))
    if site.live_sources:
        run(run_live(site, sources, targets, record, (metrics_host, metrics_port)))
    else:
        run(run_replay(Recording.open(site_file), sources, targets, speed or float("inf"), keep_time, chunk))
