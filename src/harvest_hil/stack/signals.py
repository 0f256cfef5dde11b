"""The stack's records as a row of named numbers, for the trace and the live page."""

from __future__ import annotations

import math

from harvest_hil.stack.program import Plan
from harvest_hil.stack.record import Record

MISSED_S = 0.01
"""A step that begins later than this has missed its deadline."""
LOOP_SIGNALS = (
    "gate_interventions",
    "faults",
    "late_ms",
    "missed_deadlines",
    "frame_age_s",
    "frames_dropped",
)

Row = list[float | None]


def stack_signals(plan: Plan) -> list[str]:
    """The columns that come from the stack, and so exist on every bench."""
    devices = plan.devices
    return [
        *plan.signals,
        *("measured_" + name for name in devices.readings),
        *("commanded_" + spec.signal for spec in devices.actuators.values()),
        *LOOP_SIGNALS,
        *("fault_" + name for name in devices.names),
    ]


class Signals:
    """Takes each record, and gives the values of `stack_signals` when asked."""

    def __init__(self, plan: Plan) -> None:
        self._signals = plan.signals
        self._readings = plan.devices.readings
        self._actuators = list(plan.devices.actuators)
        self._devices = plan.devices.names
        self._healthy = [0.0] * len(self._devices)
        self._record: Record | None = None
        self._late_s = 0.0
        self._missed = 0
        self._frame_age_s = math.nan

    def add(self, record: Record) -> None:
        self._record = record
        if record.late_s:
            self._late_s = max(self._late_s, record.late_s)
            self._missed += record.late_s > MISSED_S
        for result in record.inputs.results:
            self._frame_age_s = result.arrived_s - result.frame_t_s

    def row(self) -> Row:
        """Empty before the first record. `late_ms` is the worst since the last row."""
        if not (record := self._record):
            return []
        faults = record.faults
        row = list(map(record.outputs.signals.get, self._signals))
        row += map(record.inputs.readings.get, self._readings)
        row += map(record.outputs.commanded.get, self._actuators)
        row += (record.outputs.interventions, len(faults), 1000 * self._late_s, self._missed)
        row += (self._frame_age_s, record.frames_dropped)
        row += [name in faults for name in self._devices] if faults else self._healthy
        self._late_s = 0.0
        return row
