"""One step of the stack: what it was told, and what it decided."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from harvest_hil.stack.drivers.protocols import Frame

# Named tuples, not frozen dataclasses: several are built on every step, and they cost a third as much.


class Result(NamedTuple):
    """What the perceiver made of a frame."""

    frame_t_s: float
    frame_number: int
    arrived_s: float
    value: Any


class Inputs(NamedTuple):
    t_s: float
    readings: Mapping[str, float | None]
    """Sensor values and actuator positions; None when missing or stale."""
    faults: Mapping[str, str]
    """What is wrong with each device that is not healthy."""
    results: tuple[Result, ...]
    manual: Mapping[str, float] = {}
    """Targets set by hand, by actuator."""


class Outputs(NamedTuple):
    commanded: Mapping[str, float]
    """Each actuator's standing command, as it left the safety gate."""
    capture: bool
    signals: Mapping[str, float | None]
    faults: Mapping[str, str]
    """Faults that only the program can see, such as a camera whose frames are all rejected."""
    interventions: int
    wake_s: float


class Record(NamedTuple):
    inputs: Inputs
    outputs: Outputs
    frame: Frame | None
    late_s: float
    """How long after its schedule the step began."""
    frames_dropped: int

    @property
    def faults(self) -> Mapping[str, str]:
        return {**self.outputs.faults, **self.inputs.faults}


class Awaited:
    """Holds the frame that is with the perceiver, to show beside its result."""

    def __init__(self) -> None:
        self._frame: Frame | None = None
        self._dropped = 0

    def hold(self, record: Record) -> None:
        """Takes every record, once its results have been looked up. A dropped frame will have no result."""
        if record.frame and record.frames_dropped == self._dropped:
            self._frame = record.frame
        self._dropped = record.frames_dropped

    def frame_of(self, result: Result) -> Frame | None:
        return self._frame if self._frame and self._frame.number == result.frame_number else None

    def image_of(self, result: Result) -> np.ndarray | None:
        """None where the camera takes a short cut, and gives no pixels."""
        frame = self.frame_of(result)
        return frame.image if frame and isinstance(frame.image, np.ndarray) else None
