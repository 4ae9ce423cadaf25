"""Runs the feature stages on data at rest and joins their reports, as Redis does for the live services."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, repeat

from groundwatch.errors import BadInput
from groundwatch.signals import Frame, Report, Samples, ZoneWindow, zone_window
from groundwatch.site import Site


def seismic_reports(site: Site, name: str, chunks: Iterable[Samples]) -> Iterator[Report]:
    from groundwatch.seismic.windows import SeismicWindows

    windows = SeismicWindows(site.zones_of(name), site.preset)
    for chunk in chunks:
        yield from windows.push(chunk)


def flow_reports(site: Site, name: str, frames: Iterable[Frame], damaged: list[str] | None = None) -> Iterator[Report]:
    """A frame that cannot be decoded is skipped, and the reason is added to `damaged`."""
    from groundwatch.flow.windows import FlowWindows

    windows = FlowWindows(name, site.cameras[name], site.zones_of(name), site.preset)
    for frame in frames:
        try:
            yield from windows.push([frame])
        except BadInput as error:
            if damaged is None:
                raise
            damaged.append(str(error))
    yield from windows.finish()


def align(site: Site, reports: Mapping[str, Iterable[Report]]) -> Iterator[ZoneWindow]:
    """Every zone's windows, in time order. Only one window of each source is held at a time."""
    merged = heapq.merge(*(zip(repeat(name), each) for name, each in reports.items()), key=_window)
    for window, group in groupby(merged, key=_window):
        by_source = dict(group)
        for name, zone in site.zones.items():
            if heard := [source for source in zone.sources if source in by_source]:
                yield zone_window(name, window, (by_source[source].features.get(name) for source in heard))


def _window(item: tuple[str, Report]) -> int:
    return item[1].window
