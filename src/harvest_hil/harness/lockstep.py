"""Time and inference for a stack that shares one thread with the world."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import simpy

from harvest_hil.harness.faults import Fault
from harvest_hil.stack.clock import Clock
from harvest_hil.stack.drivers.protocols import Frame
from harvest_hil.stack.program import Perceiver
from harvest_hil.stack.record import Result
from harvest_sim.ticks import TICKS_PER_S, ticks


class WorldClock:
    """Sleeping is what makes the world advance."""

    def __init__(self, env: simpy.Environment) -> None:
        self._env = env

    def now(self) -> float:
        return self._env.now / TICKS_PER_S

    def sleep_until(self, t_s: float) -> None:
        env = self._env
        delay = ticks(t_s) - env.now
        if delay > 0:
            # SimPy keeps ties in order, so what the world had planned for this instant comes first.
            alarm = env.timeout(delay)
            while alarm.callbacks is not None:
                env.step()


class LockstepWorker:
    """Perceives at once, and holds the result back for as long as the simulated computer would take."""

    def __init__(
        self, perceiver: Perceiver, clock: Clock, latency_s: float, slowdowns: Sequence[Fault] = ()
    ) -> None:
        self._slowdowns = slowdowns
        self._perceiver = perceiver
        self._clock = clock
        self._latency_s = latency_s
        self._pending: Result | None = None

    def submit(self, frame: Frame) -> bool:
        if self._pending:
            return False
        value, t_s = self._perceiver(frame.image), self._clock.now()
        latency_s = self._latency_s * prod(fault.amount for fault in self._slowdowns if fault.active(t_s))
        self._pending = Result(frame.t_s, frame.number, t_s + latency_s, value)
        return True

    def collect(self) -> tuple[Result, ...]:
        result = self._pending
        if result is None or result.arrived_s > self._clock.now():
            return ()
        self._pending = None
        return (result,)
