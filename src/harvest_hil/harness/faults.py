"""A fault, as a scenario states it."""

from __future__ import annotations

import math

from pydantic import Field, model_validator

from harvest_hil.stack.config import Misplaced, Section, unknown
from harvest_hil.stack.manual import Spell

# What `by` means for each mode: (default, lowest, highest), or None where the mode takes none.
BY: dict[str, tuple[float | None, float, float] | None] = {
    "off": None,
    "stuck": None,
    "garbage": None,
    "offset": (None, -math.inf, math.inf),  # added, in the device's own unit
    "slow": (5.0, 1.0, 1000.0),  # times slower
    "delayed": (2.0, 0.0, 120.0),  # seconds
    "intermittent": (0.5, 0.0, 1.0),  # share of the seconds in which it is silent
    "dust": (0.8, 0.0, 1.0),  # 1 is a caked window
    "blur": (8.0, 0.0, 50.0),  # Gaussian sigma in pixels
    "pressed": None,
    "lost_bytes": (0.01, 0.0, 1.0),  # share of the bytes
    "flipped_bytes": (0.01, 0.0, 1.0),
    "unplugged": None,
}
DEVICE_MODES = ("off", "stuck", "garbage", "offset", "slow", "delayed", "intermittent")
LINK_MODES = ("lost_bytes", "flipped_bytes", "unplugged")
"""These act on the cable that the device shares with others, so they need a bench that has one."""


class Fault(Section, Spell):
    device: str
    mode: str
    at_s: float = Field(0, ge=0)
    for_s: float | None = Field(None, gt=0)
    by: float | None = None

    @model_validator(mode="after")
    def _check(self) -> Fault:
        if self.mode not in BY:
            raise Misplaced(unknown("mode", self.mode, BY), "mode")
        meaning = BY[self.mode]
        if meaning is None:
            if self.by is not None:
                raise Misplaced(f"has no meaning for mode {self.mode}", "by")
        elif self.by is None:
            if meaning[0] is None:
                raise ValueError(f"mode {self.mode} needs `by`")
        elif not meaning[1] <= self.by <= meaning[2]:
            raise Misplaced(f"should be from {meaning[1]:g} to {meaning[2]:g} for mode {self.mode}", "by")
        return self

    @property
    def amount(self) -> float:
        return self.by if self.by is not None else (BY[self.mode] or (0.0,))[0] or 0.0
