"""The default controller: it learns which machine and crop it has, and sets what should cost least."""

from __future__ import annotations

import math

import numpy as np

from harvest_hil.stack.control.conditions import Conditions
from harvest_hil.stack.control.descent import Array, Descent
from harvest_hil.stack.control.estimator import IMPURITY, INPUTS, Estimator, Trust
from harvest_hil.stack.control.interface import PERIOD_S, SHOE, Observation, Settings
from harvest_hil.stack.control.response import Response
from harvest_hil.stack.control.travel import END_MARGIN, Travel


class Adaptive:
    def __init__(
        self,
        flow_s: float = 3.6,
        damping: float = 1.8,
        slack: float = 0.011,
        caution: float = 0.99,
        **trust: float,
    ) -> None:
        """`slack` is the share of its range by which a setting may lag the plan, which saves travel.

        `caution` scales the doubt that keeps it under the impurity limit. The rest are fields of `Trust`.
        """
        self._conditions = Conditions(flow_s)
        self._damping, self._slack, self._caution = damping, slack, caution
        self._trust = Trust(**trust)
        self._last_s: float | None = None

    def step(self, obs: Observation) -> Settings:
        if self._last_s is None:
            self._start(obs)
        elif obs.t_s - self._last_s > 2.5 * PERIOD_S:
            self._estimator.pause()
            self._plan = self._travel.point(obs.settings)
        self._last_s = obs.t_s
        coming = self._conditions.update(obs)
        if not self._travel.names:
            return obs.settings
        if self._conditions.empty:
            self._estimator.pause()
        self._estimator.update(obs, self._conditions.sensed, self._conditions.blind)
        inputs = self._estimator.inputs(coming)

        def surface(points: Array) -> Array:
            rows = inputs + self._travel.shoe(points).dot(self._widen)
            return np.exp(self._response(rows)[:, : IMPURITY + 1])

        doubt_pct = self._caution * obs.cost.limit_pct * math.hypot(self._estimator.impurity_doubt, 0.05)
        plan = np.minimum(np.maximum(self._plan, self._low), self._high)
        self._plan = plan = self._descent.step(surface, plan, obs.cost, doubt_pct)
        here = self._travel.point(obs.settings)
        wanted = np.minimum(np.maximum(here, plan - self._slack), plan + self._slack)
        return self._travel.toward(obs, wanted)

    def _start(self, obs: Observation) -> None:
        self._travel = travel = Travel(obs)
        self._response = Response(obs.machine)
        self._estimator = Estimator(self._response, obs.machine, self._trust)
        self._widen = np.eye(len(SHOE), INPUTS)
        # It stays where the surface has had trials.
        tried = [self._response.tried(name) for name in travel.names]
        self._low, self._high = (
            travel.shares([ends[end] for ends in tried]).clip(END_MARGIN, 1 - END_MARGIN) for end in (0, 1)
        )
        self._descent = Descent(self._low, self._high, travel.point(obs.machine.settings), self._damping)
        self._plan = travel.point(obs.settings)
