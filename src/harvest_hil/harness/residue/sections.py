"""The sections of a residue scenario."""

from __future__ import annotations

import datetime
import math
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator, model_validator

from harvest_hil.harness.harvest.scenario import HarvestScenario
from harvest_hil.stack import config
from harvest_hil.stack.config import Misplaced, Section, unknown
from harvest_sim import field as world
from harvest_sim.field.field import RANGES, Crop, Pattern, Side, Surface, Tillage
from harvest_sim.imaging.ground import View

PAPER = View()
LEAST_SUN_DEG = 3.0

Metres = Annotated[float, Field(gt=0, le=100)]
Place = Annotated[float, Field(ge=-200, le=2200)]
Share = Annotated[float, Field(ge=0, le=1)]


def _as_in_the_world(key: str) -> Any:
    return Field(getattr(world.Field, key), ge=RANGES[key][0], le=RANGES[key][1])


class BeltSection(Section):
    side: Side = world.Belt.side
    height_m: float = Field(world.Belt.height_m, ge=2, le=40)
    leaf: Share = world.Belt.leaf
    rows: int = Field(world.Belt.rows, ge=1, le=10)
    gap_m: float = Field(world.Belt.gap_m, ge=0, le=100)


class RoadSection(Section):
    side: Side = world.Road.side
    surface: Surface = world.Road.surface
    width_m: Metres = world.Road.width_m
    gap_m: float = Field(world.Road.gap_m, ge=-2000, le=100)


class BuildingSection(Section):
    x_m: Place
    y_m: Place
    length_m: Metres = world.Building.length_m
    width_m: Metres = world.Building.width_m
    height_m: Metres = world.Building.height_m
    heading_deg: float = world.Building.heading_deg


class MachineSection(BuildingSection):
    length_m: Metres = world.Machine.length_m
    width_m: Metres = world.Machine.width_m
    height_m: Metres = world.Machine.height_m
    heading_deg: float = world.Machine.heading_deg


class FieldSection(Section):
    size_m: tuple[Annotated[float, Field(ge=2, le=2000)], Annotated[float, Field(ge=2, le=2000)]] = (55, 50)
    straw_pct: float = _as_in_the_world("straw_pct")
    crop: Crop = world.Field.crop
    pattern: Pattern = world.Field.pattern
    swath_m: float = _as_in_the_world("swath_m")
    row_deg: float = world.Field.row_deg
    straw_size: float = _as_in_the_world("straw_size")
    weathering: float = _as_in_the_world("weathering")
    straw_from: HarvestScenario | None = None
    straw_left_pct: float = Field(100, ge=0, le=100)
    """Of what the combine dropped: the rest was baled or buried."""
    straw_spread_pct: float = Field(100, ge=10, le=100)
    """Of the header's width."""
    soil: Any = world.Field.soil
    soil_lightness_pct: float | None = Field(None, ge=5, le=90)
    wetness: float = _as_in_the_world("wetness")
    tillage: Tillage = world.Field.tillage
    cracks: float = _as_in_the_world("cracks")
    tracks: float = _as_in_the_world("tracks")
    stones_pct: float = _as_in_the_world("stones_pct")
    weeds_pct: float = _as_in_the_world("weeds_pct")
    belts: tuple[BeltSection, ...] = Field((), max_length=8)
    roads: tuple[RoadSection, ...] = Field((), max_length=20)
    buildings: tuple[BuildingSection, ...] = Field((), max_length=50)
    machines: tuple[MachineSection, ...] = Field((), max_length=50)

    @property
    def soil_rgb(self) -> tuple[float, float, float]:
        rgb = world.SOILS[self.soil] if isinstance(self.soil, str) else self.soil
        gain = 1.0 if self.soil_lightness_pct is None else self.soil_lightness_pct / lightness_pct(rgb)
        red, green, blue = (min(255.0, gain * channel) for channel in rgb)
        return red, green, blue

    @property
    def idle_keys(self) -> tuple[str, ...]:
        if self.straw_from:
            return ("straw_pct", "pattern", "swath_m", "row_deg", "crop")
        return ("straw_left_pct", "straw_spread_pct")

    @field_validator("soil")
    @classmethod
    def _check_soil(cls, soil: Any) -> Any:
        if isinstance(soil, str):
            if soil not in world.SOILS:
                raise ValueError(unknown("soil", soil, world.SOILS))
            return soil
        numbers = isinstance(soil, list) and all(type(each) in (int, float) for each in soil)
        if not (numbers and len(soil) == 3 and all(1 <= each <= 255 for each in soil)):
            raise ValueError("should be a name, or [red, green, blue] with each from 1 to 255")
        return soil

    @field_validator("straw_from", mode="before")
    @classmethod
    def _read_harvest(cls, given: Any, info: ValidationInfo) -> Any:
        """A file's keys become this scenario's own, so they can be varied, and travel with it."""
        path = config.resolve(given, info) if isinstance(given, str) else None
        data = config.read(path) if path else given
        if isinstance(data, Mapping) and data.get("kind", "harvest") != "harvest":
            raise ValueError(f"should be a harvest scenario, not one of kind {data['kind']}")
        return config.validate(data, HarvestScenario, str(path), path.parent) if path else given

    @model_validator(mode="after")
    def _one_source(self) -> FieldSection:
        harvest = self.straw_from
        if harvest and (harvest.feed or harvest.batch):
            raise Misplaced("needs a harvest with a crop; a bench drops no straw on a field", "straw_from")
        for key in self.idle_keys:
            if key in self.model_fields_set:
                why = "has no effect beside straw_from; leave one out" if harvest else "needs straw_from"
                raise Misplaced(why, key)
        return self


