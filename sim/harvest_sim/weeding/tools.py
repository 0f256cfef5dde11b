"""What the robot's computer can move: banks of switches, and the hoe."""

from __future__ import annotations

from collections.abc import Callable

import simpy

from harvest_sim.combine.machine import ServoSpec
from harvest_sim.combine.servo import Servo
from harvest_sim.noise import Noise
from harvest_sim.ticks import ticks


class Switches:
    """Solenoids or relays, one for each bit. All are off without power."""

    def __init__(
        self,
        env: simpy.Environment,
        latency_s: float,
        jitter_s: float,
        noise: Noise,
        moved: Callable[[], None],
        start: int = 0,
    ) -> None:
        self._env, self._latency_s, self._jitter_s = env, latency_s, jitter_s
        self._noise, self._moved = noise, moved
        self.bits = self._wanted = start
        self._pace = 1.0
        self._due = 0

    def command(self, value: float) -> None:
        if round(value) != self._wanted:
            self._wanted = round(value)
            self._send()

    def position(self) -> float:
        return self.bits

    def set_pace(self, factor: float) -> None:
        self._pace = factor
        self._send()

    def halt(self) -> None:
        self.command(0)

    def _send(self) -> None:
        if self._pace:
            now, bits = int(self._env.now), self._wanted
            delay_s = (self._latency_s + self._jitter_s * self._noise.uniform(now)) / self._pace
            # Commands take effect in the order sent, whatever their jitter.
            self._due = max(self._due, now + ticks(delay_s))
            self._env.timeout(self._due - now).callbacks.append(lambda _: self._move(bits))

    def _move(self, bits: int) -> None:
        if self._pace and bits != self.bits:
            self.bits = bits
            self._moved()


class Hoe(Servo):
    """A cylinder that pushes the blade down, against a spring. 0 is lifted."""

    def __init__(self, env: simpy.Environment, spec: ServoSpec, jitter: Noise) -> None:
        super().__init__(env, spec, 0.0, jitter)
        self._asked, self._supplied = 0.0, False

    def command(self, value: float) -> None:
        self._asked = value
        super().command(value if self._supplied else 0.0)

    def supply(self, on: bool) -> None:
        self._supplied = on
        self.command(self._asked)
