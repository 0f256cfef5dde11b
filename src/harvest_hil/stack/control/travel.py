"""Settings as shares of the ranges that a controller may use."""

from __future__ import annotations

import numpy as np

from harvest_hil.stack.control.descent import Array
from harvest_hil.stack.control.interface import SHOE, Link, Observation, Settings

END_MARGIN = 0.04
"""The share of its range that a setting keeps from either end stop."""
REACH = 0.35
"""How far a controller with no model strays from the start, so that a lying sensor does bounded harm."""


def within_margin(point: Array, start: Array) -> Array:
    """A setting that the user put nearer than that to an end may stay there."""
    return point.clip(np.minimum(start, END_MARGIN), np.maximum(start, 1 - END_MARGIN))


class Travel:
    """A point has one number for each setting of the shoe that the machine can move: 0 at its low end."""

    def __init__(self, obs: Observation) -> None:
        self.names = [name for name in SHOE if (lim := obs.limits.get(name)) and lim.low < lim.high]
        self._low = np.array([obs.limits[name].low for name in self.names])
        self._span = np.array([obs.limits[name].high for name in self.names]) - self._low
        self._moves = np.zeros((len(self.names), len(SHOE)))
        for column, name in enumerate(SHOE):
            link = obs.machine.links.get(name, Link(name))
            if link.leader in self.names:
                row = self.names.index(link.leader)
                self._moves[row, column] = link.ratio * self._span[row]
        self._origin = np.array([getattr(obs.settings, name) for name in SHOE], float)
        self._origin -= self.point(obs.settings) @ self._moves

    def point(self, settings: Settings) -> Array:
        return self.shares([getattr(settings, name) for name in self.names])

    def shares(self, values: list[float]) -> Array:
        return (np.array(values) - self._low) / self._span

    def shoe(self, points: Array) -> Array:
        """All seven settings, for a point or for rows of them."""
        return self._origin + points.dot(self._moves)

    def toward(self, obs: Observation, point: Array) -> Settings:
        return obs.toward(**dict(zip(self.names, (self._low + point * self._span).tolist(), strict=True)))
