"""An actuator's true motion, in closed form, so that a servo costs nothing until it is asked."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable

import simpy

from harvest_sim.combine.machine import ServoSpec
from harvest_sim.noise import Noise
from harvest_sim.ticks import TICKS_PER_S

# An approach that is this share of a count from its target has arrived.
_ARRIVED = 1e-6


class Servo:
    """After its latency the motor runs at its top rate, then closes on the target with its lag.

    The load follows the motor through the backlash. `jitter` is keyed by the instant of each command.
    """

    def __init__(self, env: simpy.Environment, spec: ServoSpec, start: float, jitter: Noise | None) -> None:
        self.spec = spec
        self._env, self._jitter = env, jitter
        self._began_at = self._motor = self._load = self._target = self._accepted = float(start)
        self._began_s = env.now / TICKS_PER_S
        self._pace = 1.0
        self._pending: deque[tuple[float, float]] = deque()
        self._switch: tuple[float, Callable[[float, bool], None]] | None = None

    def command(self, value: float) -> None:
        """Sets the target, within the end stops."""
        if value == self._accepted:
            return
        if not math.isfinite(value):
            raise ValueError(f"a servo cannot be commanded to {value}")
        spec = self.spec
        value = round(value / spec.resolution) * spec.resolution
        value = min(max(value, 0.0 if spec.stops else spec.low), spec.high)
        if abs(value - self._accepted) < spec.deadband or value == self._accepted:
            return
        self._accepted = value
        now = self._env.now
        due_s = now / TICKS_PER_S + spec.latency_s
        if self._jitter:
            due_s += spec.jitter_s * self._jitter.uniform(int(now))
        if self._pending:
            self.position()
            # Commands arrive in the order sent, whatever their jitter.
            due_s = max(due_s, self._pending[-1][0]) if self._pending else due_s
        self._pending.append((due_s, value))

    def position(self) -> float:
        pending = self._pending
        if pending or self._motor != self._target:
            now_s = self._env.now / TICKS_PER_S
            while pending and pending[0][0] <= now_s:
                due_s, target = pending.popleft()
                self._begin(due_s)
                self._target = target
            self._move(now_s)
        return self._load

    def set_pace(self, factor: float) -> None:
        """Scales its speed from now on: 1 is normal and 0 is jammed."""
        if not 0 <= factor < math.inf:
            raise ValueError(f"a servo's pace must be 0 or more, not {factor}")
        self.position()
        self._begin(self._env.now / TICKS_PER_S)
        self._pace = factor

    def halt(self) -> None:
        """Stops where it is and forgets the commands on their way."""
        self.position()
        self._pending.clear()
        self._target = self._accepted = self._motor

    def watch(self, level: float, crossed: Callable[[float, bool], None]) -> None:
        """Reports each instant in seconds at which the load passed `level`, and whether upward.

        The reports come in order, no later than the next call of `position`.
        """
        self._switch = level, crossed

    def _begin(self, t_s: float) -> None:
        """Starts a stretch of motion. Positions are worked out from its start, so asking changes nothing."""
        self._move(t_s)
        self._began_s, self._began_at = t_s, self._motor

    def _move(self, t_s: float) -> None:
        if self._motor == self._target or not self._pace:
            return
        spec, error = self.spec, self._target - self._began_at
        gap, run_s = abs(error), (t_s - self._began_s) * self._pace
        knee = min(gap, spec.rate * spec.lag_s)
        slew_s = (gap - knee) / spec.rate
        if run_s <= slew_s:
            left = gap - spec.rate * run_s
        else:
            left = knee * math.exp((slew_s - run_s) / spec.lag_s) if knee else 0.0
            if left < _ARRIVED * spec.resolution:
                left = 0.0
        before, play = self._load, spec.backlash / 2
        if error > 0:
            self._motor = self._target - left
            self._load = max(before, self._motor - play)
        else:
            self._motor = self._target + left
            self._load = min(before, self._motor + play)
        if self._switch and (before > self._switch[0]) != (self._load > self._switch[0]):
            level, crossed = self._switch
            short = max(abs(self._target - level) - play, _ARRIVED * spec.resolution)
            took_s = (gap - max(short, knee)) / spec.rate
            if short < knee:
                took_s += spec.lag_s * math.log(knee / short)
            crossed(min(t_s, self._began_s + max(took_s, 0.0) / self._pace), error > 0)
