"""Options that several commands share. Those that a container needs can come from the environment."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

LOCAL_SERVER = "127.0.0.1:50051"

SiteFile = Annotated[Path, Argument(metavar="SITE.yaml", help="The site file.")]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Seed = Annotated[int, Option(min=0, max=2**32, help="The same seed gives the same result.")]
Model = Annotated[
    Path | None, Option(envvar="GROUNDWATCH_MODEL", help="A model from `train`, in place of the default.")
]
Triton = Annotated[
    str | None,
    Option(
        envvar="GROUNDWATCH_TRITON",
        metavar="[grpcs://]HOST:PORT",
        help="Score on Triton, not in this process. Commas separate replicas.",
    ),
]
Host = Annotated[
    str, Option(envvar="GROUNDWATCH_HOST", help="The address to listen on. Beyond loopback it needs --secrets.")
]
Port = Annotated[int, Option(envvar="GROUNDWATCH_PORT", min=0, max=65535, help="The gRPC port.")]
MetricsPort = Annotated[
    int, Option(envvar="GROUNDWATCH_METRICS_PORT", min=0, max=65535, help="The port for /metrics and /healthz.")
]
ConsolePort = Annotated[int, Option(envvar="GROUNDWATCH_CONSOLE_PORT", min=0, max=65535, help="The console's port.")]
SecretsFolder = Annotated[
    Path | None,
    Option(envvar="GROUNDWATCH_SECRETS", metavar="DIR", help="The `server` folder from `credentials`. Turns on TLS."),
]
Server = Annotated[str, Option(envvar="GROUNDWATCH_SERVER", metavar="HOST:PORT", help="Where the services listen.")]
CredentialFile = Annotated[
    Path | None,
    Option(envvar="GROUNDWATCH_CREDENTIAL", metavar="FILE", help="A file from `credentials`, for a server with TLS."),
]
Record = Annotated[Path | None, Option(metavar="DIR", help="Also save what the live sensors send, as a recording.")]