def lightness_pct(rgb: tuple[float, float, float]) -> float:
    return 100 * sum(rgb) / (3 * 255)


class SkySection(Section):
    """By default the paper's place, on a spring morning."""

    latitude_deg: float = Field(45.09, ge=-85, le=85)
    longitude_deg: float = Field(126.28, ge=-180, le=180)
    date: datetime.date = Field(
        datetime.date(2021, 4, 25), ge=datetime.date(1950, 1, 1), le=datetime.date(2100, 1, 1)
    )
    hour: float = Field(10, ge=0, le=24)
    """In mean solar time."""
    sun_elevation_deg: float | None = Field(None, ge=LEAST_SUN_DEG, le=90)
    sun_azimuth_deg: float | None = Field(None, ge=0, le=360)
    cloud: Share = 0.0
    haze: Share = 0.0

    @property
    def by_the_clock(self) -> world.Sun:
        when = datetime.datetime.combine(self.date, datetime.time()) + datetime.timedelta(hours=self.hour)
        return world.sun_at(self.latitude_deg, self.longitude_deg, when)

    @property
    def sky(self) -> world.Sky:
        sun = self.by_the_clock
        elevation_deg = sun.elevation_deg if self.sun_elevation_deg is None else self.sun_elevation_deg
        azimuth_deg = sun.azimuth_deg if self.sun_azimuth_deg is None else self.sun_azimuth_deg
        return world.Sky(world.Sun(elevation_deg, azimuth_deg), self.cloud, self.haze)

    @model_validator(mode="after")
    def _by_day(self) -> SkySection:
        if (elevation_deg := self.sky.sun.elevation_deg) < LEAST_SUN_DEG:
            raise Misplaced(
                f"the sun is then at {elevation_deg:.0f} degrees, and a survey needs {LEAST_SUN_DEG:g}",
                "hour",
            )
        return self


class FlightSection(Section):
    height_m: float = Field(PAPER.height_m, ge=2, le=200)
    speed_m_s: float | None = Field(None, ge=0.05, le=30)
    """By default the paper's, or as much less as keeps the overlap along a lane."""
    photo_s: float = Field(2, ge=0.5, le=60)
    overlap_pct: float = Field(70, ge=0, le=95)
    position_error_m: float = Field(1.0, ge=0, le=20)
    """One standard deviation, east and north each. Assumed, for a receiver without corrections."""


class CameraSection(Section):
    size_px: tuple[Annotated[int, Field(ge=256, le=8192)], Annotated[int, Field(ge=256, le=8192)]] = (
        PAPER.size_px
    )
    fov_deg: float | None = Field(None, ge=1, le=110)
    """Across the width. By default a smaller sensor is a crop of the paper's, with the same pixels."""
    exposure_s: float = Field(0.001, ge=0, le=0.05)

    @property
    def focal_px(self) -> float:
        if self.fov_deg is None:
            return PAPER.height_m / PAPER.m_per_px
        return self.size_px[0] / 2 / math.tan(math.radians(self.fov_deg / 2))

    @property
    def across_deg(self) -> float:
        return 2 * math.degrees(math.atan(self.size_px[0] / 2 / self.focal_px))


class MapSection(Section):
    cell_m: float = Field(1.0, ge=0.25, le=50)
    tiers_pct: tuple[Annotated[float, Field(gt=0, lt=100)], ...] = Field(
        (30.0, 60.0), min_length=1, max_length=9
    )

    @field_validator("tiers_pct")
    @classmethod
    def _rising(cls, tiers: tuple[float, ...]) -> tuple[float, ...]:
        if list(tiers) != sorted(set(tiers)):
            raise ValueError("should rise, as in [30, 60]")
        return tiers


class TransectSection(Section):
    """The defaults are a 100-foot tape with a mark at each foot, laid in three places."""

    lines: int = Field(3, ge=1, le=50)
    length_m: Metres = 30.48
    marks: int = Field(100, ge=2, le=500)
