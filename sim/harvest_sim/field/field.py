"""What a field is. Positions are metres east (x) and north (y) of its south-west corner."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

Side = Literal["north", "east", "south", "west"]
Crop = Literal["maize", "wheat", "soy", "sorghum"]
Pattern = Literal["even", "patches", "windrows", "strips"]
Tillage = Literal["none", "harrowed", "ploughed", "ridged"]
Surface = Literal["dirt", "gravel", "asphalt"]
Box = tuple[float, float, float, float]
"""West, south, east and north edges."""

# Red, green and blue of dry soil as a photo shows it (assumed).
SOILS = {
    "black": (74, 68, 64),
    "grey": (128, 123, 117),
    "brown": (128, 106, 86),
    "red": (152, 100, 72),
    "yellow": (168, 140, 98),
    "pale": (186, 170, 148),
}
_FAR_M = 60.0  # how far roads run past the field's corners


@dataclass(frozen=True)
class Belt:
    """Rows of trees along one side."""

    side: Side = "south"
    height_m: float = 15.0
    leaf: float = 1.0
    """0 is bare and 1 in full leaf."""
    rows: int = 2
    gap_m: float = 4.0
    """From the field's edge out to the first trunks."""

    @property
    def spacing_m(self) -> float:
        return 0.27 * self.height_m  # assumed: crowns just overlap

    def box(self, size_m: tuple[float, float]) -> Box:
        """The grass that the trees stand in."""
        far_m = self.gap_m + (self.rows - 0.5) * self.spacing_m
        return _beside(self.side, size_m, self.gap_m - min(self.spacing_m / 2, 2.0), far_m, 0.0)


@dataclass(frozen=True)
class Road:
    side: Side = "west"
    surface: Surface = "dirt"
    width_m: float = 4.5
    gap_m: float = 1.5
    """From the field's edge out to the road's. Below 0, the road runs through the field."""

    def box(self, size_m: tuple[float, float]) -> Box:
        return _beside(self.side, size_m, self.gap_m, self.gap_m + self.width_m, _FAR_M)


@dataclass(frozen=True)
class Building:
    x_m: float
    y_m: float
    length_m: float = 12.0
    width_m: float = 7.0
    height_m: float = 4.5
    heading_deg: float = 90.0
    """Of its length, clockwise from north."""


@dataclass(frozen=True)
class Machine:
    """A tractor with an implement or a trailer, or a combine."""

    x_m: float
    y_m: float
    length_m: float = 7.0
    width_m: float = 3.2
    height_m: float = 2.8
    heading_deg: float = 0.0


@dataclass(frozen=True)
class Field:
    """Equal fields have every stalk in the same place. What no key fixes, the seed does."""

    seed: int = 0
    size_m: tuple[float, float] = (120.0, 80.0)
    straw_pct: float = 45.0
    """Mean true cover."""
    crop: Crop = "maize"
    pattern: Pattern = "patches"
    """Strips are what a planter leaves between the rows that it clears."""
    clumping: float = 0.3
    """0 is spread smoothly, and 1 drifted into heaps with clean soil between them."""
    swath_m: float = 4.0
    """Between windrows, and between pairs of tyre tracks."""
    row_deg: float = 90.0
    """Which way rows, furrows and windrows run, clockwise from north."""
    straw_size: float = 1.0
    """Scales the pieces: 0.5 is finely chopped."""
    weathering: float = 0.4
    """0 is bright gold, 0.5 bleached, and 1 grey and dark brown."""
    straw_map: tuple[tuple[float, ...], ...] | None = None
    """Straw in kg/m2 over the whole field, in rows from the south, each from the west. It takes the place of
    `straw_pct` and `pattern`."""
    soil: str | tuple[float, float, float] = "black"
    """A name in SOILS, or red, green and blue up to 255."""
    wetness: float = 0.2
    """Share of the soil that is dark with water."""
    tillage: Tillage = "harrowed"
    cracks: float = 0.0
    tracks: float = 0.3
    """How clear tyre tracks are, 0 to 1."""
    stones_pct: float = 0.1
    weeds_pct: float = 0.3
    seedlings: float = 0.0
    """Leaf area of a young crop in rows, over the area of the ground."""
    belts: tuple[Belt, ...] = ()
    roads: tuple[Road, ...] = ()
    buildings: tuple[Building, ...] = ()
    machines: tuple[Machine, ...] = ()

    def __post_init__(self) -> None:
        if self.straw_map is not None:
            grid = np.asarray(self.straw_map, float)
            if grid.ndim != 2 or not grid.size or not (np.isfinite(grid) & (grid >= 0)).all():
                raise ValueError("straw_map must be a grid of kg/m2, none below 0")
            object.__setattr__(self, "straw_map", tuple(map(tuple, grid.tolist())))
        for key in ("size_m", "belts", "roads", "buildings", "machines"):
            object.__setattr__(self, key, tuple(getattr(self, key)))
        if not all(0 < side < math.inf for side in self.size_m):
            raise ValueError(f"size_m must be above 0, not {self.size_m}")
        check_ranges(self, RANGES)
        for key, names in CHOICES.items():
            value = getattr(self, key)
            if isinstance(value, str) and value not in names:
                raise ValueError(f"{key} must be one of {', '.join(names)}, not {value}")

    @property
    def soil_rgb(self) -> tuple[float, float, float]:
        return SOILS[self.soil] if isinstance(self.soil, str) else self.soil

    def rng(self, source: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *source.encode()])


