"""A device that fails in a run is ridden out. One that was never there is an error."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from harvest_hil.errors import RunError, describe
from harvest_hil.stack.clock import Clock
from harvest_hil.stack.devices import ESTOP, Devices
from harvest_hil.stack.drivers.protocols import DeviceError, NoReply
from harvest_hil.stack.loop import EmergencyStop
from harvest_hil.stack.record import Record

ANSWER_S = 2.0
HEALTHY_BY_S = 10.0


class RollCall:
    def __init__(self, devices: Devices, excused: Collection[str]) -> None:
        """`excused` are the devices that a scenario breaks from its start."""
        self._devices = devices
        # Nothing is armed while the emergency stop cannot be read.
        waiting = devices.actuators if ESTOP in excused else ()
        self._unproven = {name: "" for name in devices.names if name not in excused and name not in waiting}
        self._steps = 0

    def call(self, drivers: Mapping[str, Any], clock: Clock) -> None:
        """Before anything is armed. It only reads."""
        silent = {name: "" for name in self._devices.poll_s if name in self._unproven}
        deadline_s = clock.now() + ANSWER_S
        while silent := {name: why for name in silent if (why := self._silence(name, drivers[name]))}:
            if clock.now() > deadline_s:
                raise RunError(f"missing at the start: {_listed(silent)}")
            clock.sleep_until(clock.now() + 0.05)

    def see(self, record: Record) -> None:
        self._steps += 1
        # The camera and the display are first tried after the first step's inputs are taken.
        if self._unproven and self._steps > 1:
            self._unproven = {n: fault for n, fault in record.inputs.faults.items() if n in self._unproven}
            if record.inputs.t_s >= HEALTHY_BY_S:
                self.finish()

    def finish(self) -> None:
        if never := {name: fault for name, fault in self._unproven.items() if fault}:
            raise RunError(f"never healthy since the start: {_listed(never)}")

    def _silence(self, name: str, driver: Any) -> str | None:
        try:
            if name in self._devices.actuators:
                driver.position()
            elif driver.read().values.get(ESTOP):
                raise EmergencyStop("the emergency stop is pressed, so nothing was armed")
        except NoReply as error:
            return describe(error)
        except DeviceError:
            pass  # It answers. A watchdog that fired after the last run is cleared by arming.
        return None


def _listed(problems: Mapping[str, str]) -> str:
    return "; ".join(f"{name} ({why})" for name, why in problems.items())
