"""Frequency drives over Modbus RTU, with the register map that Delta's VFD-B, -E and MS300 share."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from contextlib import ExitStack

from pydantic import Field, model_validator

from harvest_hil.stack.clock import Clock
from harvest_hil.stack.config import Misplaced
from harvest_hil.stack.drivers.link import Device, SerialLink, check_distinct, check_safe, not_armed, twice
from harvest_hil.stack.drivers.linkage import Linkage, Points, check_span
from harvest_hil.stack.drivers.ports import Port
from harvest_hil.stack.drivers.protocols import BadReply, NoReply, Unsafe

READ, WRITE_ONE, WRITE_MANY = 3, 6, 16
LOSS_REACTION, COMMAND, CONTROL, FAULT = 0x0902, 0x2000, 0x2002, 0x2100
RUN, STOP, RESET = 0x12, 0x01, 0x02
RAMP_TO_STOP, COAST_TO_STOP = 1, 2
EXCEPTIONS = {1: "unknown function", 2: "unknown register", 3: "bad value", 4: "cannot do it now"}


class ModbusDevice(Device):
    id: int = Field(ge=1, le=247)
    linkage: Points
    safe: float
    timeout_fault: int = Field(58, ge=1, le=255)
    """The fault number for lost communication, which is the only fault that is reset unasked."""

    @model_validator(mode="after")
    def _check(self) -> ModbusDevice:
        check_span(self.linkage, 0, 655.35, "Hz")
        check_safe(self.safe, self.linkage)
        if self.linkage.get(self.safe) != 0:
            raise Misplaced(
                "must be the linkage's point for 0 Hz, since the drive's watchdog stops it", "safe"
            )
        return self


class ModbusLink(SerialLink):
    device_model = ModbusDevice

    baud: int = Field(9600, gt=0)
    watchdog_s: float = Field(3.0, ge=0.1, le=120)
    """The longest setting of parameter 09-03 that is accepted."""

    @property
    def gap_s(self) -> float:
        """The silence between frames, from the Modbus serial line specification."""
        return max(3.5 * self.byte_s, 0.00175)

    def check(self, devices: Mapping[str, ModbusDevice]) -> None:
        check_distinct("id", ((name, device.id) for name, device in devices.items()))

    def load(self, devices: Mapping[str, ModbusDevice], poll_s: Mapping[str, float]) -> float:
        return sum(((8 + 13 + 13 + 8) * self.byte_s + 4 * self.gap_s) / period for period in poll_s.values())

    def longest_silence_s(self, device: ModbusDevice) -> float:
        return self.watchdog_s

    def connect(
        self, devices: Mapping[str, ModbusDevice], clock: Clock, port: Port | None, closing: ExitStack
    ) -> dict[str, Drive]:
        master = Master(self, self.open(port, closing), clock)
        return {name: Drive(name, device, master, self.watchdog_s) for name, device in devices.items()}


def _table_entry(index: int) -> int:
    crc = 0
    for bit in range(8):
        crc = (crc >> 1) ^ (0xA001 if (crc ^ index >> bit) & 1 else 0)
    return crc


_TABLE = tuple(map(_table_entry, range(256)))


def crc16(data: bytes) -> int:
    """Zero for a frame that ends with its own CRC."""
    crc = 0xFFFF
    for byte in data:
        crc = (crc >> 8) ^ _TABLE[(crc ^ byte) & 0xFF]
    return crc


class Master:
    def __init__(self, link: ModbusLink, port: Port, clock: Clock) -> None:
        self._link, self._port, self._clock = link, port, clock
        self._quiet_s = 0.0

    def read(self, unit: int, address: int, count: int) -> tuple[int, ...]:
        request = struct.pack(">BBHH", unit, READ, address, count)
        reply = twice(self._exchange, request, bytes([unit, READ, 2 * count]), 5 + 2 * count)
        return struct.unpack_from(f">{count}H", reply, 3)

    def write(self, unit: int, address: int, *values: int) -> None:
        count = len(values)
        if count == 1:
            request = struct.pack(">BBHH", unit, WRITE_ONE, address, *values)
        else:
            request = struct.pack(f">BBHHB{count}H", unit, WRITE_MANY, address, count, 2 * count, *values)
        twice(self._exchange, request, request[:6], 8)

    def _exchange(self, request: bytes, opening: bytes, size: int) -> bytes:
        link, unit = self._link, request[0]
        if self._clock.now() < self._quiet_s:
            self._clock.sleep_until(self._quiet_s)
        data = link.ask(self._port, request + struct.pack("<H", crc16(request)), size)
        reply = _find(data, opening, size)
        if reply is None and len(data) == size:  # Noise may have come first, as when RS-485 turns round.
            data += self._port.read(size + 16, link.timeout_s + 32 * link.byte_s)
            reply = _find(data, opening, size)
        self._quiet_s = self._clock.now() + link.gap_s
        if reply:
            return reply
        if refusal := _find(data, bytes([unit, request[1] | 0x80]), 5):
            raise BadReply(f"drive {unit} refused a request ({EXCEPTIONS.get(refusal[2], refusal[2])})")
        if data:
            raise BadReply(f"drive {unit} sent a corrupt reply; check the cable and its termination")
        raise NoReply(
            f"drive {unit} does not answer; check its power, its address, {link.baud} baud,"
            f" and that 09-04 is RTU 8{link.parity}{link.stop_bits}"
        )


def _find(data: bytes, opening: bytes, size: int) -> bytes | None:
    start = -1
    while 0 <= (start := data.find(opening, start + 1)) <= len(data) - size:
        if not crc16(frame := data[start : start + size]):
            return frame
    return None


class Drive:
    def __init__(self, name: str, device: ModbusDevice, master: Master, watchdog_s: float) -> None:
        self._name, self._device, self._master, self._watchdog_s = name, device, master, watchdog_s
        self._linkage = Linkage(name, device.linkage)
        self._armed = False

    def arm(self) -> None:
        self._armed = False
        self._check_watchdog()
        if self._check_fault():
            # A drive that still holds a run command would start again on the reset.
            self._master.write(self._device.id, COMMAND, STOP)
            self._master.write(self._device.id, CONTROL, RESET)
        self._armed = True

    def command(self, value: float) -> None:
        counts = self._counts(value)
        if not self._armed:
            raise not_armed(self._name)
        self._master.write(self._device.id, COMMAND, RUN if counts else STOP, counts)

    def position(self) -> float:
        fault, _, _, output = self._master.read(self._device.id, FAULT, 4)
        if fault & 0xFF:
            cause = "its watchdog" if fault & 0xFF == self._device.timeout_fault else f"fault {fault & 0xFF}"
            raise BadReply(f"drive {self._device.id} was stopped by {cause}")
        return self._linkage.to_machine(output / 100)

    def make_safe(self, value: float) -> None:
        """Stops it whatever the value: a bench file allows a drive no other safe state."""
        self._armed = False
        self._master.write(self._device.id, COMMAND, STOP)

    def inspect(self) -> str:
        silence_s = self._check_watchdog()
        self._check_fault()
        return f"drive {self._device.id}: stops after {silence_s:g} s of silence"

    def _counts(self, value: float) -> int:
        return round(self._linkage.target(value) * 100)

    def _check_watchdog(self) -> float:
        # These are never written: they live in EEPROM, and their codes differ between models.
        reaction, tenths = self._master.read(self._device.id, LOSS_REACTION, 2)
        if reaction not in (RAMP_TO_STOP, COAST_TO_STOP) or not 0 < tenths <= round(self._watchdog_s * 10):
            raise Unsafe(
                f"drive {self._device.id} would run on if this computer died (09-02 is {reaction}, 09-03 is"
                f" {tenths / 10:g} s); on its keypad, set 09-02 to 1 and 09-03 to {self._watchdog_s:g}"
            )
        return tenths / 10

    def _check_fault(self) -> bool:
        """Whether the watchdog has stopped it. Any other fault needs a person."""
        fault = self._master.read(self._device.id, FAULT, 1)[0] & 0xFF
        if fault not in (0, self._device.timeout_fault):
            raise BadReply(f"drive {self._device.id} has fault {fault}; remove the cause and reset it")
        return bool(fault)
