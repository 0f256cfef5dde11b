"""One step of the survey's stack: take a photo when it is due, and map those that have been read."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from harvest_hil.stack.program import Decision
from harvest_hil.stack.record import Inputs
from harvest_hil.stack.residue.cover_map import pooled_cover_pct
from harvest_hil.stack.residue.mapper import Mapper

if TYPE_CHECKING:
    from harvest_hil.stack.residue.plan import ResiduePlan

SIGNALS = (
    "measured_cover_pct",
    "measured_cover_class",
    "measured_surveyed_pct",
    "frame_cover_pct",
    "frames",
    "frames_rejected",
    "frames_unplaced",
)
IDLE_S = 1.0


class SurveyProgram:
    def __init__(self, plan: ResiduePlan) -> None:
        self._plan = plan
        self._mapper = Mapper(plan)
        self._next_photo = 0
        self._frame_pct: float | None = None

    def step(self, inputs: Inputs, ready: Mapping[str, float]) -> Decision:
        plan, mapper = self._plan, self._mapper
        for result in mapper.add(inputs):
            self._frame_pct = pooled_cover_pct(result.value.cells)
        capture = inputs.t_s >= self._due_s
        if capture:
            # A photo that is overdue is not made up for: the drone has moved on.
            self._next_photo = math.floor((inputs.t_s - plan.first_photo_s) / plan.photo_s + 1e-5) + 1
        values = (
            mapper.cover_pct,
            mapper.cover_class,
            mapper.surveyed_pct,
            self._frame_pct,
            mapper.frames,
            mapper.rejected,
            mapper.unplaced,
        )
        faults = {"camera": f"photos are rejected as {mapper.reason}"} if mapper.reason else {}
        wake_s = min(self._due_s, inputs.t_s + IDLE_S)
        return Decision({}, capture, dict(zip(SIGNALS, values, strict=True)), faults, wake_s)

    @property
    def _due_s(self) -> float:
        plan = self._plan
        if self._next_photo >= plan.photos:
            return math.inf
        return round(plan.first_photo_s + self._next_photo * plan.photo_s, 6)
