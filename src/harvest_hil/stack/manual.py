"""Actuators set by hand, in place of what the program asks. The safety gate still has the last word."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from pydantic import Field

from harvest_hil.stack.config import Section


class Spell:
    """For a section that is in force from `at_s`, for `for_s` or else to the end."""

    if TYPE_CHECKING:
        at_s: float
        for_s: float | None

    @property
    def until_s(self) -> float:
        return math.inf if self.for_s is None else self.at_s + self.for_s

    def active(self, t_s: float) -> bool:
        return self.at_s <= t_s < self.until_s


class Hold(Section, Spell):
    """Of two that overlap on one actuator, the later in the list counts."""

    device: str
    value: float
    at_s: float = Field(0, ge=0)
    for_s: float | None = Field(None, gt=0)
