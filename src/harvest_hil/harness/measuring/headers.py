"""What a photo's header says: its size, and where it was taken."""

from __future__ import annotations

import math
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from PIL import ExifTags, Image

_DAMAGED = (OSError, ValueError, SyntaxError, TypeError, Image.DecompressionBombError)


class Position(NamedTuple):
    latitude_deg: float
    longitude_deg: float


def pixels_of(path: Path) -> int:
    """0 for a file that cannot be opened; reading it will say why."""
    with suppress(*_DAMAGED), Image.open(path) as photo:
        return photo.width * photo.height
    return 0


def position_of(path: Path) -> Position | None:
    """None without a fix. A receiver that has none writes zeros, or marks its reading void."""
    with suppress(*_DAMAGED), Image.open(path) as photo:
        gps, tag = photo.getexif().get_ifd(ExifTags.IFD.GPSInfo), ExifTags.GPS
        latitude = _degrees(gps.get(tag.GPSLatitude), gps.get(tag.GPSLatitudeRef), "N", "S")
        longitude = _degrees(gps.get(tag.GPSLongitude), gps.get(tag.GPSLongitudeRef), "E", "W")
        on_earth = abs(latitude) <= 90 and abs(longitude) <= 180  # false of NaN
        if on_earth and (latitude or longitude) and _letter(gps.get(tag.GPSStatus)) != "V":
            return Position(round(latitude, 8), round(longitude, 8))
    return None


def _degrees(value: Any, reference: Any, positive: str, negative: str) -> float:
    """NaN without the hemisphere: a guess would put the photo on another continent."""
    degrees, *finer = map(float, value if isinstance(value, tuple) else [value])
    if _letter(reference) not in (positive, negative):
        return math.nan
    # Cameras that give decimal minutes write the seconds as 0/0.
    size = abs(degrees) + sum(abs(part) / 60**i for i, part in enumerate(finer, 1) if not math.isnan(part))
    return -size if _letter(reference) == negative or degrees < 0 else size


def _letter(value: Any) -> str:
    return (value.decode("latin-1") if isinstance(value, bytes) else str(value or "")).strip()[:1].upper()
