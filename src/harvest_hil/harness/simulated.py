"""Drivers that stand straight on the world. Firmware stubs stand on these in turn."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from harvest_hil.harness.kind import World
from harvest_hil.stack.clock import Clock
from harvest_hil.stack.drivers.protocols import Frame, Reading


class SimActuator:
    def __init__(self, world: World, name: str) -> None:
        self._servo = world.servos[name]
        self._step = world.resolution(name)

    def arm(self) -> None:
        """A simulated actuator has no watchdog to start."""

    def command(self, value: float) -> None:
        self._servo.command(round(value / self._step) * self._step)

    def position(self) -> float:
        return round(self._servo.position() / self._step) * self._step

    def make_safe(self, value: float) -> None:
        self.command(value)

    def halt(self) -> None:
        self._servo.halt()


class SimSensor:
    def __init__(self, source: Callable[[], Mapping[str, float]], clock: Clock) -> None:
        self.source = source
        self._clock = clock

    def read(self) -> Reading:
        return Reading(self._clock.now(), self.source())


class SimCamera:
    def __init__(self, expose: Callable[[], Any], develop: Callable[[Any], Any], clock: Clock) -> None:
        self.expose = expose
        self._develop = develop
        self._clock = clock
        self._count = 0

    def capture(self) -> Frame:
        image = self._develop(self.expose())
        self._count += 1
        return Frame(self._clock.now(), self._count, image)


class SimDisplay:
    def __init__(self) -> None:
        self.shown: Mapping[str, float] = {}

    def show(self, values: Mapping[str, float]) -> None:
        self.shown = values
