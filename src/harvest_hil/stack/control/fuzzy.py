"""Fuzzy control of the shoe from impurity and loss, with an operator's rules."""

from __future__ import annotations

import math

import numpy as np

from harvest_hil.stack.control.descent import Array
from harvest_hil.stack.control.interface import Observation, Settings
from harvest_hil.stack.control.loss_meter import loss_pct
from harvest_hil.stack.control.travel import REACH, Travel, within_margin

# By impurity (low, right, high), then by loss (the same): the way to move fan, chaffers and lower sieve.
RULES = np.array(
    [
        [(0, 0, 0), (-0.5, 0, 0.5), (-1, 0.5, 1)],  # Clean and losing grain: it is blown or carried out.
        [(0.5, -0.5, 0), (0, 0, 0), (0, 1, 0.5)],
        [(1, -1, -0.5), (1, -0.5, -0.5), (1, 0.5, 0)],  # Dirty and losing grain: the shoe is overloaded.
    ]
)
GROUP = {"fan_rpm": 0, "chaffer_front_mm": 1, "chaffer_rear_mm": 1, "sieve_mm": 2}
LOSS_S = 8.0
"""The time constant of the loss reading's filter."""


class Fuzzy:
    """Triangular sets, product inference and a weighted mean. The output is a rate of change."""

    def __init__(
        self,
        impurity_share: float = 0.57,
        loss_pct: float = 0.63,
        width: float = 1.4,
        fan_rate: float = 0.018,
        sieve_rate: float = 0.0023,
        return_s: float = 92.0,
    ) -> None:
        """Right is `impurity_share` of the limit, and `loss_pct`. High is e to the `width` times that.

        Rates are shares of a range a second. Settings drift back to the start in about `return_s`.
        """
        self._impurity_share, self._right_loss_pct, self._width = impurity_share, loss_pct, width
        self._rates = np.array([fan_rate, sieve_rate, sieve_rate])
        self._keep = math.exp(-1 / return_s)
        self._travel: Travel | None = None
        self._loss_pct = loss_pct
        self._moved = np.zeros(3)

    def step(self, obs: Observation) -> Settings:
        if self._travel is None:
            self._travel = Travel(obs)
            self._start = self._travel.point(obs.settings)
            groups = [[GROUP.get(name) == group for name in self._travel.names] for group in range(3)]
            self._groups = np.array(groups, float)
        read_pct = loss_pct(obs)
        if read_pct is None and obs.impurity_pct is None:
            return obs.settings
        self._loss_pct += ((read_pct or self._right_loss_pct) - self._loss_pct) / LOSS_S
        right_pct = self._impurity_share * obs.cost.limit_pct
        dirty = self._grades(right_pct if obs.impurity_pct is None else obs.impurity_pct, right_pct)
        way = self._grades(self._loss_pct, self._right_loss_pct) @ (dirty @ RULES.reshape(3, 9)).reshape(3, 3)
        self._moved = (self._keep * self._moved + self._rates * way).clip(-REACH, REACH)
        return self._travel.toward(obs, within_margin(self._start + self._moved @ self._groups, self._start))

    def _grades(self, value: float, right: float) -> Array:
        level = min(max(math.log((value + 1e-6) / (right + 1e-6)) / self._width, -1), 1)
        return np.array([max(-level, 0), 1 - abs(level), max(level, 0)])
