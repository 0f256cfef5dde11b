"""The sections of a weeding scenario. No maker publishes a robot's constants, so all of them are assumed."""

from __future__ import annotations

import datetime
import math
from dataclasses import fields
from typing import Annotated, Any

from pydantic import Field, model_validator

from harvest_hil.harness.curves import curve
from harvest_hil.harness.residue.sections import BeltSection, Share, SkySection
from harvest_hil.stack.config import Misplaced, Section, unknown
from harvest_sim import field as world
from harvest_sim.combine.supply import Profile
from harvest_sim.field.field import Tillage
from harvest_sim.field.rows import MOST_LEAVES, RANGES, Rows

START_M = 10.0
"""Where the strip begins, east of the field's edge."""
WIDTH_M = 60.0
LEAST_KMH, MOST_KMH = 0.5, 30.0

Pixels = Annotated[int, Field(ge=128, le=4096)]
Leaves = Annotated[int, Field(ge=1, le=MOST_LEAVES)]


def _as_in_the_world(key: str) -> Any:
    return Field(getattr(Rows, key), ge=RANGES[key][0], le=RANGES[key][1])


class RowsSection(Section):
    length_m: float = Field(25, ge=1, le=5000)
    row: int = Field(4, ge=1, le=20)
    """The one that the robot straddles, counted from the south edge."""
    spacing_m: float = _as_in_the_world("spacing_m")
    plant_m: float = _as_in_the_world("plant_m")
    leaves: tuple[Leaves, Leaves] = Rows.leaves
    maize_size: float = _as_in_the_world("maize_size")
    gaps_pct: float = _as_in_the_world("gaps_pct")
    lean: float = _as_in_the_world("lean")
    weeds_m2: float = Field(Rows.weeds_m2, ge=0, le=100)
    grass_pct: float = _as_in_the_world("grass_pct")
    weed_size: float = _as_in_the_world("weed_size")
    clustering: float = _as_in_the_world("clustering")
    straw_pct: float = Field(Rows.field.straw_pct, ge=0, le=100)
    soil: str = "black"
    wetness: Share = world.Field.wetness
    cracks: Share = world.Field.cracks
    tillage: Tillage = world.Field.tillage
    belts: tuple[BeltSection, ...] = Field((), max_length=8)

    @property
    def row_m(self) -> float:
        return (self.row - 0.5) * self.spacing_m

    def rows(self, seed: int) -> Rows:
        ground, plants = (
            {key: value for key, value in self if key in {each.name for each in fields(part)}}
            for part in (world.Field, Rows)
        )
        ground["belts"] = tuple(world.Belt(**dict(each)) for each in self.belts)
        size_m = (self.length_m + 2 * START_M, WIDTH_M)
        return Rows(world.Field(seed, size_m, weeds_pct=0, **ground), **plants)

    @model_validator(mode="after")
    def _check(self) -> RowsSection:
        if self.soil not in world.SOILS:
            raise Misplaced(unknown("soil", self.soil, world.SOILS), "soil")
        if self.leaves[0] > self.leaves[1]:
            raise Misplaced("should be the fewest and then the most, as in [3, 5]", "leaves")
        return self


class WeatherSection(SkySection):
    date: datetime.date = Field(
        datetime.date(2021, 6, 5), ge=datetime.date(1950, 1, 1), le=datetime.date(2100, 1, 1)
    )
    rain: Share = 0.0


class RobotSection(Section):
    speed_kmh: Annotated[Any, curve(0, MOST_KMH)] = 4.0
    slip_pct: float = Field(4, ge=-20, le=25)
    """How much further the odometer's wheel turns than the robot goes."""
    slip_spread_pct: float = Field(1, ge=0, le=10)
    count_m: float = Field(0.005, ge=0.0001, le=0.05)
    wander_m: float = Field(0.012, ge=0, le=0.1)

    @property
    def speed(self) -> Profile:
        return Profile(self.speed_kmh)

    def time_for_s(self, distance_m: float) -> float:
        speed, t_s, left_m = self.speed, 0.0, distance_m
        for until_s in speed.at:
            mean_m_s = (speed(t_s) + speed(until_s)) / 7.2
            if mean_m_s * (until_s - t_s) >= left_m:
                start_m_s, gain_m_s2 = speed(t_s) / 3.6, (speed(until_s) - speed(t_s)) / 3.6 / (until_s - t_s)
                return t_s + 2 * left_m / (
                    start_m_s + math.sqrt(max(start_m_s**2 + 2 * gain_m_s2 * left_m, 0))
                )
            t_s, left_m = until_s, left_m - mean_m_s * (until_s - t_s)
        return t_s + left_m * 3.6 / speed.values[-1]

    @model_validator(mode="after")
    def _check(self) -> RobotSection:
        if self.speed.values[-1] < LEAST_KMH:
            raise Misplaced(f"should be, or end at, {LEAST_KMH:g} or more, to finish the row", "speed_kmh")
        return self


class CameraSection(Section):
    size_px: tuple[Pixels, Pixels] = (416, 416)
    height_m: float = Field(1.0, ge=0.3, le=3)
    fov_deg: float = Field(50, ge=10, le=100)
    """Across the row."""
    exposure_s: float = Field(0.001, ge=0, le=0.05)
    photo_m: float = Field(0.33, ge=0.05, le=5)
    max_fps: float = Field(30, ge=0.1, le=100)

    @property
    def view_m(self) -> tuple[float, float]:
        width_m = 2 * self.height_m * math.tan(math.radians(self.fov_deg / 2))
        return width_m, width_m * self.size_px[1] / self.size_px[0]


class BoomSection(Section):
    nozzles: int = Field(8, ge=1, le=16)
    spacing_m: float = Field(0.1, ge=0.02, le=1)
    overlap_pct: float = Field(20, ge=0, le=200)
    """How much wider than their spacing the nozzles spray."""
    along_m: float = Field(0.03, ge=0, le=0.5)
    """The length of the spray on the ground, at any instant."""
    behind_m: float = Field(0.65, ge=0, le=5)
    valve_s: float = Field(0.012, ge=0, le=0.5)
    jitter_s: float = Field(0.004, ge=0, le=0.1)
    fall_s: float = Field(0.03, ge=0, le=0.5)

    @property
    def footprint_m(self) -> tuple[float, float]:
        return self.spacing_m * (1 + self.overlap_pct / 100), self.along_m


class HoeSection(Section):
    width_m: float = Field(0.16, ge=0.03, le=0.5)
    behind_m: float = Field(0.9, ge=0, le=5)
    latency_s: float = Field(0.02, ge=0, le=0.5)
    jitter_s: float = Field(0.006, ge=0, le=0.1)
    rate_mm_s: float = Field(1000, ge=50, le=5000)
