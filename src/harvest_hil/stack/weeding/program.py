"""One step of the weeding stack: see where the tools are, and work those that are over a stroke."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from harvest_hil.stack.devices import COMPUTER
from harvest_hil.stack.program import Decision
from harvest_hil.stack.record import Inputs
from harvest_hil.stack.weeding.lookout import Lookout
from harvest_hil.stack.weeding.odometry import ODOMETER, Odometry
from harvest_hil.stack.weeding.tool_watch import ToolWatch
from harvest_hil.stack.weeding.treatment import BROADLEAF_VALVES, GRASS_VALVES, HOE

if TYPE_CHECKING:
    from harvest_hil.stack.weeding.plan import WeedingPlan

SUPPLY, DRIVE = "supply", "drive"
SIGNALS = (
    "measured_speed_kmh",
    "measured_slip_pct",
    "working",
    "frames",
    "frames_rejected",
    "fault_" + COMPUTER,
)
LEAST_M_S = 0.1
"""Any slower, and a nozzle would make a puddle."""
RESUME_S = 0.3
"""How long everything must have been healthy before work goes on."""
SUPPLY_S = 0.05
"""The supply comes on this much sooner."""
TICK_S = 0.001


class WeedingProgram:
    def __init__(self, plan: WeedingPlan) -> None:
        self._plan = plan
        self._odometry = Odometry(plan.count_m)
        self._lookout = Lookout(plan, self._odometry)
        self._blanket = plan.controller.name == "blanket"
        self._watch = ToolWatch(plan.hoe)
        self._troubled_s = -math.inf
        boom_s, hoe = plan.boom.delay_s, plan.hoe
        self._tools = {
            GRASS_VALVES: (plan.boom.behind_m, boom_s, boom_s),
            BROADLEAF_VALVES: (plan.boom.behind_m, boom_s, boom_s),
            HOE: (hoe.behind_m, hoe.in_s, hoe.out_s),
        }
        """Where each is, and how long it takes to start and to stop."""

    def step(self, inputs: Inputs, ready: Mapping[str, float]) -> Decision:
        t_s, odometry, lookout = inputs.t_s, self._odometry, self._lookout
        odometry.update(inputs)
        lookout.update(inputs)
        faults = lookout.faults(t_s) | self._watch.faults(inputs)
        if odometry.jumped:
            faults[ODOMETER] = "its reading jumped"
        if faults or inputs.faults:
            self._troubled_s = t_s
        speed_m_s = None if odometry.speed_m_s is None else lookout.scale * odometry.speed_m_s
        healthy_s = t_s - self._troubled_s
        wanted: dict[str, float] = dict.fromkeys(self._tools, 0)
        wake_s, working = t_s + 1, False
        if speed_m_s is not None and speed_m_s >= LEAST_M_S and healthy_s >= RESUME_S:
            wanted, wait_s = self._work(t_s, speed_m_s)
            wake_s, working = t_s + max(wait_s, TICK_S), True
        wanted[SUPPLY] = int(healthy_s >= RESUME_S - SUPPLY_S)
        wanted[DRIVE] = int(not self._watch.jammed)
        self._watch.told(t_s, bool(wanted[HOE]))
        capture = not self._blanket and lookout.shoot(t_s)
        values = (
            None if speed_m_s is None else 3.6 * speed_m_s,
            100 * (1 / lookout.scale - 1),
            float(working),
            lookout.frames,
            lookout.rejected,
            float(COMPUTER in faults),
        )
        wanted = {name: value for name, value in wanted.items() if name in ready}
        return Decision(wanted, capture, dict(zip(SIGNALS, values, strict=True)), faults, round(wake_s, 6))

    def _work(self, t_s: float, speed_m_s: float) -> tuple[dict[str, float], float]:
        """What each tool must be told now, to do it on the right ground; and how long until that changes."""
        if self._blanket:
            every = 2 ** len(self._plan.boom.nozzles_m) - 1
            return {GRASS_VALVES: every, BROADLEAF_VALVES: every, HOE: 0}, 1.0
        bits, wait_s = dict.fromkeys(self._tools, 0), 1.0
        gone_m = self._lookout.gone_m(t_s)
        for tool, from_m, to_m, value in self._lookout.strokes:
            behind_m, start_s, stop_s = self._tools[tool]
            off_s = (to_m + behind_m - gone_m) / speed_m_s - stop_s
            if off_s > TICK_S:
                on_s = (from_m + behind_m - gone_m) / speed_m_s - start_s
                if on_s <= TICK_S:
                    bits[tool] |= value
                wait_s = min(wait_s, off_s if on_s <= TICK_S else on_s)
        return {**bits, HOE: bits[HOE] * self._plan.hoe.stroke_mm}, wait_s
