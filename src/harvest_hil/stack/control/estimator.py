"""An extended Kalman filter for what no sensor reads: straw, weeds, and how this machine differs.

It works on the shoe as it was `LAG_S` ago, the latest moment of which every sensor has had news.
"""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harvest_hil.stack.control.descent import Array
from harvest_hil.stack.control.interface import PERIOD_S, SHOE, DataSheet, Observation
from harvest_hil.stack.control.loss_meter import impacts_s
from harvest_hil.stack.control.response import CONDITIONS, OUTPUTS, TRAITS, TRIED, Response

# Assumed of any combine, in steps: from the shoe to the tank, the loss reading and the tailings reading.
LAG_S, LOSS_LAG_S, TAILINGS_LAG_S = 6, 3, 4
SETTLE_S = 15
"""After a hold or an empty shoe, readings say little about steady flow for this long."""

FLOW, MOISTURE, PITCH, ROLL, STRAW, WEEDS = range(len(CONDITIONS))
LOSS, IMPURITY, IMPACTS, TAILINGS, CAMERA = range(len(OUTPUTS))
SENSED = STRAW
INPUTS = len(CONDITIONS) + TRAITS
IMPACTS_GAIN, TAILINGS_GAIN, CAMERA_GAIN = range(INPUTS, INPUTS + 3)
NUDGE = 1e-4
MAX_TRAIT = 3.5
OUTLIER = 2.5
"""In standard deviations. A reading further out than this pulls no harder."""
SENSOR_ERROR = (0.04, 0.7, 0.7, 0.7)
"""The standing error expected of the flow (as a share), moisture, pitch and roll readings."""
BLIND_DRIFT = (0.03, 0.2, 0.4, 0.3)
"""How far each of those conditions may wander in a second while it is not read."""


@dataclass(frozen=True)
class Trust:
    """Standard deviations. Those of a drift are over one second."""

    traits: float = 1.0
    trait_drift: float = 0.01
    straw_drift: float = 0.012
    weed_drift: float = 0.4
    gain_drift: float = 0.01
    impacts: float = 0.2
    """This and the next two are of one reading, as a share of it, with the surface's own error."""
    tailings: float = 0.2
    frame: float = 0.55


class Moment(NamedTuple):
    positions: list[float]
    slopes: list[float]
    loss_hits_s: float | None
    tailings_kg_s: float | None


