"""Each result on the screen and in a file, with a warning above the limit, as on the paper's rig."""

from __future__ import annotations

import csv
import os
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import TextIO

from harvest_hil.stack.perception.measurement import Measurement
from harvest_hil.stack.record import Record

POOLED = ("measured_impurity_pct", "measured_impurity_low_pct", "measured_impurity_high_pct")
COLUMNS = ("time", "t_s", "frame_impurity_pct", "rejected", *POOLED, "impurity_warning")


def over_limit(frame_pct: float | None, pooled_pct: float | None, limit_pct: float) -> bool:
    """One frame holds few pieces of chaff, so it decides only until there are enough to pool."""
    return ((frame_pct or 0.0) if pooled_pct is None else pooled_pct) > limit_pct


class ResultLog:
    def __init__(self, file: TextIO, show: Callable[[str], None], limit_pct: float) -> None:
        self._file, self._show, self._limit_pct = file, show, limit_pct
        self._table = csv.writer(file)
        self._table.writerow(COLUMNS)
        self._frames = 0.0
        self._newest: tuple[float, Measurement] | None = None
        self._faults: Mapping[str, str] = {}

    def add(self, record: Record) -> None:
        for result in record.inputs.results:
            self._newest = result.frame_t_s, result.value
        # The program counts a frame when it has pooled it, and never counts the self-test's.
        signals = record.outputs.signals
        if self._newest and (frames := signals["frames"] or 0) > self._frames:
            self._frames = frames
            self._write(*self._newest, signals)
        faults = record.faults
        for name in sorted(faults.keys() ^ self._faults.keys()):
            self._show(f"{record.inputs.t_s:8.1f} s  {name}: {faults.get(name, 'healthy again')}")
        self._faults = faults

    def _write(self, t_s: float, seen: Measurement, signals: Mapping[str, float | None]) -> None:
        pooled, low, high = (signals[name] for name in POOLED)
        warning = over_limit(seen.impurity_pct, pooled, self._limit_pct)
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        frame, *rates = ("" if v is None else f"{v:.3f}" for v in (seen.impurity_pct, pooled, low, high))
        self._table.writerow([now, f"{t_s:.2f}", frame, seen.reason, *rates, int(warning)])
        self._file.flush()
        os.fsync(self._file.fileno())  # A machine is switched off at the key.
        words = [f"frame {seen.impurity_pct:5.2f} %" if seen.accepted else f"frame rejected: {seen.reason}"]
        if pooled is not None:
            words.append(f"impurity {pooled:.2f} %" + ("" if high is None else f" ({low:.2f} to {high:.2f})"))
        if warning:
            words.append(f"WARNING: above {self._limit_pct:g} %")
        self._show(f"{t_s:8.1f} s  " + "  ".join(words))
