"""An extended Kalman filter for what no sensor reads: straw, weeds, faults, and how this machine differs.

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
from harvest_hil.stack.control.response import CONDITIONS, OUTPUTS, TRAITS, Response

# Assumed of any combine, in steps: from the shoe to the tank, the loss reading and the tailings reading.
LAG_S, LOSS_LAG_S, TAILINGS_LAG_S = 6, 3, 4
SETTLE_S = 15
"""After a hold or an empty shoe, readings say little about steady flow for this long."""

# The state: the surface's inputs, as errors where a sensor reads them; then what spoils the other readings.
FLOW, MOISTURE, PITCH, ROLL, STRAW, WEEDS = range(len(SHOE), len(SHOE) + len(CONDITIONS))
INPUTS = WEEDS + 1 + TRAITS
IMPACTS_GAIN, TAILINGS_GAIN, CAMERA_GAIN, HITS_OFFSET, TAILINGS_OFFSET = range(INPUTS, INPUTS + 5)
LOSS, IMPURITY, IMPACTS, TAILINGS, CAMERA = range(len(OUTPUTS))

NUDGE = 1e-4
MAX_TRAIT, MAX_SLIP, MAX_ERROR, MAX_GAIN = 3.5, 0.25, 0.6, 2.0
OUTLIER = 2.5
"""In standard deviations. A reading further out than this pulls no harder."""
ALARM = 3.0
"""A reading this far out reopens the question of slipped linkages, weeds and sensors' errors."""
UPSET_SLIP, UPSET_WEED_PCT = 0.03, 1.0
TOGETHER_S = 20
ERRATIC_S = 30
"""A sensor that has kept surprising for about this long is believed less."""
SLIP = 0.005
"""The standing error expected of a position, as a share of its range."""
# For the flow (as a share), moisture, pitch and roll:
SENSOR_ERROR = (0.1, 0.7, 0.7, 0.7)
BLIND_DRIFT = (0.03, 0.2, 0.4, 0.3)
"""How far each may wander in a second while it is not read."""
SUDDEN = (0.3, 2.5, 2.5, 2.5)
"""A step larger than this between readings may be the sensor's own."""


@dataclass(frozen=True)
class Trust:
    """Standard deviations. Those of a drift are over one second."""

    trait_drift: float = 0.011
    straw_drift: float = 0.011
    weed_drift: float = 0.48
    gain_drift: float = 0.0045
    impacts: float = 0.55
    """This and the next two are of one reading, as a share of it. Tuning set them well above the
    sensors' noise, because the surface's own error repeats from one reading to the next.
    """
    tailings: float = 0.38
    frame: float = 1.0


class Moment(NamedTuple):
    positions: list[float]
    sensed: list[float]
    loss_hits_s: float | None
    tailings_kg_s: float | None


