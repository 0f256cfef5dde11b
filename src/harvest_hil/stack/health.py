"""Talking to one device, and noticing when it cannot be trusted."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping
from functools import reduce
from operator import and_

from harvest_hil.errors import RunError, describe
from harvest_hil.stack.devices import ActuatorSpec, SensorSpec
from harvest_hil.stack.drivers.protocols import Actuator, DeviceError, Sensor, Unsafe

Readings = dict[str, float | None]

NOT_FOLLOWING = "not following its command"
TRUSTED_AFTER = 3
"""Sensible readings in a row that it takes to believe a sensor again: nonsense is sometimes in range."""


class WatchedActuator:
    def __init__(self, name: str, driver: Actuator, spec: ActuatorSpec) -> None:
        self.name = name
        self.fault: str | None = "disarmed"
        self.armed = False
        self._driver = driver
        self._spec = spec
        self._position = spec.start
        self._target: float | None = None
        self._left: deque[tuple[float, float]] = deque(maxlen=256)
        """Earlier targets, each with the time when it was replaced."""

    def poll(self, t_s: float, readings: Readings) -> None:
        try:
            if not self.armed:
                self._driver.arm()
                self.armed = True
                if self._target is not None:
                    self._driver.command(self._target)
            self._position = readings[self._spec.signal] = self._driver.position()
        except Unsafe as error:
            raise RunError(f"{self.name} is not safe to run: {error}") from None
        except DeviceError as error:
            readings[self._spec.signal] = None
            self._lose(error)
        else:
            self.fault = None if self._follows(t_s) else NOT_FOLLOWING

    def command(self, t_s: float, target: float) -> None:
        if target == self._target:
            return
        self._left.append((t_s, self._position if self._target is None else self._target))
        self._target = target
        if self.armed:
            try:
                self._driver.command(target)
            except DeviceError as error:
                self._lose(error)

    def _follows(self, t_s: float) -> bool:
        """A healthy actuator is somewhere among the targets that it has had lately."""
        spec, target, position = self._spec, self._target, self._position
        if target is None or abs(position - target) <= spec.tolerance:
            return True
        lately = [target, *(old for left_s, old in self._left if t_s - left_s < spec.follow_s)]
        if spec.switches:
            return not reduce(and_, (round(position) ^ round(each) for each in lately))
        return min(lately) - spec.tolerance <= position <= max(lately) + spec.tolerance

    def _lose(self, error: DeviceError) -> None:
        self.armed = False
        self.fault = describe(error)


class WatchedSensor:
    def __init__(self, name: str, driver: Sensor, spec: SensorSpec) -> None:
        self.name = name
        self.fault: str | None = "no reading yet"
        self._driver = driver
        self._spec = spec
        self._missing = dict.fromkeys(spec.ranges)
        self._values: Mapping[str, float] = {}
        self._read_s = -math.inf
        self._changed_s = 0.0
        self._doubts = 0

    def poll(self, t_s: float, readings: Readings) -> None:
        try:
            reading = self._driver.read()
        except DeviceError as error:
            if t_s - self._read_s > self._spec.timeout_s:
                self.fault = describe(error)
        else:
            if reading.values != self._values:
                self._values, self._changed_s = reading.values, t_s
            self._read_s = reading.t_s
            self.fault = self._judge(t_s)
        readings.update(self._missing if self.fault else self._values)

    def _judge(self, t_s: float) -> str | None:
        spec = self._spec
        if t_s - self._read_s > spec.timeout_s:
            return "stale"
        for name, (low, high) in spec.ranges.items():
            if not low <= self._values.get(name, math.nan) <= high:
                self._doubts = TRUSTED_AFTER + 1
        if self._doubts:
            self._doubts -= 1
            if self._doubts:
                return "out of range"
        if spec.frozen_s and t_s - self._changed_s > spec.frozen_s and any(self._values.values()):
            return "frozen"
        return None
