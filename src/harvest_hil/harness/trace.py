"""A run's signals against time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from harvest_hil.stack.program import Plan
from harvest_hil.stack.signals import Row, Signals, stack_signals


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


class TraceBuilder:
    """Takes each of the stack's records, and makes a row when asked."""

    def __init__(self, truth: Sequence[str], plan: Plan, rows: int) -> None:
        self.names = ["t_s", *truth, *stack_signals(plan)]
        self.tap: Callable[[Row], None] | None = None
        """Is given each new row."""
        self._truth = truth
        self._signals = Signals(plan)
        self.add = self._signals.add
        self._table = np.full((rows, len(self.names)), np.nan)
        self._rows = 0

    def sample(self, t_s: float, truth: Mapping[str, float | None]) -> None:
        row = [t_s, *map(truth.get, self._truth), *self._signals.row()]
        self._table[self._rows, : len(row)] = row
        self._rows += 1
        if self.tap:
            self.tap(row)

    def build(self) -> Trace:
        return Trace(self.names, self._table[: self._rows])
