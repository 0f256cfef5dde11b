"""Simulated drivers as the machine behind a stub: in the device's unit, failing in the stub's terms."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from harvest_hil.stack.drivers.linkage import Linkage
from harvest_hil.stack.drivers.protocols import BadReply, DeviceError
from harvest_stubs.firmware import Garbled, Silent

Result = TypeVar("Result")


def relay(call: Callable[..., Result], *arguments: Any) -> Result:
    try:
        return call(*arguments)
    except BadReply:
        raise Garbled from None
    except DeviceError:
        raise Silent from None


def sensed(sensor: Any) -> Mapping[str, float]:
    values: Mapping[str, float] = relay(sensor.read).values
    if not all(map(math.isfinite, values.values())):
        raise Garbled
    return values


class LinkedMotor:
    def __init__(self, actuator: Any, linkage: Linkage | None = None, counts: float = 1.0) -> None:
        """`counts` is the stub's counts in one of the linkage's units."""
        self._actuator, self._linkage, self._counts = actuator, linkage, counts

    def drive(self, target: float) -> None:
        # Arming and watchdogs are the firmware's business, so the simulated actuator is always armed.
        relay(self._actuator.arm)
        relay(
            self._actuator.command,
            self._linkage.to_machine(target / self._counts) if self._linkage else target,
        )

    def halt(self) -> None:
        relay(self._actuator.halt)

    def sense(self) -> float:
        position: float = relay(self._actuator.position)
        if not math.isfinite(position):
            raise Garbled
        return self._linkage.to_device(position) * self._counts if self._linkage else position
