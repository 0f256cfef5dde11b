"""The yardstick: it sees the true plant, and moves toward its best steady settings at every step."""

from __future__ import annotations

import numpy as np

from harvest_hil.stack.control.descent import Array, Descent
from harvest_hil.stack.control.interface import Observation, Settings
from harvest_hil.stack.control.travel import Travel
from harvest_sim.combine.combine import Combine
from harvest_sim.combine.steady import settle

SETTLED = 0.04
"""A step shorter than this, as a share of a range, leaves a cost within 0.2 % of the best."""
MAX_STEPS = 30


class Oracle:
    """It leaves the ground speed alone, since the cost puts no price on time."""

    def __init__(self, combine: Combine) -> None:
        self._combine = combine
        self._travel: Travel | None = None

    def step(self, obs: Observation) -> Settings:
        if self._travel is None:
            self._travel = Travel(obs)
            self._best = home = self._travel.point(obs.machine.settings).clip(0, 1)
            self._descent = Descent(np.zeros_like(home), np.ones_like(home), home, curve_every=30)
        travel, machine, load = self._travel, self._combine.machine, self._combine.load()
        if not travel.names or load.grain_kg_s < 0.01 * machine.rated_feed_kg_s:
            return obs.settings

        def surface(points: Array) -> Array:
            states = [settle(machine, load, settings)[0] for settings in travel.shoe(points)]
            return np.array([(state.loss_pct, state.impurity_pct) for state in states])

        for _ in range(MAX_STEPS):
            before, self._best = self._best, self._descent.step(surface, self._best, obs.cost)
            if np.abs(self._best - before).max() < SETTLED:
                break
        # A slipped linkage puts a setting somewhere other than where its encoder says.
        truth = self._combine.truth()
        slip = travel.shares([truth[name] for name in travel.names]) - travel.point(obs.positions)
        return travel.toward(obs, self._best - slip)
