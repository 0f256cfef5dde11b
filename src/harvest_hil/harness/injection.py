"""Faults as wrappers between the world and whatever drives it, so that they act alike on every bench."""

from __future__ import annotations

import random
import sys
from collections import deque
from collections.abc import Callable, Container, Generator, Mapping, Sequence
from functools import partial
from math import prod
from typing import Any

import simpy
from simpy.events import EventPriority

from harvest_hil.harness.faults import LINK_MODES, Fault
from harvest_hil.harness.kind import World
from harvest_hil.harness.lockstep import WorldClock
from harvest_hil.harness.simulated import SimActuator, SimCamera, SimDisplay, SimSensor
from harvest_hil.stack.devices import ESTOP, Devices, SensorSpec
from harvest_hil.stack.drivers.protocols import BadReply, Driver, NoReply
from harvest_sim.ticks import ticks

TAPE_S = 0.25
"""How finely a delayed device's past is kept."""
UPDATE_S = 1.0
"""The update period that `slow` multiplies, for a sensor or a camera."""

Source = Callable[[], Any]


def lead_s(fault: Fault) -> float:
    """How long before it begins a fault must be known: a delayed source needs a past to show."""
    return fault.amount if fault.mode == "delayed" else 0.0


class Injector:
    """Builds a world's simulated drivers, and puts the scenario's faults around them."""

    def __init__(self, env: simpy.Environment, world: World, seed: int) -> None:
        self.env = env
        self.world = world
        self.clock = WorldClock(env)
        self._seed = seed
        self._drivers: dict[str, Any] = {}
        self._slots: list[Slot] = []

    def drivers(
        self, devices: Devices, develop: Callable[[Any], Any], may_fail: Container[str]
    ) -> dict[str, Driver]:
        """An actuator can take faults only if it is in `may_fail`, which makes it a little slower to run."""
        self._sensors, drivers = devices.sensors, self._drivers
        for name in devices.actuators:
            drivers[name] = FaultyActuator(self, name) if name in may_fail else SimActuator(self.world, name)
        for name in devices.sensors:
            source = (lambda: {ESTOP: 0.0}) if name == ESTOP else partial(self.world.sense, name)
            drivers[name] = SimSensor(source, self.clock)
        if devices.camera:
            drivers[devices.camera] = SimCamera(self.world.expose, develop, self.clock)
        if devices.display:
            drivers[devices.display] = SimDisplay()
        return drivers

    def follow(self, faults: Sequence[Fault]) -> None:
        """A later call may add faults, and bring ends forward, at instants that are still to come."""
        for place, fault in enumerate(faults):
            if place == len(self._slots):
                self._slots.append(Slot(self, place, fault))
                self._attach(self._slots[place])
            elif fault != self._slots[place].fault:
                self._slots[place].shorten(fault)

    def _attach(self, slot: Slot) -> None:
        name = slot.fault.device
        driver = None if slot.fault.mode in LINK_MODES else self._drivers.get(name)
        if isinstance(driver, SimSensor):
            spoil = partial(self._spoil_values, self._sensors[name])
            driver.source = FaultySource(self, slot, driver.source, spoil)
        elif isinstance(driver, SimCamera):
            driver.expose = FaultySource(self, slot, driver.expose, self._spoil_exposure)
        elif driver:
            slot.span(partial(driver.begin, slot.fault), partial(driver.end, slot.fault))

    def at(self, t_s: float, action: Callable[[], None]) -> None:
        delay = ticks(t_s) - self.env.now
        if delay > 0:
            self.env.timeout(delay).callbacks.append(lambda _: action())
        else:
            action()

    def check_silence(self, fault: Fault) -> None:
        """Raises if this active fault keeps its device from answering now."""
        if fault.mode == "off" or (
            fault.mode == "intermittent" and self._dice(fault).random() < fault.amount
        ):
            raise NoReply("no reply")

    def _dice(self, fault: Fault) -> random.Random:
        """The same all through one second, however often the device is asked."""
        return random.Random(f"{self._seed} {fault.device} {fault.mode} {int(self.clock.now())}")

    def _spoil_values(self, spec: SensorSpec, fault: Fault, values: Mapping[str, float]) -> dict[str, float]:
        if fault.mode == "garbage":
            dice = self._dice(fault)
            return {name: dice.uniform(0, 20 * spec.ranges[name][1]) for name in values}
        return {name: 1.0 if fault.mode == "pressed" else v + fault.amount for name, v in values.items()}

    def _spoil_exposure(self, fault: Fault, exposure: Any) -> Any:
        if fault.mode == "garbage":
            raise BadReply("corrupt frame")
        return self.world.spoil(exposure, fault.mode, fault.amount)


