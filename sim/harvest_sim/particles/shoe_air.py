"""The particle shoe's louvres, and the air that a fan drives through them. All constants are assumed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

G_M_S2, AIR_KG_M3 = 9.81, 1.2
FAN_M, OUTLET_M = 0.38, 0.25
"""The fan's diameter, and the height of its outlet."""
FREE_FLOW, SHUT_PRESSURE = 0.5, 0.6
"""Outlet speed with no resistance, over tip speed; and pressure with no flow, over the tip's dynamic one."""
STREAM_DEG = 30.0
"""How steeply the air rises where no louvre guides it."""
STEEL_M = 0.0015
OVERLAP = 1.2
"""A louvre's length over the pitch."""


class Sieve(NamedTuple):
    """Louvres that rise rearward, with their upper edges at `top_m`. The opening is square to them."""

    from_m: float
    to_m: float
    top_m: float
    pitch_m: float
    opening_m: float

    @property
    def angle(self) -> float:
        return math.asin((self.opening_m + STEEL_M) / self.pitch_m)

    @property
    def bottom_m(self) -> float:
        return self.top_m - OVERLAP * self.pitch_m * math.sin(self.angle)

    def louvres(self) -> np.ndarray:
        """The x and z of each one's lower and upper edge."""
        tips = np.arange(self.to_m, self.from_m + 1e-9, -self.pitch_m)
        run_m = OVERLAP * self.pitch_m * math.cos(self.angle)
        return np.array([[(x - run_m, self.bottom_m), (x, self.top_m)] for x in tips])


def rising_m_s(fan_rpm: float, length_m: float, in_series: Sequence[Sieve], crop_pa: float) -> float:
    """Where a parabolic fan curve meets the jets' losses and the drag on the crop."""
    tip_m_s = math.pi * FAN_M * fan_rpm / 60
    shut_pa = SHUT_PRESSURE * AIR_KG_M3 / 2 * tip_m_s**2
    fan = SHUT_PRESSURE * (length_m / (FREE_FLOW * OUTLET_M)) ** 2
    jets = sum((sieve.pitch_m / sieve.opening_m) ** 2 for sieve in in_series)
    return math.sqrt(max(0.0, shut_pa - crop_pa) / (AIR_KG_M3 / 2 * (fan + jets)))


def air_m_s(at_m: np.ndarray, sieves: Sequence[Sieve], rising: float) -> np.ndarray:
    """At each x, y, z. Between louvres it runs along them, so a narrow opening makes a fast, flat jet."""
    x, z = at_m[:, 0], at_m[:, 2]
    air = np.tile([rising / math.tan(math.radians(STREAM_DEG)), 0.0, rising], (len(at_m), 1))
    for sieve in sieves:
        inside = (x >= sieve.from_m) & (x < sieve.to_m) & (z >= sieve.bottom_m) & (z < sieve.top_m)
        jet = rising * sieve.pitch_m / sieve.opening_m
        air[inside] = jet * math.cos(sieve.angle), 0.0, jet * math.sin(sieve.angle)
    return air


def drag_kick(relative_m_s: np.ndarray, terminal_m_s: np.ndarray, for_s: float) -> np.ndarray:
    """The change of velocity from square-law drag, which equals weight at the terminal velocity."""
    per_speed = (G_M_S2 * for_s / terminal_m_s**2)[:, None]

    def kick(relative: np.ndarray) -> np.ndarray:
        return per_speed * np.linalg.norm(relative, axis=1, keepdims=True) * relative

    # The midpoint rule. Without it a particle falls slower than it should, by half a kick.
    return kick(relative_m_s - kick(relative_m_s) / 2)