class Estimator:
    """The state is an error for each sensed condition, the unsensed ones, the traits, and three gains."""

    def __init__(self, response: Response, machine: DataSheet, trust: Trust) -> None:
        self._response, self._machine, self._trust = response, machine, trust
        # The prior's mean, its standard deviation, the drift, and the seconds in which evidence fades.
        rows = [
            *[(0, error, error / 15, 500) for error in SENSOR_ERROR],
            (0, 0.2, trust.straw_drift, 600),
            (1, 2.5, trust.weed_drift, 300),
            *[(0, trust.traits, trust.trait_drift, 5000)] * TRAITS,
            *[(0, 0.1, trust.gain_drift, 300)] * 2,
            (0, 0.08, 0.003, 1500),
        ]
        self._prior, self._doubt, drift, memory_s = np.array(rows, float).T
        self._keep = 1 - PERIOD_S / memory_s
        self._keep_both, self._drift = np.outer(self._keep, self._keep), np.diag(drift**2)
        self._state, self._covariance = self._prior.copy(), np.diag(self._doubt**2)
        bounds = [*(TRIED[name] for name in CONDITIONS), *[(-MAX_TRAIT, MAX_TRAIT)] * TRAITS]
        self._low, self._high = np.array(bounds, float).T
        self._near = np.vstack([np.zeros(INPUTS), NUDGE * np.eye(INPUTS)])
        self._past: deque[Moment] = deque(maxlen=LAG_S + 1)
        self._blind = [False] * SENSED
        self._wait = 0
        self.impurity_doubt = 0.2
        """The standard error of the impurity that it expects, as a share of it."""

    def inputs(self, sensed: list[float]) -> Array:
        """For the response surface, where the sensors give these conditions."""
        inputs = self._state[:INPUTS].copy()
        inputs[:SENSED] += sensed
        inputs[ROLL] = abs(inputs[ROLL])
        return np.minimum(np.maximum(inputs, self._low), self._high)

    def pause(self) -> None:
        self._wait = SETTLE_S

    def update(self, obs: Observation, sensed: list[float]) -> None:
        """`sensed` is the flow, moisture, pitch and roll as last read."""
        positions = [getattr(obs.positions, name) for name in SHOE]
        now = Moment(positions, sensed[PITCH:], obs.loss_hits_s, obs.tailings_kg_s)
        self._past.append(now)
        self._drift_on((obs.grain_flow_kg_s, obs.moisture_pct, obs.pitch_deg, obs.roll_deg))
        self._wait = max(self._wait - 1, 0)
        if self._wait or len(self._past) <= LAG_S:
            return
        then = self._past[0]
        inputs = self.inputs([*sensed[:PITCH], *then.slopes])
        values = self._response(np.array(then.positions), inputs + self._near)
        expected = values[0].tolist()
        slopes = np.zeros((len(OUTPUTS), len(self._state)))
        slopes[:, :INPUTS] = (values[1:] - values[0]).T / NUDGE
        slopes[:, ROLL] *= math.copysign(1, then.slopes[1] + self._state[ROLL])
        slopes[IMPACTS : TAILINGS + 1, FLOW] += 1
        trust, flow = self._trust, inputs[FLOW] + math.log(self._machine.rated_feed_kg_s)

        # The loss sensor counts nothing when it is dead, and a live one always counts some straw.
        if hits_s := self._past[LOSS_LAG_S].loss_hits_s:
            impacts = impacts_s(hits_s, self._machine.loss_sensor_dead_s)
            scatter = math.sqrt(trust.impacts**2 + impacts / hits_s**2)
            self._learn(impacts, expected[IMPACTS] + flow, slopes[IMPACTS], IMPACTS_GAIN, scatter)
        if tailings_kg_s := self._past[TAILINGS_LAG_S].tailings_kg_s:
            self._learn(
                tailings_kg_s, expected[TAILINGS] + flow, slopes[TAILINGS], TAILINGS_GAIN, trust.tailings
            )
        if obs.frame_impurity_pct is not None:
            seen = IMPURITY if obs.impurity_by_mass else CAMERA
            # A frame of clean grain holds few pieces, so it scatters more.
            scatter = trust.frame * (0.25 if obs.impurity_by_mass else 1.2 * math.exp(-expected[seen] / 2))
            self._learn(obs.frame_impurity_pct, expected[seen], slopes[seen], CAMERA_GAIN, scatter)
        unsensed = self._state[SENSED:INPUTS]
        unsensed[:] = np.minimum(np.maximum(unsensed, self._low[SENSED:]), self._high[SENSED:])
        self.impurity_doubt = math.sqrt(max(slopes[IMPURITY] @ self._covariance @ slopes[IMPURITY], 0))

    def _drift_on(self, readings: tuple[float | None, ...]) -> None:
        self._state = self._prior + self._keep * (self._state - self._prior)
        self._covariance = covariance = self._keep_both * self._covariance + self._drift
        for i, reading in enumerate(readings):
            if reading is None:
                covariance[i, i] += BLIND_DRIFT[i] ** 2
            elif self._blind[i]:
                # What was inferred while the sensor was away is now in its reading.
                self._state[i] = covariance[i] = covariance[:, i] = 0
                covariance[i, i] = self._doubt[i] ** 2
            self._blind[i] = reading is None

    def _learn(self, reading: float, expected_log: float, slopes: Array, gain: int, scatter: float) -> None:
        slopes[gain] = 1
        ratio = reading / math.exp(expected_log + self._state[gain])
        # A frame's logarithm is biased, and may not exist.
        surprise = ratio - 1 if gain == CAMERA_GAIN else math.log(ratio)
        pull = self._covariance @ slopes
        variance = float(slopes @ pull) + scatter**2
        variance *= max(1.0, abs(surprise) / (OUTLIER * math.sqrt(variance)))
        self._state += pull * (surprise / variance)
        self._covariance -= pull[:, None] * (pull / variance)
