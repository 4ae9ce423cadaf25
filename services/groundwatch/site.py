"""The site file: which sensors exist and which zones they watch."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self
from zoneinfo import ZoneInfo

import yaml
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from groundwatch import schedule, urls
from groundwatch.errors import BadInput
from groundwatch.signals import MAX_FRAME_PIXELS
from groundwatch.yaml_file import read_yaml

FORMAT_VERSION = 1
#: A window is positive when a person is this close to the zone's geophone.
ZONE_RADIUS_M = 15.0
MAX_CAMERAS_PER_ZONE = 4

Name = Annotated[str, StringConstraints(min_length=1, max_length=64, pattern=r"^[^\x00-\x1f\x7f]+$")]
Preset = Literal["compact", "paper"]
Sensitivity = Literal["low", "normal", "high"]
WebUrl = Annotated[str, AfterValidator(urls.with_scheme("https", "http"))]
Schedule = Annotated[
    list[Annotated[str, AfterValidator(schedule.checked)]],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    Field(min_length=1, max_length=64),
]


class Box(NamedTuple):
    """A rectangle in pixels, from the top left of the frame."""

    x: Annotated[int, Field(ge=0)]
    y: Annotated[int, Field(ge=0)]
    width: Annotated[int, Field(gt=0)]
    height: Annotated[int, Field(gt=0)]

    def fits(self, width: int, height: int) -> bool:
        return self.x + self.width <= width and self.y + self.height <= height


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Position(Section):
    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=180)


class Source(Section):
    file: str | None = Field(None, description="In a recording: the file, relative to the site file.")
    start: AwareDatetime | None = Field(None, description="When that file starts, overriding its own clock.")
    position: Position | None = Field(None, description="Needed only to label from GPS tracks.")
    clock_offset_s: float = Field(0, ge=-1e9, le=1e9, description="Added to the times that come from its `url`.")


class Geophone(Source):
    url: Annotated[str, AfterValidator(urls.of_geophone)] | None = None
    channel: str | None = Field(None, description="The channel or column, where a file holds several.")
    rate_hz: float | None = Field(None, gt=0, description="The sample rate, where a file does not tell it.")


class Camera(Source):
    url: Annotated[str, AfterValidator(urls.with_scheme("rtsp", "rtsps"))] | None = None
    width: int = Field(ge=16, description="The frame size that this camera's regions refer to.")
    height: int = Field(ge=16)

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        if self.width * self.height > MAX_FRAME_PIXELS:
            raise ValueError(f"{self.width}x{self.height} is over the limit of {MAX_FRAME_PIXELS} pixels")
        return self


class Zone(Section):
    geophone: Name | None = None
    regions: dict[Name, Box] = Field({}, max_length=MAX_CAMERAS_PER_ZONE, description="By camera.")
    masks: dict[Name, list[Box]] = Field({}, description="By camera: parts of the region to ignore.")
    sensitivity: Sensitivity = "normal"
    armed: Schedule | None = Field(None, description="When it raises alarms. By default, always.")

    @property
    def sources(self) -> list[str]:
        return [*([self.geophone] if self.geophone else []), *self.regions]


class Mqtt(Section):
    url: Annotated[str, AfterValidator(urls.with_scheme("mqtt", "mqtts"))]
    allow_arming: bool = Field(False, description="Lets whoever can publish to the broker arm and disarm zones.")


class Webhook(Section):
    url: WebUrl
    secret: Annotated[str, AfterValidator(urls.variable_only)]


class Heartbeat(Section):
    url: WebUrl
    every_s: float = Field(60, ge=0.1, le=86400)


class Alerts(Section):
    mqtt: Mqtt | None = None
    webhooks: list[Webhook] = Field([], max_length=16)
    heartbeat: Heartbeat | None = None


class Retention(Section):
    days: float = Field(7, gt=0, le=3650)
    megabytes: float = Field(100, ge=0, le=1e6)


def _known_version(version: int) -> int:
    if version != FORMAT_VERSION:
        raise ValueError(f"this release reads site files of version {FORMAT_VERSION}, not {version}")
    return version


class Site(Section):
    version: Annotated[int, AfterValidator(_known_version)]
    name: Name = "site"
    preset: Preset = Field("compact", description="The inputs that the site's model takes.")
    deadline_s: float = Field(3.0, gt=0, le=60, description="How long a window waits for a silent source.")
    adapt: bool = Field(True, description="Whether the model adapts to the site.")
    adapt_every_s: float = Field(60.0, ge=0.1, le=86400)
    health_delay_s: float = Field(10.0, ge=1, le=3600, description="How long a fault lasts before it is reported.")
    timezone: ZoneInfo | None = Field(None, description="That of the zones' schedules.")
    alerts: Alerts = Alerts()
    evidence: Retention = Retention()
    geophones: dict[Name, Geophone] = {}
    cameras: dict[Name, Camera] = {}
    zones: dict[Name, Zone] = Field(min_length=1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if shared := self.geophones.keys() & self.cameras.keys():
            raise ValueError(f"{min(shared)!r} names both a geophone and a camera")
        for name, zone in self.zones.items():
            self._check_zone(f"zones.{name}", zone)
        used = {source for zone in self.zones.values() for source in zone.sources}
        for kind, sources in (("geophones", self.geophones), ("cameras", self.cameras)):
            if unused := sources.keys() - used:
                raise ValueError(f"{kind}.{min(unused)}: no zone uses it; add it to a zone or remove it")
        return self

    def _check_zone(self, place: str, zone: Zone) -> None:
        if not zone.sources:
            raise ValueError(f"{place}: a zone needs a geophone or a region")
        if zone.armed and not self.timezone:
            raise ValueError(f"{place}.armed: a schedule needs the site's `timezone`, such as Europe/Oslo")
        if zone.geophone and zone.geophone not in self.geophones:
            raise ValueError(f"{place}.geophone: {zone.geophone!r} is not listed under geophones")
        if stray := zone.masks.keys() - zone.regions.keys():
            raise ValueError(f"{place}.masks.{min(stray)}: the zone has no region in this camera")
        for name, region in zone.regions.items():
            if (camera := self.cameras.get(name)) is None:
                raise ValueError(f"{place}.regions.{name}: {name!r} is not listed under cameras")
            for key, box in [("regions", region), *(("masks", mask) for mask in zone.masks.get(name, []))]:
                if not box.fits(camera.width, camera.height):
                    raise ValueError(
                        f"{place}.{key}.{name}: {list(box)} reaches outside the {camera.width}x"
                        f"{camera.height} frame (the order is x, y, width, height)"
                    )

    @property
    def sources(self) -> dict[str, Geophone | Camera]:
        return {**self.geophones, **self.cameras}

    @property
    def live_sources(self) -> list[str]:
        return [name for name, source in self.sources.items() if source.url]

    def zones_of(self, source: str) -> dict[str, Zone]:
        return {name: zone for name, zone in self.zones.items() if source in zone.sources}


def site_path(path: Path) -> Path:
    """`path` is a site file, or a folder that holds `site.yaml`."""
    return path / "site.yaml" if path.is_dir() else path


def load_site(path: Path) -> Site:
    if not site_path(path).exists():
        raise BadInput(f"{site_path(path)}: there is no such site file; docs/sensors.md has one to start from")
    return read_yaml(site_path(path), Site)


def save_site(site: Site, path: Path) -> None:
    content = site.model_dump(mode="json", exclude_defaults=True)
    path.write_text(
        yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None), encoding="utf-8"
    )
