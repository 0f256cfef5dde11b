"""The safety gate: no command reaches a driver except through it."""

from __future__ import annotations

import math
from collections.abc import Mapping

from harvest_hil.errors import RunError
from harvest_hil.stack.devices import ESTOP, ActuatorSpec
from harvest_hil.stack.program import Program
from harvest_hil.stack.record import Inputs, Outputs

BURST_S = 1.0
"""An actuator that has been at rest may move at once by its rate times this, and no further."""


class SafetyGate:
    """Wraps a program, and keeps its commands within each actuator's range and rate."""

    def __init__(self, program: Program, actuators: Mapping[str, ActuatorSpec]) -> None:
        self._program = program
        self._specs = actuators
        self._interlocked = {name: spec.safe for name, spec in actuators.items() if spec.interlocked}
        self._starting = set(actuators)
        self._commanded: dict[str, float] = {}
        self._moved_s = dict.fromkeys(actuators, -math.inf)
        self._interventions = 0

    def step(self, inputs: Inputs) -> Outputs:
        if self._starting:
            self._approach_start(inputs)
        ready = self._ready(inputs.faults)
        decision = self._program.step(inputs, ready)
        if self._interlocked and (inputs.faults or decision.faults):
            ready = self._lock(ready)
        targets = {**decision.wanted, **inputs.manual} if inputs.manual else decision.wanted
        for name, wanted in targets.items():
            if not math.isfinite(wanted):
                signal = self._specs[name].signal
                raise RunError(f"the controller asked for {signal} = {wanted} at {inputs.t_s:g} s")
            if wanted != self._commanded.get(name) and not (
                name in ready and self._move(name, ready[name], wanted, inputs.t_s)
            ):
                self._interventions += 1
        return Outputs(
            self._commanded,
            decision.capture,
            decision.signals,
            decision.faults,
            self._interventions,
            decision.wake_s,
        )

    def _ready(self, faults: Mapping[str, str]) -> Mapping[str, float]:
        if not faults and not self._starting:
            return self._commanded
        if ESTOP in faults:
            return {}
        return {n: v for n, v in self._commanded.items() if n not in faults and n not in self._starting}

    def _lock(self, ready: Mapping[str, float]) -> Mapping[str, float]:
        """An actuator that is away is included: it is sent its standing command when it comes back."""
        if not self._interlocked.items() <= self._commanded.items():
            self._commanded = {**self._commanded, **self._interlocked}
        return {name: value for name, value in ready.items() if name not in self._interlocked}

    def _approach_start(self, inputs: Inputs) -> None:
        """Actuators are found wherever they were left, and go from there at their own rate."""
        for name, spec in self._specs.items():
            position = inputs.readings[spec.signal]
            if name in self._starting and position is not None and ESTOP not in inputs.faults:
                if name not in self._commanded:
                    there = spec.switches or abs(position - spec.start) <= spec.tolerance
                    origin = spec.start if there else min(max(position, spec.low), spec.high)
                    self._commanded = {**self._commanded, name: origin}
                origin = self._commanded[name]
                if origin == spec.start or self._move(name, origin, spec.start, inputs.t_s):
                    self._starting.remove(name)

    def _move(self, name: str, origin: float, wanted: float, t_s: float) -> bool:
        """Goes as far as is allowed, and says whether that was all the way."""
        spec = self._specs[name]
        reach = spec.rate_per_s * min(t_s - self._moved_s[name], BURST_S)
        allowed = min(max(wanted, origin - reach, spec.low), origin + reach, spec.high)
        if spec.switches and allowed != round(wanted):
            allowed = spec.safe  # The nearest value in range may be every switch on.
        self._moved_s[name] = t_s
        self._commanded = {**self._commanded, name: allowed}  # Earlier records keep the old map.
        return abs(allowed - wanted) <= 1e-9 * (spec.high - spec.low)
