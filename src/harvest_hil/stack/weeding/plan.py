"""Everything that the weeding stack is built from."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field, field_validator

from harvest_hil.errors import InputError, as_input_error
from harvest_hil.stack.config import Section, unknown
from harvest_hil.stack.devices import Devices
from harvest_hil.stack.weeding.program import SIGNALS, WeedingProgram
from harvest_hil.stack.weeding.sighting import CELL_M, RowPerceiver, Sighting
from harvest_models.runtime.detector import open_detector

CONTROLLERS = ("spot", "blanket")


class Params(Section):
    margin_m: float = Field(0.03, ge=0, le=0.5)
    """Treated before and after a weed's stem."""
    stem_guard_m: float = Field(0.05, ge=0, le=0.5)
    """From the blade to a maize stem."""
    leaf_guard_m: float = Field(0.015, ge=0, le=0.5)
    """From grass herbicide to a maize leaf."""
    min_score: float = Field(0.25, ge=0, le=1)
    """A weed's mean, over the photos that should have shown it."""
    green: bool = True
    """Also treat what scores less, or has no box, if photo after photo shows green there."""
    hoe: bool = True


class Controller(Section):
    name: str = CONTROLLERS[0]
    params: Params = Field(default_factory=Params)
    title: str | None = None

    SHORTHAND = "name"

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if name not in CONTROLLERS:
            raise ValueError(unknown("weeding controller", name, CONTROLLERS))
        return name


class Boom(Section):
    behind_m: float
    nozzles_m: tuple[float, ...]
    """Each one's place, to the right of the middle."""
    footprint_m: tuple[float, float]
    """Of one nozzle's spray, across and along."""
    delay_s: float
    """From a command to spray on the ground."""


class Hoe(Section):
    behind_m: float
    width_m: float
    stroke_mm: float
    soil_mm: float
    """How far down the blade meets the soil."""
    latency_s: float
    rate_mm_s: float

    @property
    def in_s(self) -> float:
        return self.latency_s + self.soil_mm / self.rate_mm_s

    @property
    def out_s(self) -> float:
        return self.latency_s + (self.stroke_mm - self.soil_mm) / self.rate_mm_s

    @property
    def dip_s(self) -> float:
        """The least time in the soil, by way of the bottom."""
        return 2 * (self.stroke_mm - self.soil_mm) / self.rate_mm_s

    @property
    def return_s(self) -> float:
        """The least time from leaving the soil to meeting it again, by way of the top."""
        return 2 * self.soil_mm / self.rate_mm_s


class WeedingPlan(Section):
    kind: Literal["weeding"] = "weeding"
    devices: Devices
    size_px: tuple[int, int]
    view_m: tuple[float, float]
    """A photo's width and length on the ground. Its top is ahead."""
    photo_m: float
    max_fps: float
    count_m: float
    spacing_m: tuple[float, float]
    """Between rows, and between seeds."""
    boom: Boom
    hoe: Hoe
    controller: Controller
    model: Literal["excess-green"] | Path | None = None

    signals: ClassVar[tuple[str, ...]] = SIGNALS
    result_type: ClassVar[type] = Sighting

    @property
    def cells(self) -> tuple[int, int]:
        return round(self.view_m[0] / CELL_M), round(self.view_m[1] / CELL_M)

    def program(self, controller: Any = None) -> WeedingProgram:
        if controller is not None:
            raise InputError(f"a weeding scenario takes only the controllers {' and '.join(CONTROLLERS)}")
        return WeedingProgram(self)

    def perceiver(self, provider: str = "cpu") -> RowPerceiver:
        with as_input_error():
            return RowPerceiver(open_detector(self.model, provider), self.cells)
