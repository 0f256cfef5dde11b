"""The bench file's `can` links and their devices."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from can.interfaces import VALID_INTERFACES
from pydantic import Field, field_validator, model_validator

from harvest_hil.stack.clock import Clock
from harvest_hil.stack.config import ExistingFile, Misplaced, Section, unknown
from harvest_hil.stack.drivers.canbus.adapters import (
    SLCAN_BITRATES,
    SLCAN_LINE_BYTES,
    Adapter,
    Listening,
    PythonCan,
    Slcan,
)
from harvest_hil.stack.drivers.canbus.devices import Bus, CanActuator, CanDisplay, CanSensor
from harvest_hil.stack.drivers.canbus.signals import SHIPPED_DBC, Binding, load_dbc
from harvest_hil.stack.drivers.link import Device, SerialLink, check_distinct
from harvest_hil.stack.drivers.ports import Port
from harvest_hil.stack.drivers.protocols import Driver

FRAME_BITS = 160
"""An extended frame of 8 bytes, with the most stuff bits and the gap after it."""


class SignalMap(Section):
    signal: str
    scale: float = 1.0
    offset: float = 0.0

    SHORTHAND = "signal"

    @field_validator("scale")
    @classmethod
    def _check_scale(cls, scale: float) -> float:
        if not scale:
            raise ValueError("cannot be 0")
        return scale


class CanDevice(Device):
    reads: dict[str, SignalMap] = Field(default_factory=dict)
    shows: dict[str, SignalMap] = Field(default_factory=dict)
    command: SignalMap | None = None
    position: SignalMap | None = None
    watchdog_s: float | None = Field(None, gt=0)
    """After how long without a setpoint the node goes safe. It has no default, since it cannot be read."""

    @model_validator(mode="after")
    def _check(self) -> CanDevice:
        moving = [part is not None for part in (self.command, self.position, self.safe, self.watchdog_s)]
        if bool(self.reads) + bool(self.shows) + any(moving) != 1 or any(moving) != all(moving):
            raise ValueError("needs reads, or shows, or all of command, position, safe and watchdog_s")
        return self

    @property
    def signals(self) -> dict[str, SignalMap]:
        if self.command and self.position:
            return {"command": self.command, "position": self.position}
        return self.reads or self.shows


class CanLink(SerialLink):
    device_model = CanDevice

    interface: str = "slcan"
    bitrate: int = Field(250_000, gt=0)
    baud: int = Field(115200, gt=0)
    """Of the serial line to an slcan adapter."""
    dbc: ExistingFile = SHIPPED_DBC

    @model_validator(mode="after")
    def _check(self) -> CanLink:
        if self.interface == "udp_multicast":
            raise Misplaced("udp_multicast would send commands to the whole network", "interface")
        if self.interface not in VALID_INTERFACES:
            raise Misplaced(unknown("interface", self.interface, sorted(VALID_INTERFACES)), "interface")
        if self.is_stub and self.interface != "slcan":
            raise Misplaced("a stub link speaks slcan", "interface")
        if self.interface == "slcan" and self.bitrate not in SLCAN_BITRATES:
            raise Misplaced(f"slcan offers {', '.join(map(str, SLCAN_BITRATES))}", "bitrate")
        load_dbc(self.dbc)
        return self

    def bind(self, name: str, device: CanDevice) -> dict[str, Binding]:
        bindings = {}
        for key, mapped in device.signals.items():
            try:
                bindings[key] = Binding(load_dbc(self.dbc), mapped.signal, mapped.scale, mapped.offset)
            except ValueError as error:
                group = ["reads"] if device.reads else ["shows"] if device.shows else []
                raise Misplaced(str(error), name, *group, key) from None
        return bindings

    def check(self, devices: Mapping[str, CanDevice]) -> None:
        bound = {name: self.bind(name, device) for name, device in devices.items()}
        setpoints = {name: bound[name]["command"] for name, device in devices.items() if device.command}
        check_distinct("command", ((name, setpoint.name) for name, setpoint in setpoints.items()))
        pages = {setpoint.page: name for name, setpoint in setpoints.items()}
        for name, device in devices.items():
            if device.safe is not None and not setpoints[name].holds(setpoints[name].to_raw(device.safe)):
                raise Misplaced(f"is outside the range of {setpoints[name].name}", name, "safe")
            for key in device.shows:
                if commanded := pages.get(bound[name][key].page):
                    raise Misplaced(f"shares a frame with the command of {commanded}", name, "shows", key)

    def load(self, devices: Mapping[str, CanDevice], poll_s: Mapping[str, float]) -> float:
        rates: tuple[dict[Any, float], dict[Any, float]] = {}, {}
        for name, device in devices.items():
            for key, binding in self.bind(name, device).items():
                if device.shows or (device.command and key == "command"):
                    rates[0][name, binding.page] = (1 if device.shows else 2) / poll_s.get(name, 1.0)
                else:
                    rates[1][binding.page] = 1 / binding.period_s
        sent, heard = (sum(direction.values()) for direction in rates)
        serial = max(sent, heard) * SLCAN_LINE_BYTES * self.byte_s if self.interface == "slcan" else 0.0
        return max(serial, (sent + heard) * FRAME_BITS / self.bitrate)

    def span(self, name: str, device: CanDevice) -> tuple[float, float]:
        setpoint = self.bind(name, device)["command"]
        ends = setpoint.to_value(setpoint.lowest), setpoint.to_value(setpoint.highest)
        return min(ends), max(ends)

    def longest_silence_s(self, device: CanDevice) -> float | None:
        return device.watchdog_s

    def connect(
        self, devices: Mapping[str, CanDevice], clock: Clock, port: Port | None, closing: ExitStack
    ) -> dict[str, Driver]:
        bus = Bus(self._adapter(clock, port, closing), clock)
        drivers: dict[str, Driver] = {}
        for name, device in devices.items():
            bound = self.bind(name, device)
            if device.safe is not None and device.watchdog_s is not None:
                setpoint, actual = bound["command"], bound["position"]
                drivers[name] = CanActuator(name, bus, setpoint, actual, device.safe, device.watchdog_s)
            else:
                drivers[name] = (CanSensor if device.reads else CanDisplay)(bus, bound)
        return drivers

    def _adapter(self, clock: Clock, port: Port | None, closing: ExitStack) -> Adapter:
        adapter: Adapter
        if port is not None:
            return Slcan(port, self.bitrate, clock)
        if self.interface == "slcan":
            adapter = Slcan(self.open(None, closing), self.bitrate, clock)
        else:
            adapter = real = PythonCan(self.interface, self.port, self.bitrate, clock)
            closing.callback(real.close)
        listening = Listening(adapter)
        closing.callback(listening.close)
        return listening
