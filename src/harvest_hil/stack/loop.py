"""The loop: wait, read, decide, act. It is plain blocking code, and waits only through its clock."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

from harvest_hil.errors import RunError, describe
from harvest_hil.stack.clock import Clock
from harvest_hil.stack.devices import ESTOP, Devices
from harvest_hil.stack.drivers.protocols import Camera, DeviceError, Display, Driver, Frame
from harvest_hil.stack.gate import SafetyGate
from harvest_hil.stack.health import Readings, WatchedActuator, WatchedSensor
from harvest_hil.stack.manual import Hold
from harvest_hil.stack.program import Program
from harvest_hil.stack.record import Inputs, Outputs, Record
from harvest_hil.stack.worker import Worker

ON_TIME_S = 0.1
"""A step this close to its schedule counts as on it, so that every bench shows a program the same times."""
DISPLAY_S = 1.0


class EmergencyStop(RunError):
    pass


class Loop:
    def __init__(
        self, devices: Devices, drivers: Mapping[str, Driver], program: Program, worker: Worker, clock: Clock
    ) -> None:
        any_driver = cast(Mapping[str, Any], drivers)
        self.wake_s = 0.0
        self.holds: Sequence[Hold] = ()
        self._devices = devices
        self._drivers = drivers
        self._gate = SafetyGate(program, devices.actuators)
        self._worker = worker
        self._clock = clock
        self._actuators = {n: WatchedActuator(n, any_driver[n], s) for n, s in devices.actuators.items()}
        sensors = {n: WatchedSensor(n, any_driver[n], s) for n, s in devices.sensors.items()}
        self._estop = sensors.get(ESTOP)
        # The emergency stop comes first, since nothing is armed until it has been read.
        self._by_period: dict[float, list[WatchedSensor | WatchedActuator]] = {}
        polled: list[WatchedSensor | WatchedActuator] = [*sensors.values(), *self._actuators.values()]
        for watched in sorted(polled, key=lambda each: each.name != ESTOP):
            self._by_period.setdefault(devices.poll_s[watched.name], []).append(watched)
        self._due_s = dict.fromkeys(self._by_period, self.wake_s)
        self._display_due_s = self.wake_s if devices.display else math.inf
        self._readings: Readings = dict.fromkeys(devices.readings)
        self._faults: dict[str, str] = {}
        self._sent: Mapping[str, float] = {}
        self._dropped = 0

    def step(self) -> Record:
        self._clock.sleep_until(self.wake_s)
        late_s = max(0.0, self._clock.now() - self.wake_s)
        t_s = self.wake_s if late_s < ON_TIME_S else self.wake_s + late_s
        self._poll(t_s)
        manual = {hold.device: hold.value for hold in self.holds if hold.active(t_s)} if self.holds else {}
        inputs = Inputs(t_s, self._readings, self._faults, self._worker.collect(), manual)
        outputs = self._gate.step(inputs)
        # The photo comes before the commands, one of which may be to dump what it shows.
        frame = self._capture() if outputs.capture else None
        if outputs.commanded is not self._sent:
            self._sent = outputs.commanded
            for name, target in self._sent.items():
                self._actuators[name].command(t_s, target)
        if t_s >= self._display_due_s:
            self._show(t_s, outputs)
        self.wake_s = min(outputs.wake_s, *self._due_s.values(), self._display_due_s)
        return Record(inputs, outputs, frame, late_s, self._dropped)

    def skip_missed(self) -> None:
        self.wake_s = max(self.wake_s, _next_multiple(self._clock.now(), min(self._by_period)))

    def _poll(self, t_s: float) -> None:
        for period_s, due_s in self._due_s.items():
            if t_s < due_s:
                continue
            self._due_s[period_s] = _next_multiple(t_s, period_s)
            self._readings = readings = self._readings.copy()  # Earlier records keep the old map.
            for watched in self._by_period[period_s]:
                if not self._stays_disarmed(watched):
                    watched.poll(t_s, readings)
                if watched is self._estop and readings[ESTOP]:
                    raise EmergencyStop(f"emergency stop at {t_s:g} s")
                if watched.fault or self._faults:
                    self._note(watched.name, watched.fault)

    def _stays_disarmed(self, watched: WatchedSensor | WatchedActuator) -> bool:
        return ESTOP in self._faults and isinstance(watched, WatchedActuator) and not watched.armed

    def _note(self, name: str, fault: str | None) -> None:
        if self._faults.get(name) != fault:
            self._faults = {n: f for n, f in {**self._faults, name: fault}.items() if f}

    def _capture(self) -> Frame | None:
        name = cast(str, self._devices.camera)
        try:
            frame = cast(Camera, self._drivers[name]).capture()
        except DeviceError as error:
            self._note(name, describe(error))
            return None
        self._note(name, None)
        self._dropped += not self._worker.submit(frame)
        return frame

    def _show(self, t_s: float, outputs: Outputs) -> None:
        self._display_due_s = _next_multiple(t_s, DISPLAY_S)
        name = cast(str, self._devices.display)
        values = {signal: value for signal, value in outputs.signals.items() if value is not None}
        for actuator, target in outputs.commanded.items():
            values["commanded_" + self._devices.actuators[actuator].signal] = target
        try:
            cast(Display, self._drivers[name]).show(values)
        except DeviceError as error:
            self._note(name, describe(error))
        else:
            self._note(name, None)


def _next_multiple(t_s: float, period_s: float) -> float:
    """Periods that were missed are skipped, not made up in a burst."""
    return round((math.floor(t_s / period_s + 1e-9) + 1) * period_s, 9)
