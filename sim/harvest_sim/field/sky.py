"""Where the sun stands, and what lies between it and the field."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

_J2000 = datetime(2000, 1, 1, 12, tzinfo=timezone.utc)


@dataclass(frozen=True)
class Sun:
    elevation_deg: float = 45.0
    azimuth_deg: float = 150.0
    """Clockwise from north."""

    @property
    def bearing(self) -> tuple[float, float]:
        """East and north of one metre towards the sun."""
        return math.sin(math.radians(self.azimuth_deg)), math.cos(math.radians(self.azimuth_deg))

    @property
    def shadow_per_m(self) -> tuple[float, float]:
        """East and north from a thing's foot to the shadow of a point one metre up. At most 20 m."""
        length = 1 / max(math.tan(math.radians(self.elevation_deg)), 0.05)
        return -length * self.bearing[0], -length * self.bearing[1]


@dataclass(frozen=True)
class Sky:
    sun: Sun = Sun()
    cloud: float = 0.0
    """0 is clear, and 1 so overcast that nothing casts a shadow."""
    haze: float = 0.0
    """0 to 1. It fills shadows, and veils the ground from a height."""


def sun_at(latitude_deg: float, longitude_deg: float, when: datetime) -> Sun:
    """By the usual low-precision almanac series. A time without a zone is mean solar time at the place."""
    if when.tzinfo is None:
        when = when.replace(tzinfo=timezone.utc) - timedelta(hours=longitude_deg / 15)
    days = (when - _J2000) / timedelta(days=1)
    anomaly = math.radians(357.528 + 0.9856003 * days)
    ecliptic = math.radians(
        280.460 + 0.9856474 * days + 1.915 * math.sin(anomaly) + 0.020 * math.sin(2 * anomaly)
    )
    tilt = math.radians(23.439 - 4e-7 * days)
    declination = math.asin(math.sin(tilt) * math.sin(ecliptic))
    ascension = math.atan2(math.cos(tilt) * math.sin(ecliptic), math.cos(ecliptic))
    hour = math.radians(280.46062 + 360.98564737 * days + longitude_deg) - ascension
    latitude = math.radians(latitude_deg)
    polar, meridian = math.sin(declination), math.cos(declination) * math.cos(hour)
    east = -math.cos(declination) * math.sin(hour)
    north = polar * math.cos(latitude) - meridian * math.sin(latitude)
    up = polar * math.sin(latitude) + meridian * math.cos(latitude)
    return Sun(
        math.degrees(math.atan2(up, math.hypot(east, north))), math.degrees(math.atan2(east, north)) % 360
    )
