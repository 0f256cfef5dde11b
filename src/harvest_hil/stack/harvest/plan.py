"""Everything that the harvest stack is built from."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from harvest_hil.errors import as_input_error
from harvest_hil.stack.config import Section
from harvest_hil.stack.control.interface import Cost, DataSheet, Settings
from harvest_hil.stack.control.loader import ControllerSpec
from harvest_hil.stack.devices import Devices
from harvest_hil.stack.harvest.program import SIGNALS, HarvestProgram
from harvest_hil.stack.perception.measurement import Measurement
from harvest_hil.stack.program import Perceiver

if TYPE_CHECKING:
    from harvest_models.runtime.segmenter import Segmenter


class HarvestPlan(Section):
    kind: Literal["harvest"] = "harvest"
    devices: Devices
    start: Settings
    cost: Cost
    controller: ControllerSpec
    model: Path | None = None
    machine: DataSheet = DataSheet()

    signals: ClassVar[tuple[str, ...]] = SIGNALS
    result_type: ClassVar[type] = Measurement

    def program(self, controller: Any = None) -> HarvestProgram:
        chosen = self.controller.build() if controller is None else controller
        return HarvestProgram(chosen, self.devices, self.start, self.cost, self.machine)

    def perceiver(self, provider: str = "cpu") -> Perceiver:
        # Deferred: runs without pixels need neither OpenCV nor onnxruntime.
        from harvest_hil.stack.perception.grain import GrainPerceiver

        return GrainPerceiver(self.segmenter(provider))

    def segmenter(self, provider: str = "cpu") -> Segmenter:
        from harvest_models.runtime.segmenter import Segmenter

        with as_input_error():
            return Segmenter(self.model, provider)
