"""Extremum seeking: it rocks the settings, and drifts the way in which the cost falls. It has no model."""

from __future__ import annotations

import math

import numpy as np

from harvest_hil.stack.control.interface import Observation, Settings
from harvest_hil.stack.control.loss_meter import loss_pct
from harvest_hil.stack.control.travel import REACH, Travel, within_margin

GROUPS = (("fan_rpm",), ("chaffer_front_mm", "chaffer_rear_mm"), ("sieve_mm",), ("shake_hz",))
TONES = np.array([1.0, 1.31, 1.77, 2.19])
"""Each group's frequency over the first's. None is twice another, or the sum of two."""
LOSS_LAG_S, FRAME_LAG_S = 4.5, 9.5
"""From a command to its mark on those readings (assumed)."""
FRAME_S = 3.0


class Seeker:
    def __init__(
        self,
        dither: float = 0.03,
        period_s: float = 30.0,
        rate: float = 0.006,
        mean_s: float = 15.0,
        return_s: float = 400.0,
    ) -> None:
        """`dither` and `rate` are shares of a range. `mean_s` is the washout filter's time constant."""
        self._dither, self._rate, self._mean_s = dither, rate, mean_s
        self._rad_s = 2 * math.pi / period_s * TONES
        self._keep = math.exp(-1 / return_s)
        self._travel: Travel | None = None
        self._means: dict[str, float] = {}
        self._moved = np.zeros(len(GROUPS))
        self._steps = 0
        """Its own clock, which stops while it is held, so that the dither resumes where it left off."""

    def step(self, obs: Observation) -> Settings:
        if self._travel is None:
            self._travel = Travel(obs)
            self._start = self._travel.point(obs.settings)
            self._groups = np.array([[n in group for n in self._travel.names] for group in GROUPS], float)
        read_pct = loss_pct(obs)
        if read_pct is None and obs.impurity_pct is None:
            return obs.settings
        self._steps += 1
        cost, means = obs.cost, self._means
        loss_change = self._change("loss", read_pct, 1.0)
        impurity_change = FRAME_S * self._change("impurity", obs.frame_impurity_pct, FRAME_S)
        # With one side of the trade unread, the other would pull without end.
        if read_pct is not None and obs.impurity_pct is not None:
            price = cost.impurity + cost.over_limit * (obs.impurity_pct > cost.limit_pct)
            slope = cost.loss * loss_change * np.sin(self._rad_s * (self._steps - LOSS_LAG_S))
            slope += price * impurity_change * np.sin(self._rad_s * (self._steps - FRAME_LAG_S))
            self._moved -= self._rate * slope / (cost.of(means["loss"], obs.impurity_pct) + 1e-9)
        self._moved = (self._keep * self._moved).clip(-REACH, REACH)
        rocked = self._moved + self._dither * np.sin(self._rad_s * self._steps)
        return self._travel.toward(obs, within_margin(self._start + rocked @ self._groups, self._start))

    def _change(self, name: str, reading: float | None, every_s: float) -> float:
        """The reading less its recent mean, at most the size of that mean."""
        if reading is None:
            return 0.0
        mean = self._means.setdefault(name, reading)
        self._means[name] += (reading - mean) * min(every_s / self._mean_s, 1)
        return min(reading - mean, mean)
