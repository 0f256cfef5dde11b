"""What is in front of the grain camera at one instant. The world makes it; rendering is a separate step."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Mix:
    """Shares by mass of a stream of grain. They sum to 1."""

    kernel: float
    broken: float
    husk: float
    straw: float
    node: float
    green: float

    @property
    def impurity_pct(self) -> float:
        return 100 * (self.husk + self.straw + self.node + self.green)

    @classmethod
    def typical(cls, impurity_pct: float) -> Mix:
        """Tank grain with the usual make-up (assumed): mostly husk, and 1 % of the grain broken."""
        dirt = impurity_pct / 100
        grain = 1 - dirt
        return cls(0.99 * grain, 0.01 * grain, 0.66 * dirt, 0.27 * dirt, 0.07 * dirt, 0.0)


@dataclass(frozen=True)
class Exposure:
    """Equal exposures render to equal bytes."""

    mix: Mix
    seed: int = 0
    """The run: it fixes what lasts, such as the variety's colour and where dust lies."""
    sample: int = 0
    """Which filling of the slot this is: it fixes the particles. A jammed gate repeats it."""
    shot: int = 0
    """Which photo this is: it fixes the sensor noise."""
    fill: float = 1.0
    """Share of the view's height that grain covers, from the bottom."""
    motion_px: float = 0.0
    """How far the grain falls during the exposure."""
    defocus_px: float = 0.0
    """Gaussian sigma, on top of the lens's own."""
    dust: float = 0.0
    """0 is a clean window and 1 one that is caked."""
    light: float = 1.0
    """LED output over its nominal."""
