"""Everything that the survey's stack is built from."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar, Literal

from harvest_hil.errors import InputError, as_input_error
from harvest_hil.stack.config import Section
from harvest_hil.stack.devices import Devices
from harvest_hil.stack.program import Perceiver
from harvest_hil.stack.residue.cover_map import FINE, Grid
from harvest_hil.stack.residue.program import SIGNALS, SurveyProgram
from harvest_hil.stack.residue.sighting import Sighting, StrawPerceiver
from harvest_models.runtime.readers import open_reader
from harvest_models.runtime.segmentation import Reader
from harvest_models.runtime.tasks import SURVEY

NO_CONTROLLER = "a survey has no controller; its flight is planned beforehand"
LEAST_CELL_PX = 8


class ResiduePlan(Section):
    kind: Literal["residue"] = "residue"
    devices: Devices
    grid: Grid
    border_m: float
    """A strip inside the edge that is mapped but not counted: a position error puts other ground there."""
    tiers_pct: tuple[float, ...]
    size_px: tuple[int, int]
    focal_px: float
    height_m: float
    first_photo_s: float
    photo_s: float
    photos: int
    model: Literal["threshold"] | Path | None = None

    signals: ClassVar[tuple[str, ...]] = SIGNALS
    result_type: ClassVar[type] = Sighting

    @property
    def view(self) -> tuple[float, float]:
        """A photo's width and height on the ground, from 1 m up."""
        return self.size_px[0] / self.focal_px, self.size_px[1] / self.focal_px

    @property
    def photo_grid(self) -> tuple[int, int]:
        """The columns and rows of cells in which a photo is read."""
        cell_px = max(self.grid.cell_m / FINE * self.focal_px / self.height_m, LEAST_CELL_PX)
        columns, rows = (max(2, round(side / cell_px)) for side in self.size_px)
        return columns, rows

    def program(self, controller: Any = None) -> SurveyProgram:
        if controller is not None:
            raise InputError(NO_CONTROLLER)
        return SurveyProgram(self)

    def perceiver(self, provider: str = "cpu") -> Perceiver:
        return StrawPerceiver(self.reader(provider), self.photo_grid)

    def reader(self, provider: str = "cpu") -> Reader:
        with as_input_error():
            return open_reader(self.model, provider, 1, SURVEY)
