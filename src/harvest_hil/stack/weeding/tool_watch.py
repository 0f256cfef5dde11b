"""What the tools' own positions say about them, beyond the checks that every actuator gets."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from harvest_hil.stack.health import NOT_FOLLOWING
from harvest_hil.stack.record import Inputs
from harvest_hil.stack.weeding.treatment import HOE

if TYPE_CHECKING:
    from harvest_hil.stack.weeding.plan import Hoe

HOE_MM = "hoe_mm"
RETRY_S = 3.0
"""A tool that did not follow looks well as soon as it is told to rest, so its fault is kept for this long."""
HEARD_S = 0.1
"""By this time after the hoe has moved, that has been read."""


class ToolWatch:
    def __init__(self, hoe: Hoe) -> None:
        self._hoe = hoe
        self._failed_s: dict[str, float] = {}
        self._sent_s = self._lowered_s = self._moved_s = -math.inf
        self._owed_s: float | None = None
        """When a whole stroke began that has not been seen yet."""
        self._down = False
        self.jammed = False
        """The hoe is in the soil, and should not be. If it stops answering, the last word stands."""

    def told(self, t_s: float, down: bool) -> None:
        """What the hoe is told, at every step."""
        if down and not self._down:
            self._sent_s = t_s
        if self._down:
            self._lowered_s = t_s
            whole = t_s - self._sent_s >= 0.9 * self._hoe.stroke_mm / self._hoe.rate_mm_s
            if whole and self._moved_s < self._sent_s and self._owed_s is None:
                self._owed_s = self._sent_s
        self._down = down

    def faults(self, inputs: Inputs) -> dict[str, str]:
        hoe, t_s, position_mm = self._hoe, inputs.t_s, inputs.readings[HOE_MM]
        if position_mm is not None:
            self.jammed = position_mm > hoe.soil_mm and t_s - self._lowered_s > hoe.out_s + HEARD_S
        if position_mm is None or position_mm > hoe.soil_mm / 2:
            self._moved_s, self._owed_s = t_s, None
        # A stroke is over sooner than an actuator is given to follow, so one that never came needs this.
        if self._owed_s is not None and t_s - self._owed_s > hoe.in_s + HEARD_S:
            self._failed_s[HOE], self._owed_s = t_s, None
        self._failed_s |= {name: t_s for name, fault in inputs.faults.items() if fault == NOT_FOLLOWING}
        return {name: NOT_FOLLOWING for name, at_s in self._failed_s.items() if t_s - at_s < RETRY_S}
