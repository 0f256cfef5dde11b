"""The paper's sampling cycle: self-test, then dump, fill, settle and expose, over and over."""

from __future__ import annotations

import math
from enum import Enum, auto

TICK_S = 0.25
"""Every change of phase falls on this grid, which the loop's own polls share."""
SELF_TEST_S = 0.5
DUMP_S = 0.75
SHUT_S = 0.3
SETTLE_S = 0.4
MIN_CYCLE_S = 3.0
MAX_FILL_S = 30.0
BLIND_FILL_S = 5.0
"""With no yield reading: long enough for a quarter of the usual flow."""
SLOT_KG = 0.41
"""The paper's slot, 205 x 25 x 107 mm, full of wheat at 750 kg/m3."""
SAMPLED_SHARE = 0.2


class Phase(Enum):
    SELF_TEST = auto()
    DUMP = auto()
    FILL = auto()


class Sampler:
    """Nothing senses the slot, so the time to fill it is worked out from the yield sensor."""

    def __init__(self) -> None:
        self.wake_s = SELF_TEST_S
        self.cycles = 0
        self._phase = Phase.SELF_TEST
        self._opened_s = 0.0
        self._counted_s = 0.0
        self._caught_kg = 0.0
        self._full_s = math.inf

    def step(self, t_s: float, ready: bool, flow_kg_s: float | None) -> tuple[float | None, bool]:
        """Call from `wake_s` on. Gives the gate's new target, if any, and whether to expose first."""
        if not ready:
            self._phase = Phase.SELF_TEST
            self.wake_s = _on_grid(t_s + SELF_TEST_S)
            return None, False
        if self._phase is Phase.DUMP:
            self._phase = Phase.FILL
            self._counted_s, self._caught_kg, self._full_s = t_s + SHUT_S, 0.0, math.inf
            self._still_filling(t_s, flow_kg_s)
            return 0.0, False
        if self._phase is Phase.FILL and self._still_filling(t_s, flow_kg_s):
            return None, False
        expose = self._phase is Phase.FILL
        self.cycles += expose
        self._phase, self._opened_s = Phase.DUMP, t_s
        self.wake_s = _on_grid(t_s + DUMP_S)
        return 1.0, expose

    def _still_filling(self, t_s: float, flow_kg_s: float | None) -> bool:
        rate_kg_s = SLOT_KG / BLIND_FILL_S if flow_kg_s is None else max(SAMPLED_SHARE * flow_kg_s, 1e-6)
        if self._caught_kg < SLOT_KG:
            self._full_s = self._counted_s + (SLOT_KG - self._caught_kg) / rate_kg_s
            if t_s > self._counted_s:
                self._caught_kg += rate_kg_s * (t_s - self._counted_s)
                self._counted_s = t_s
        due_s = min(max(self._full_s + SETTLE_S, self._opened_s + MIN_CYCLE_S), self._opened_s + MAX_FILL_S)
        # A thin flow may thicken, so look again before long.
        self.wake_s = _on_grid(min(due_s, t_s + MIN_CYCLE_S))
        return t_s < due_s - 1e-9


def _on_grid(t_s: float) -> float:
    return math.ceil(t_s / TICK_S - 1e-9) * TICK_S
