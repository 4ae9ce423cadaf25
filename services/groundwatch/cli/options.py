"""Options that several commands share. Those that a container needs can come from the environment."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

SiteFile = Annotated[Path, Argument(metavar="SITE.yaml", help="The site file.")]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Model = Annotated[
    Path | None, Option(envvar="GROUNDWATCH_MODEL", help="A model from `train`, in place of the default.")
]
Triton = Annotated[
    str | None,
    Option(
        envvar="GROUNDWATCH_TRITON",
        metavar="HOST:PORT",
        help="Score on Triton, not in this process. Commas separate replicas.",
    ),
]
Host = Annotated[str, Option(envvar="GROUNDWATCH_HOST", help="The address to listen on.")]
Port = Annotated[int, Option(envvar="GROUNDWATCH_PORT", min=0, max=65535, help="The gRPC port.")]
MetricsPort = Annotated[int, Option(envvar="GROUNDWATCH_METRICS_PORT", min=0, max=65535, help="The Prometheus port.")]
Server = Annotated[str, Option(envvar="GROUNDWATCH_SERVER", metavar="HOST:PORT", help="Where the services listen.")]
Seed = Annotated[int, Option(min=0, max=2**32, help="The same seed gives the same result.")]
