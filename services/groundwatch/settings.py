"""How a process is deployed. The site file says what is watched; these say where things run."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    redis_url: str = "redis://127.0.0.1:6379"
    host: str = "127.0.0.1"
    port: int = 50051
    metrics_port: int = 9464
    partitions: int | None = None
    triton_url: str | None = None
    model: Path | None = None
