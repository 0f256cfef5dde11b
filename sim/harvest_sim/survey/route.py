"""The flight plan: parallel lanes over a rectangle, with a photo at every step."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

MAX_PHOTOS = 20_000
HOVER_S = 1.0
"""Over the first waypoint, before the first photo: the sensors' first readings take a moment."""


class Waypoint(NamedTuple):
    t_s: float
    east_m: float
    north_m: float


@dataclass(frozen=True)
class Route:
    """A multirotor's: it keeps one heading, steps sideways between lanes and flies every other backward."""

    waypoints: tuple[Waypoint, ...]
    height_m: float
    heading_deg: float
    """Clockwise from north. The top of a photo points this way."""
    photo_s: float

    @property
    def photos(self) -> int:
        return round((self.waypoints[-1].t_s - HOVER_S) / self.photo_s) + 1


def plan_route(
    size_m: tuple[float, float],
    footprint_m: tuple[float, float],
    height_m: float,
    speed_m_s: float,
    photo_s: float,
    overlap: float,
    margin_m: float,
) -> Route:
    """Lanes run along the longer side, and the photos reach at least `margin_m` beyond every edge.

    `footprint_m` is a photo's, across the lane and along it. `overlap` is the share common to two lanes.
    """
    northward = size_m[1] >= size_m[0]
    width_m, length_m = sorted(size_m)
    spacing_m, step_m = (1 - overlap) * footprint_m[0], speed_m_s * photo_s
    gaps = max(0, math.ceil((width_m + 2 * margin_m - footprint_m[0]) / spacing_m))
    steps = max(0, math.ceil((length_m + 2 * margin_m - footprint_m[1]) / step_m))
    # A lane and a sidestep each take whole shutter intervals, so that both ends of a lane get a photo.
    sidestep = math.ceil(spacing_m / step_m)
    if (photos := gaps * (steps + sidestep) + steps + 1) > MAX_PHOTOS:
        raise ValueError(f"would take {photos:,} photos, and the limit is {MAX_PHOTOS:,}")
    waypoints = []
    for lane in range(gaps + 1):
        across_m = width_m / 2 + (lane - gaps / 2) * spacing_m
        for end in (0, 1) if steps else (0,):
            along_m = length_m / 2 + ((end + lane) % 2 - 0.5) * steps * step_m
            t_s = round(HOVER_S + (lane * (steps + sidestep) + end * steps) * photo_s, 6)
            waypoints.append(Waypoint(t_s, *((across_m, along_m) if northward else (along_m, across_m))))
    return Route(tuple(waypoints), height_m, 0.0 if northward else 90.0, photo_s)