class Estimator:
    def __init__(self, response: Response, machine: DataSheet, trust: Trust) -> None:
        self._response, self._machine, self._trust = response, machine, trust
        bounds = [*map(response.tried, (*SHOE, *CONDITIONS)), *[(-MAX_TRAIT, MAX_TRAIT)] * TRAITS]
        self._low, self._high = np.array(bounds, float).T.copy()
        spans = (self._high - self._low)[:FLOW]
        # An error is at most a part of the range of what it is an error in.
        errors = (self._high - self._low)[:STRAW] * ([MAX_SLIP] * FLOW + [MAX_ERROR] * len(SENSOR_ERROR))
        self._least = np.r_[-errors, self._low[STRAW:], [-MAX_GAIN] * 3, 0, 0]
        self._most = np.r_[errors, self._high[STRAW:], [MAX_GAIN] * 3, math.inf, math.inf]
        # The prior's mean, its standard deviation, the drift, and the seconds in which evidence fades.
        rows = [
            *[(0, SLIP * span, SLIP * span / 15, 1000) for span in spans],
            *[(0, error, error / 15, 1000) for error in SENSOR_ERROR],
            (0, 0.2, trust.straw_drift, 600),
            (1, 2.5, trust.weed_drift, 300),
            *[(0, 1, trust.trait_drift, 5000)] * TRAITS,
            *[(0, 0.1, trust.gain_drift, 300)] * 2,
            (0, 0.08, 0.003, 1500),
            *[(0, 0, 0, 2000)] * 2,
        ]
        self._prior, self._doubt, drift, memory_s = np.array(rows, float).T
        self._keep = 1 - PERIOD_S / memory_s
        self._keep_both, self._drift = np.outer(self._keep, self._keep), np.diag(drift**2)
        self._state, self._covariance = self._prior.copy(), np.diag(self._doubt**2)
        upset = np.zeros(len(rows))
        upset[:FLOW], upset[WEEDS] = UPSET_SLIP * spans, UPSET_WEED_PCT
        upset[FLOW:STRAW] = SENSOR_ERROR
        self._upset = np.diag(upset**2)
        self._near = np.vstack([np.zeros(INPUTS), NUDGE * np.eye(INPUTS)])
        self._low[:FLOW], self._high[:FLOW] = -math.inf, math.inf  # `inputs` has only the settings' errors.
        self._gain_slopes = np.zeros((len(OUTPUTS), len(rows)))
        self._gain_slopes[[IMPACTS, TAILINGS, CAMERA], [IMPACTS_GAIN, TAILINGS_GAIN, CAMERA_GAIN]] = 1
        self._past: deque[Moment] = deque(maxlen=LAG_S + 1)
        self._blind = [False] * len(SUDDEN)
        self._wait = 0
        self._t_s = 0.0
        self._misfit = dict.fromkeys((HITS_OFFSET, TAILINGS_OFFSET), 0.0)
        self._raised_s = dict.fromkeys((HITS_OFFSET, TAILINGS_OFFSET), -math.inf)
        self.impurity_doubt = 0.2
        """The standard error of the impurity that it expects, as a share of it."""

    def inputs(self, sensed: list[float]) -> Array:
        """For the response surface, where the sensors give these conditions. The settings are yet to add."""
        inputs = self._state.tolist()[:INPUTS]
        for i, value in enumerate(sensed, FLOW):
            inputs[i] += value
        inputs[ROLL] = abs(inputs[ROLL])
        return np.minimum(np.maximum(np.array(inputs), self._low), self._high)

    def pause(self) -> None:
        self._wait = SETTLE_S

    def update(self, obs: Observation, sensed: list[float], blind: list[bool]) -> None:
        """`sensed` is the flow, moisture, pitch and roll as last read, and `blind` whether that is old."""
        positions = [getattr(obs.positions, name) for name in SHOE]
        self._t_s = obs.t_s
        self._drift_on(sensed, blind)
        self._past.append(Moment(positions, sensed, obs.loss_hits_s, obs.tailings_kg_s))
        self._wait = max(self._wait - 1, 0)
        if self._wait or len(self._past) <= LAG_S:
            return
        # Flow and moisture are read at the tank, so their news is already that old.
        then = self._past[0]
        inputs = self.inputs([*sensed[:2], *then.sensed[2:]])
        inputs[:FLOW] += then.positions
        values = self._response(inputs + self._near)
        expected = values[0].tolist()
        slopes = self._gain_slopes.copy()
        slopes[:, :INPUTS] = ((values[1:] - values[0]) / NUDGE).T
        state = self._state.item  # Python's floats are several times faster than numpy's.
        if then.sensed[-1] + state(ROLL) < 0:
            slopes[:, ROLL] *= -1
        slopes[IMPACTS, FLOW] += 1
        slopes[TAILINGS, FLOW] += 1
        grain_kg_s = math.exp(inputs[FLOW]) * self._machine.rated_feed_kg_s

        # A dead sensor reads 0, and a live one always has some straw to count.
        if tailings_kg_s := self._past[TAILINGS_LAG_S].tailings_kg_s:
            due_kg_s = grain_kg_s * math.exp(expected[TAILINGS] + state(TAILINGS_GAIN))
            self._learn_rate(tailings_kg_s, due_kg_s, slopes[TAILINGS], TAILINGS_OFFSET, self._trust.tailings)
        if hits_s := self._past[LOSS_LAG_S].loss_hits_s:
            impacts_s = grain_kg_s * math.exp(expected[IMPACTS] + state(IMPACTS_GAIN))
            awake = 1 / (1 + impacts_s * self._machine.loss_sensor_dead_s)
            scatter = math.sqrt((self._trust.impacts * awake) ** 2 + 1 / (impacts_s * awake))
            self._learn_rate(hits_s, impacts_s * awake, slopes[IMPACTS] * awake, HITS_OFFSET, scatter)
        if obs.frame_impurity_pct is not None:
            self._learn_frame(obs.frame_impurity_pct, obs.impurity_by_mass, expected, slopes)
        self._state = np.minimum(np.maximum(self._state, self._least), self._most)
        self.impurity_doubt = math.sqrt(max(self._variance(slopes[IMPURITY]), 0))

    def _variance(self, slopes: Array) -> float:
        return float(slopes.dot(self._covariance).dot(slopes))

    def _drift_on(self, sensed: list[float], blind: list[bool]) -> None:
        self._state = self._prior + self._keep * (self._state - self._prior)
        self._covariance = covariance = self._keep_both * self._covariance + self._drift
        before = self._past[-1].sensed if self._past else sensed
        for k, i in enumerate(range(FLOW, STRAW)):
            if blind[k]:
                covariance[i, i] += BLIND_DRIFT[k] ** 2
            elif self._blind[k]:
                # What was inferred while the sensor was away is now in its reading.
                self._forget(i)
            elif abs(step := sensed[k] - before[k]) > SUDDEN[k]:
                covariance[i, i] += (step / 2) ** 2
        self._blind = blind

    def _learn_rate(self, read: float, due: float, slopes: Array, offset: int, scatter: float) -> None:
        shown = due + max(self._state.item(offset), 0)
        slopes *= due / shown
        slopes[offset] = 1 / shown
        scatter = max(scatter * due / shown, 0.1)
        surprise = math.log(read / shown)
        self._misfit[offset] += (min(abs(surprise) / scatter, ALARM) ** 2 - self._misfit[offset]) / ERRATIC_S
        scatter *= max(self._misfit[offset], 1)
        if abs(surprise) > ALARM * scatter and surprise**2 > ALARM**2 * (self._variance(slopes) + scatter**2):
            self._suspect(offset, read - shown)
        self._learn(surprise, slopes, scatter)

    def _suspect(self, offset: int, excess: float) -> None:
        """Something has changed. The readings to come will tell whether it is the shoe or this sensor."""
        self._covariance += self._upset
        other = HITS_OFFSET + TAILINGS_OFFSET - offset
        if excess > 0:
            self._raised_s[offset] = self._t_s
        if excess > 0 and self._t_s - self._raised_s[other] < TOGETHER_S:
            # Two sensors do not fail at once.
            self._forget(offset)
            self._forget(other)
        elif excess > 0 or self._state[offset] > 0:
            self._covariance[offset, offset] += excess**2

    def _forget(self, i: int) -> None:
        self._state[i] = self._covariance[i] = self._covariance[:, i] = 0
        self._covariance[i, i] = self._doubt[i] ** 2

    def _learn_frame(self, read_pct: float, by_mass: bool, expected: list[float], slopes: Array) -> None:
        if by_mass:
            seen, due_pct, scatter = IMPURITY, math.exp(expected[IMPURITY]), self._trust.frame / 4
        else:
            seen, due_pct = CAMERA, math.exp(expected[CAMERA] + self._state.item(CAMERA_GAIN))
            scatter = self._trust.frame * math.sqrt(1.4 / due_pct)  # Clean grain has few pieces to count.
        # Not the logarithm, which would be biased, and which a spotless frame does not have.
        self._learn(min(read_pct / due_pct - 1, 2 * OUTLIER * scatter), slopes[seen], scatter)

    def _learn(self, surprise: float, slopes: Array, scatter: float) -> None:
        pull = self._covariance.dot(slopes)
        variance = float(slopes.dot(pull)) + scatter**2
        size = abs(surprise) / math.sqrt(variance)
        variance *= max(1.0, size / OUTLIER)
        self._state += pull * (surprise / variance)
        self._covariance -= pull[:, None].dot((pull / variance)[None])
