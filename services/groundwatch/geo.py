"""Latitude and longitude against metres on a site, which is small enough to be flat."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundwatch.site import Position

_METRES_PER_DEGREE = 111_195.0


def to_metres(lat_lon: NDArray[Any], origin: Position) -> NDArray[np.float64]:
    """(..., 2) to metres east and north of `origin`."""
    east = ((lat_lon[..., 1] - origin.lon + 180) % 360 - 180) * np.cos(np.radians(origin.lat))
    return np.stack([east, lat_lon[..., 0] - origin.lat], axis=-1) * _METRES_PER_DEGREE


def to_position(xy_m: NDArray[Any], origin: Position) -> Position:
    east, north = xy_m / _METRES_PER_DEGREE
    return Position(lat=round(origin.lat + north, 7), lon=round(origin.lon + east / np.cos(np.radians(origin.lat)), 7))
