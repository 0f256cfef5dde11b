"""Inference runs beside the loop, so that a slow network never delays a command."""

from __future__ import annotations

from typing import Protocol

from harvest_hil.stack.drivers.protocols import Frame
from harvest_hil.stack.record import Result


class Worker(Protocol):
    def submit(self, frame: Frame) -> bool:
        """False if the frame was dropped, because the one before it is not done."""

    def collect(self) -> tuple[Result, ...]:
        """The results that have arrived since the last call. Raises what the perceiver raised."""