class Slot:
    """One of the scenario's faults, and the instants at which it acts.

    At one instant faults act before the world, in the scenario's order, whenever they were scheduled.
    So a fault that is added in mid-run does exactly what it would have done from the file.
    """

    def __init__(self, injector: Injector, place: int, fault: Fault) -> None:
        self.fault = fault
        self._env, self._place = injector.env, place
        self._end: Callable[[], None] | None = None

    def at(self, t_s: float, action: Callable[[], None]) -> None:
        delay = ticks(t_s) - self._env.now
        if delay > 0:
            _Cue(self._env, delay, self._place).callbacks.append(lambda _: action())
        else:
            action()

    def span(self, begin: Callable[[], None], end: Callable[[], None]) -> None:
        self.at(self.fault.at_s, begin)
        self._end = end
        self.shorten(self.fault)

    def shorten(self, fault: Fault) -> None:
        self.fault = fault
        if self._end and fault.for_s:
            self.at(fault.until_s, self._finish)

    def _finish(self) -> None:
        end, self._end = self._end, None
        if end:
            end()


class _Cue(simpy.Event):
    """A timeout with a priority, above all of SimPy's own."""

    def __init__(self, env: simpy.Environment, delay: float, place: int) -> None:
        super().__init__(env)
        self._ok, self._value = True, None
        env.schedule(self, EventPriority(place - sys.maxsize), delay)


class FaultySource:
    """A sensor's values or a camera's exposures, under one fault."""

    def __init__(
        self, injector: Injector, slot: Slot, source: Source, spoil: Callable[[Fault, Any], Any]
    ) -> None:
        self._injector = injector
        self._slot, fault = slot, slot.fault
        self._source = source
        self._spoil = spoil
        # These three all show the past: the oldest thing on a tape that is written at some period.
        lag_s = lead_s(fault)
        period_s = {"stuck": None, "slow": fault.amount * UPDATE_S, "delayed": TAPE_S}
        self._tape: deque[Any] = deque(maxlen=round(lag_s / TAPE_S) + 1)
        if fault.mode in period_s:
            slot.at(fault.at_s - lag_s, partial(self._start_tape, period_s[fault.mode]))

    def __call__(self) -> Any:
        fault = self._slot.fault
        if not fault.active(self._injector.clock.now()):
            return self._source()
        self._injector.check_silence(fault)
        if fault.mode == "intermittent":
            return self._source()
        if not self._tape:
            return self._spoil(fault, self._source())
        if isinstance(self._tape[0], Exception):
            raise self._tape[0].with_traceback(None)
        return self._tape[0]

    def _start_tape(self, period_s: float | None) -> None:
        self._record()
        if period_s:
            self._injector.env.process(self._keep_recording(period_s))

    def _keep_recording(self, period_s: float) -> Generator[simpy.Event, None, None]:
        while self._injector.clock.now() < self._slot.fault.until_s:
            yield self._injector.env.timeout(ticks(period_s))
            self._record()

    def _record(self) -> None:
        try:
            self._tape.append(self._source())
        except (NoReply, BadReply) as error:
            self._tape.append(error)


class FaultyActuator(SimActuator):
    def __init__(self, injector: Injector, name: str) -> None:
        super().__init__(injector.world, name)
        self._injector = injector
        self._name = name
        self._active: list[Fault] = []
        self._offset = 0.0
        self._target = super().position()
        self._commands = self._applied = 0

    def begin(self, fault: Fault) -> None:
        self._active.append(fault)
        self._change(fault)

    def end(self, fault: Fault) -> None:
        self._active.remove(fault)
        self._change(fault)

    def arm(self) -> None:
        self._answer()

    def command(self, value: float) -> None:
        self._answer()
        self._commands += 1
        due_s = self._injector.clock.now() + sum(self._amounts("delayed"))
        self._injector.at(due_s, partial(self._apply, self._commands, value))

    def position(self) -> float:
        """An offset is a slipped linkage, which the actuator's own encoder cannot see."""
        self._answer()
        return super().position() - self._offset

    def _answer(self) -> None:
        for fault in self._active:
            self._injector.check_silence(fault)
            if fault.mode == "garbage":
                raise BadReply("corrupt reply")

    def _apply(self, number: int, value: float) -> None:
        if number > self._applied and not self._amounts("off"):
            self._applied, self._target = number, value
            super().command(value + self._offset)

    def _change(self, fault: Fault) -> None:
        self._offset = sum(self._amounts("offset"))
        if fault.mode in ("stuck", "slow"):
            self._servo.set_pace(0.0 if self._amounts("stuck") else 1 / prod(self._amounts("slow")))
        elif self._amounts("off"):
            self._injector.world.cut_power(self._name)
        elif fault.mode == "offset":
            super().command(self._target + self._offset)

    def _amounts(self, mode: str) -> list[float]:
        return [fault.amount for fault in self._active if fault.mode == mode]
