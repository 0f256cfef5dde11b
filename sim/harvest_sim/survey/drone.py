"""A drone that flies a route by its own imperfect sensors, as a SimPy process."""

from __future__ import annotations

import math
from collections.abc import Generator
from typing import NamedTuple

import simpy

from harvest_sim.noise import Noise
from harvest_sim.survey.route import Route
from harvest_sim.ticks import TICKS_PER_S, ticks

STEP_S = 0.1

# All assumed, for a small multirotor in light wind: a standard deviation, and how long an error lasts.
GUST_M, GUST_S = 0.3, 3.0
FIX_S = 60.0
JITTER_M = 0.02
HEIGHT_SHARE, HEIGHT_S = 0.005, 30.0
COMPASS_DEG, COMPASS_S = 1.0, 30.0


class Pose(NamedTuple):
    east_m: float
    north_m: float
    height_m: float
    heading_deg: float


def margin_m(position_error_m: float, footprint_m: float) -> float:
    """How far past an edge to photograph, so that three standard deviations of error leave no gap."""
    swing_m = footprint_m / 2 * (math.radians(COMPASS_DEG) + HEIGHT_SHARE)
    return 3 * math.hypot(position_error_m, GUST_M, swing_m)


class Drone:
    """It starts over the first waypoint, and hovers over the last.

    The autopilot holds what its sensors read on the route, so the drone itself is off it by their error.
    """

    def __init__(self, env: simpy.Environment, route: Route, position_error_m: float, seed: int) -> None:
        self._env, self._route = env, route
        self._origin = route.waypoints[0]
        self._velocity_m_s = (0.0, 0.0)
        self._gusts = [_Drift(env, Noise(seed, f"gust/{axis}"), GUST_M, GUST_S) for axis in "xy"]
        self._jitter = [_Drift(env, Noise(seed, f"jitter/{axis}"), JITTER_M, STEP_S) for axis in "xy"]
        self._errors = [
            *(_Drift(env, Noise(seed, f"fix/{axis}"), position_error_m, FIX_S) for axis in "xy"),
            _Drift(env, Noise(seed, "altimeter"), HEIGHT_SHARE * route.height_m, HEIGHT_S),
            _Drift(env, Noise(seed, "compass"), COMPASS_DEG, COMPASS_S),
        ]
        env.process(self._fly())

    @property
    def speed_m_s(self) -> float:
        return math.hypot(*self._velocity_m_s)

    def pose(self) -> Pose:
        return Pose(*(held - error() for held, error in zip(self._held(), self._errors, strict=True)))

    def sensed(self) -> Pose:
        held = self._held()
        return held._replace(east_m=held.east_m + self._jitter[0](), north_m=held.north_m + self._jitter[1]())

    def _held(self) -> Pose:
        flown_s = self._env.now / TICKS_PER_S - self._origin.t_s
        east_m, north_m = (
            start + speed * flown_s + gust()
            for start, speed, gust in zip(self._origin[1:], self._velocity_m_s, self._gusts, strict=True)
        )
        return Pose(east_m, north_m, self._route.height_m, self._route.heading_deg)

    def _fly(self) -> Generator[simpy.Event, None, None]:
        yield self._env.timeout(ticks(self._origin.t_s) - self._env.now)
        for target in self._route.waypoints[1:]:
            origin, leg_s = self._origin, target.t_s - self._origin.t_s
            self._velocity_m_s = (
                (target.east_m - origin.east_m) / leg_s,
                (target.north_m - origin.north_m) / leg_s,
            )
            yield self._env.timeout(ticks(target.t_s) - self._env.now)
            self._origin = target
        self._velocity_m_s = (0.0, 0.0)


class _Drift:
    """A first-order Gauss-Markov process. It steps when read, so who reads it first changes nothing."""

    def __init__(self, env: simpy.Environment, noise: Noise, sigma: float, lasts_s: float) -> None:
        self._env, self._noise, self._sigma = env, noise, sigma
        self._kept = math.exp(-STEP_S / lasts_s)
        self._step, self._value = 0, noise.normal(0)

    def __call__(self) -> float:
        while self._step < self._env.now // ticks(STEP_S):
            self._step += 1
            fresh = math.sqrt(1 - self._kept**2) * self._noise.normal(self._step)
            self._value = self._kept * self._value + fresh
        return self._sigma * self._value
