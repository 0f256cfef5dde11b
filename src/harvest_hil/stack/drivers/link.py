"""What a protocol supplies: its part of the bench file, and the drivers that it opens."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar

from pydantic import Field

from harvest_hil.errors import describe
from harvest_hil.stack.clock import Clock
from harvest_hil.stack.config import Misplaced, Section
from harvest_hil.stack.drivers.ports import Port, SerialPort
from harvest_hil.stack.drivers.protocols import DeviceError, Driver

STUB = "stub"
Result = TypeVar("Result")


@dataclass(frozen=True)
class Finding:
    """One line of a bench check. The text of a problem ends with its remedy."""

    subject: str
    ok: bool
    text: str


class Device(Section):
    link: str
    safe: float | None = None
    """Actuators have one; other devices do not."""


class Link(Section):
    """Subclass this to add a protocol. `devices` are always this link's own, as `device_model`s."""

    device_model: ClassVar[type[Device]] = Device

    protocol: str
    port: str

    @property
    def is_stub(self) -> bool:
        return self.port == STUB

    def check(self, devices: Mapping[str, Any]) -> None:
        """Raises `Misplaced(message, device name, key)` if the devices do not suit the link or each other."""

    def load(self, devices: Mapping[str, Any], poll_s: Mapping[str, float]) -> float:
        """The share of the link's time that polling, and a command with each poll, would take."""
        return 0.0

    def span(self, name: str, device: Any) -> tuple[float, float]:
        """The lowest and highest command that an actuator can be sent."""
        points = getattr(device, "linkage", None)
        return (min(points), max(points)) if points else (-math.inf, math.inf)

    def longest_silence_s(self, device: Any) -> float | None:
        """When an actuator's watchdog fires."""
        return None

    def connect(
        self, devices: Mapping[str, Any], clock: Clock, port: Port | None, closing: ExitStack
    ) -> Mapping[str, Driver]:
        """One driver a device. Uses `port` if given; puts whatever it opens itself on `closing`."""
        raise NotImplementedError


class SerialLink(Link):
    baud: int = Field(gt=0)
    parity: Literal["N", "E", "O"] = "N"
    stop_bits: Literal[1, 2] = 1
    timeout_s: float = Field(0.05, gt=0, le=1)
    """Allowed for a reply, beyond its time on the wire. USB adapters hold bytes for up to 16 ms."""

    @property
    def byte_s(self) -> float:
        return (9 + (self.parity != "N") + self.stop_bits) / self.baud

    def open(self, port: Port | None, closing: ExitStack) -> Port:
        if port is None:
            port = real = SerialPort(self.port, self.baud, self.parity, self.stop_bits)
            closing.callback(real.close)
        return port

    def ask(self, port: Port, request: bytes, size: int) -> bytes:
        """Up to `size` bytes of reply. Leftovers from an earlier exchange are thrown away first."""
        port.drain()
        port.write(request)
        return port.read(size, self.timeout_s + (len(request) + size) * self.byte_s)


def twice(exchange: Callable[..., Result], *arguments: Any) -> Result:
    """A second try rides out one damaged frame. Only for exchanges that are harmless to repeat."""
    try:
        return exchange(*arguments)
    except DeviceError:
        return exchange(*arguments)


def check_distinct(key: str, claims: Iterable[tuple[str, Hashable]]) -> None:
    owners: dict[Hashable, str] = {}
    for name, claim in claims:
        if claim in owners:
            raise Misplaced(f"{claim} is already taken by {owners[claim]}", name, key)
        owners[claim] = name


def check_safe(safe: float, points: Mapping[float, float]) -> None:
    if not min(points) <= safe <= max(points):
        raise Misplaced(f"{safe:g} is outside the linkage, {min(points):g} to {max(points):g}", "safe")


def not_armed(name: str) -> DeviceError:
    return DeviceError(f"{name} is not armed")


def examine(name: str, driver: Driver) -> Finding:
    """Asks a driver's optional `inspect()`, which describes the device without commanding it, or raises."""
    inspect = getattr(driver, "inspect", None)
    try:
        return Finding(name, True, inspect() if inspect else "opened; its driver has no further check")
    except DeviceError as error:
        return Finding(name, False, describe(error))
