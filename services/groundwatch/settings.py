"""How a process is deployed. The site file says what is watched; these say where things run."""

import ipaddress
from dataclasses import dataclass
from pathlib import Path

from groundwatch.errors import BadInput
from groundwatch.security.secrets import Secrets


@dataclass(frozen=True)
class Settings:
    redis_url: str = ""
    host: str = "127.0.0.1"
    #: A port of 0 is any free one.
    port: int = 0
    metrics_port: int = 0
    console_port: int = 0
    secrets: Secrets | None = None
    partitions: int = 1
    triton_url: str | None = None
    model: Path | None = None
    max_connection_age_s: int | None = None

    def __post_init__(self) -> None:
        if not self.secrets and not is_loopback(self.host):
            raise BadInput(
                f"listening on {self.host!r} needs TLS and credentials: "
                "make them with `groundwatch credentials DIR`, and add --secrets DIR/server"
            )
        if self.secrets and not self.secrets.access.exists():
            raise BadInput(
                f"--secrets takes the `server` folder from `groundwatch credentials`, not {self.secrets.folder}"
            )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
