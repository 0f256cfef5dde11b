"""The sections of a harvest scenario. Ranges are wide enough for any wheat, and catch a wrong unit."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import Field, PrivateAttr, model_validator

from harvest_hil.harness.curves import curve
from harvest_hil.harness.harvest.machine_file import REFERENCE, read_machine
from harvest_hil.stack.config import ExistingFile, Misplaced, Section
from harvest_hil.stack.control.interface import Cost
from harvest_sim.combine.machine import Machine

Moisture = Annotated[Any, curve(5, 40)]
Weeds = Annotated[Any, curve(0, 50)]
Slope = Annotated[Any, curve(-25, 25)]


class CropSection(Section):
    yield_t_ha: Annotated[Any, curve(0, 20)] = 7.0
    yield_log: ExistingFile | None = None
    moisture_pct: Moisture = None
    """By default the yield log's, or else 12."""
    straw_grain_ratio: Annotated[Any, curve(0.1, 4)] = 1.0
    weed_pct: Weeds = 0.0
    patchiness: float = Field(1.0, ge=0, le=3)

    @model_validator(mode="after")
    def _one_yield(self) -> CropSection:
        for key in ("yield_t_ha", "patchiness"):
            if self.yield_log and key in self.model_fields_set:
                raise Misplaced("has no effect beside yield_log; leave one out", key)
        return self


class FeedSection(Section):
    grain_kg_s: Annotated[Any, curve(0, 40)] = 2.0
    mog_kg_s: Annotated[Any, curve(0, 20)] = 0.6
    moisture_pct: Moisture = 12.0
    weed_pct: Weeds = 0.0


class BatchSection(Section):
    impurity_pct: Annotated[Any, curve(0, 30)] = 1.43


class TerrainSection(Section):
    pitch_deg: Slope = 0.0
    roll_deg: Slope = 0.0


class MachineSection(Section):
    file: ExistingFile | None = None
    speed_kmh: Annotated[Any, curve(0, 15)] = 4.0
    driven: bool = False
    """The controller sets the ground speed, starting from `speed_kmh`."""
    spread_pct: float = Field(0, ge=0, le=50)
    noise: bool = True
    _described: Machine = PrivateAttr(default_factory=lambda: REFERENCE)

    @property
    def described(self) -> Machine:
        return self._described

    @model_validator(mode="after")
    def _read_file(self) -> MachineSection:
        """Read now, so that editing the file does not change a suite that is under way."""
        if self.file:
            self._described = read_machine(self.file)
        return self

    @model_validator(mode="after")
    def _one_driver(self) -> MachineSection:
        if self.driven and isinstance(self.speed_kmh, dict):
            raise Misplaced("should be one number when the controller drives", "speed_kmh")
        return self


class SettingsSection(Section):
    """Those left out are the machine's usual ones for wheat."""

    fan_rpm: float | None = None
    damper_deg: float | None = None
    chaffer_front_mm: float | None = None
    chaffer_rear_mm: float | None = None
    tail_mm: float | None = None
    sieve_mm: float | None = None
    shake_hz: float | None = None


class CostSection(Section):
    loss: float = Field(Cost.loss, ge=0)
    impurity: float = Field(Cost.impurity, ge=0)
    over_limit: float = Field(Cost.over_limit, ge=0)
    limit_pct: float = Field(Cost.limit_pct, ge=0)
    price_per_t: float = Field(220.0, ge=0)
    """Of grain, in any currency (assumed). It prices the loss, and is no part of `cost_pct`."""
