"""A run's signals against time."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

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


class Trace(Mapping[str, np.ndarray]):
    """Columns by name, `t_s` first. A missing value is NaN here and an empty cell in the file."""

    def __init__(self, names: Sequence[str], table: np.ndarray) -> None:
        self._columns = dict(zip(names, table.T, strict=True))
        self._table = table

    def __getitem__(self, name: str) -> np.ndarray:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def without(self, gaps: Mapping[str, np.ndarray]) -> Trace:
        """A copy in which each of these signals is missing wherever its mask is true."""
        copy = Trace(list(self), self._table.copy())
        for name, mask in gaps.items():
            copy[name][mask] = np.nan
        return copy

    def backfilled(self, names: Iterable[str]) -> Trace:
        """A copy in which each of these signals has its first value from the start."""
        copy = self.without({})
        for values in map(copy.__getitem__, names):
            first = np.isfinite(values).argmax()
            values[:first] = values[first]
        return copy

    def mean(self, name: str) -> float | None:
        return mean_of(self[name])

    def write(self, path: Path) -> None:
        row = ",".join(["%.7g"] * len(self)) + "\n"
        with path.open("w", encoding="utf-8") as file:
            file.write(",".join(self) + "\n")
            file.writelines((row % tuple(values.tolist())).replace("nan", "") for values in self._table)

    @classmethod
    def read(cls, path: Path) -> Trace:
        with path.open(encoding="utf-8") as file:
            names = file.readline().strip().split(",")
            rows = [np.array([cell or "nan" for cell in line.strip().split(",")], float) for line in file]
        return cls(names, np.reshape(rows, (-1, len(names))))


def mean_of(values: np.ndarray) -> float | None:
    present = values[~np.isnan(values)]
    return float(present.mean()) if len(present) else None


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


class TraceBuilder:
    """Takes each of the stack's records, and makes a row when asked."""

    def __init__(self, truth: Sequence[str], plan: Plan, rows: int) -> None:
        self._names = ["t_s", *truth, *stack_signals(plan)]
        self._truth = truth
        self._signals = plan.signals
        self._readings = plan.devices.readings
        self._actuators = list(plan.devices.actuators)
        self._devices = plan.devices.names
        self._healthy = [0.0] * len(self._devices)
        self._table = np.full((rows, len(self._names)), np.nan)
        self._rows = 0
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

    def sample(self, t_s: float, truth: Mapping[str, float | None]) -> None:
        row: list[float | None] = [t_s, *map(truth.get, self._truth)]
        if record := self._record:
            faults = record.faults
            row += map(record.outputs.signals.get, self._signals)
            row += map(record.inputs.readings.get, self._readings)
            row += map(record.outputs.commanded.get, self._actuators)
            row += (record.outputs.interventions, len(faults), 1000 * self._late_s, self._missed)
            row += (self._frame_age_s, record.frames_dropped)
            row += [name in faults for name in self._devices] if faults else self._healthy
            self._late_s = 0.0
        self._table[self._rows, : len(row)] = row
        self._rows += 1

    def build(self) -> Trace:
        return Trace(self._names, self._table[: self._rows])