RANGES = {
    "straw_pct": (0, 100),
    "clumping": (0, 1),
    "swath_m": (1, 50),
    "straw_size": (0.4, 2),
    "weathering": (0, 1),
    "wetness": (0, 1),
    "cracks": (0, 1),
    "tracks": (0, 1),
    "stones_pct": (0, 50),
    "weeds_pct": (0, 90),
    "seedlings": (0, 2),
}
CHOICES = {
    "crop": get_args(Crop),
    "pattern": get_args(Pattern),
    "tillage": get_args(Tillage),
    "soil": tuple(SOILS),
}


def check_ranges(record: object, ranges: Mapping[str, tuple[float, float]]) -> None:
    for key, (low, high) in ranges.items():
        if not low <= getattr(record, key) <= high:
            raise ValueError(f"{key} must be from {low} to {high}, not {getattr(record, key)}")


def heading(degrees: float) -> tuple[float, float]:
    """East and north of one metre in a direction that is clockwise from north."""
    return math.sin(math.radians(degrees)), math.cos(math.radians(degrees))


def in_field(field: Field, x_m: np.ndarray | float, y_m: np.ndarray | float) -> np.ndarray:
    """Inside the boundary, and not on a road or under a building or a machine."""
    x, y = np.broadcast_arrays(np.asarray(x_m, float), np.asarray(y_m, float))
    inside = depth_m((0, 0, *field.size_m), x, y) >= 0
    for road in field.roads:
        inside &= depth_m(road.box(field.size_m), x, y) < 0
    things: tuple[Building | Machine, ...] = (*field.buildings, *field.machines)
    for thing in things:
        east, north = heading(thing.heading_deg)
        along = (x - thing.x_m) * east + (y - thing.y_m) * north
        across = (x - thing.x_m) * north - (y - thing.y_m) * east
        inside &= (abs(along) > thing.length_m / 2) | (abs(across) > thing.width_m / 2)
    return inside


def depth_m(box: Box, x_m: np.ndarray, y_m: np.ndarray) -> np.ndarray:
    """How far inside the box points are. Below 0 is outside."""
    return np.minimum(np.minimum(x_m - box[0], box[2] - x_m), np.minimum(y_m - box[1], box[3] - y_m))


def _beside(side: Side, size_m: tuple[float, float], near_m: float, far_m: float, past_m: float) -> Box:
    east, north = size_m
    return {
        "north": (-past_m, north + near_m, east + past_m, north + far_m),
        "east": (east + near_m, -past_m, east + far_m, north + past_m),
        "south": (-past_m, -far_m, east + past_m, -near_m),
        "west": (-far_m, -past_m, -near_m, north + past_m),
    }[side]
