"""Dynamixel X-series servos over Protocol 2.0. Addresses are from ROBOTIS's XM430-W350 e-manual."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from contextlib import ExitStack
from functools import lru_cache

from pydantic import Field, model_validator

from harvest_hil.stack.clock import Clock
from harvest_hil.stack.drivers.link import Device, SerialLink, check_distinct, check_safe, not_armed, twice
from harvest_hil.stack.drivers.linkage import Linkage, Points, check_span
from harvest_hil.stack.drivers.ports import Port
from harvest_hil.stack.drivers.protocols import BadReply, NoReply, Unsafe

PREFIX = b"\xff\xff\xfd"
PING, READ, WRITE, REBOOT, STATUS = 1, 2, 3, 8, 0x55
OPERATING_MODE, TORQUE_ENABLE, HARDWARE_ERROR, BUS_WATCHDOG, GOAL_POSITION = 11, 64, 70, 98, 116
POSITION_MODE = 3
FIRST_WATCHDOG_FIRMWARE = 38
WATCHDOG_STEP_S = 0.02
STATE = struct.Struct("<b17xi12xi")
"""One read from address 98 gives the watchdog, the goal and the present position."""
STATUS_BYTES = 11
ERRORS = {1: "failed", 2: "bad instruction", 3: "bad CRC", 4: "range", 5: "length", 6: "limit", 7: "access"}
FAULTS = {0x01: "input voltage", 0x04: "overheating", 0x08: "encoder", 0x10: "electrical", 0x20: "overload"}


class DynamixelDevice(Device):
    id: int = Field(ge=0, le=252)
    linkage: Points
    safe: float

    @model_validator(mode="after")
    def _check(self) -> DynamixelDevice:
        check_span(self.linkage, 0, 4095, "ticks")
        check_safe(self.safe, self.linkage)
        return self


class DynamixelLink(SerialLink):
    device_model = DynamixelDevice

    baud: int = Field(57600, gt=0)
    watchdog_s: float = Field(2.5, ge=WATCHDOG_STEP_S, le=127 * WATCHDOG_STEP_S)

    def check(self, devices: Mapping[str, DynamixelDevice]) -> None:
        check_distinct("id", ((name, device.id) for name, device in devices.items()))

    def load(self, devices: Mapping[str, DynamixelDevice], poll_s: Mapping[str, float]) -> float:
        exchanged = 14 + STATUS_BYTES + STATE.size + 16 + STATUS_BYTES
        return sum((exchanged * self.byte_s + 2 * 0.0005) / period_s for period_s in poll_s.values())

    def longest_silence_s(self, device: DynamixelDevice) -> float:
        return self.watchdog_s

    def connect(
        self, devices: Mapping[str, DynamixelDevice], clock: Clock, port: Port | None, closing: ExitStack
    ) -> dict[str, Servo]:
        port = self.open(port, closing)
        return {name: Servo(name, device, self, port) for name, device in devices.items()}


def _table_entry(index: int) -> int:
    crc = 0
    for bit in range(7, -1, -1):
        crc = (crc << 1 & 0xFFFF) ^ (0x8005 if (crc >> 15) ^ (index >> bit & 1) else 0)
    return crc


_TABLE = tuple(map(_table_entry, range(256)))


def crc16(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc = (crc << 8 & 0xFFFF) ^ _TABLE[(crc >> 8) ^ byte]
    return crc


@lru_cache(maxsize=256)
def packet(servo_id: int, instruction: int, parameters: bytes) -> bytes:
    payload = (bytes([instruction]) + parameters).replace(PREFIX, PREFIX + b"\xfd")
    head = struct.pack("<3sxBH", PREFIX, servo_id, len(payload) + 2) + payload
    return head + struct.pack("<H", crc16(head))


class Servo:
    def __init__(self, name: str, device: DynamixelDevice, link: DynamixelLink, port: Port) -> None:
        self._name, self._id, self._link, self._port = name, device.id, link, port
        self._label = f"servo {device.id}"
        self._linkage = Linkage(name, device.linkage)
        self._watchdog_steps = round(link.watchdog_s / WATCHDOG_STEP_S)
        self._armed = False
        self._alert = False

    def arm(self) -> None:
        self._armed = False
        self._identify()
        if self._alert:
            fault = self._fault()
            self._exchange(REBOOT, b"", 0)
            raise BadReply(f"{self._label} shut down ({fault}), and is being rebooted")
        watchdog, goal, position = self._state()
        if watchdog <= 0 or self._read(TORQUE_ENABLE, 1) != b"\x01":
            self._write(BUS_WATCHDOG, b"\x00")
            if goal != position:  # An old goal would make it jump.
                self._write(GOAL_POSITION, struct.pack("<i", min(max(position, 0), 4095)))
        self._write(BUS_WATCHDOG, bytes([self._watchdog_steps]))
        self._write(TORQUE_ENABLE, b"\x01")
        self._armed = True

    def command(self, value: float) -> None:
        goal = self._goal(value)
        if not self._armed:
            raise not_armed(self._name)
        self._write(GOAL_POSITION, goal)

    def position(self) -> float:
        watchdog, _, position = self._state()
        if self._alert:
            raise BadReply(f"{self._label} shut down ({self._fault()})")
        if watchdog < 0:
            raise BadReply(f"{self._label} was stopped by its watchdog")
        if self._armed and not watchdog:
            raise BadReply(f"{self._label} has restarted")
        return self._linkage.to_machine(position)

    def make_safe(self, value: float) -> None:
        # The watchdog stops a servo where it is, which could be short of the safe value, so it goes off.
        goal = self._goal(value)
        self._armed = False
        self._write(BUS_WATCHDOG, b"\x00")
        # Turning the torque on may reset the goal, and must not start a move to an old one.
        if self._read(TORQUE_ENABLE, 1) != b"\x01":
            self._write(GOAL_POSITION, goal)
            self._write(TORQUE_ENABLE, b"\x01")
        self._write(GOAL_POSITION, goal)

    def inspect(self) -> str:
        model, firmware = self._identify()
        if self._alert:
            raise BadReply(f"{self._label} shut down ({self._fault()}); remove the cause and cycle its power")
        position = self._linkage.to_machine(self._state()[2])
        return f"{self._label}: model {model}, firmware {firmware}, at {position:.4g}"

    def _identify(self) -> tuple[int, int]:
        model, firmware = struct.unpack("<HB", self._ask(PING, b"", 3))
        if firmware < FIRST_WATCHDOG_FIRMWARE:
            raise Unsafe(f"{self._label} has firmware {firmware}, with no watchdog; update it to 38 or later")
        if self._read(OPERATING_MODE, 1)[0] != POSITION_MODE:
            raise Unsafe(
                f"{self._label} is not in position mode; set Operating Mode to 3 in Dynamixel Wizard"
            )
        return model, firmware

    def _fault(self) -> str:
        bits = self._read(HARDWARE_ERROR, 1)[0]
        return ", ".join(name for bit, name in FAULTS.items() if bits & bit) or "cause unknown"

    def _goal(self, value: float) -> bytes:
        return struct.pack("<i", round(self._linkage.target(value)))

    def _state(self) -> tuple[int, ...]:
        return STATE.unpack(self._read(BUS_WATCHDOG, STATE.size))

    def _read(self, address: int, size: int) -> bytes:
        return self._ask(READ, struct.pack("<HH", address, size), size)

    def _write(self, address: int, data: bytes) -> None:
        self._ask(WRITE, struct.pack("<H", address) + data, 0)
        if self._alert:
            raise BadReply(f"{self._label} shut down ({self._fault()})")

    def _ask(self, instruction: int, parameters: bytes, size: int) -> bytes:
        return twice(self._exchange, instruction, parameters, size)

    def _exchange(self, instruction: int, parameters: bytes, size: int) -> bytes:
        link = self._link
        data = link.ask(self._port, packet(self._id, instruction, parameters), STATUS_BYTES + size)
        if not data:
            raise NoReply(f"{self._label} does not answer; check its power, its ID and {link.baud} baud")
        payload = self._find(data)
        if payload is None and len(data) == STATUS_BYTES + size:
            # Stuffing, noise or an echo of the request has pushed the end of the reply further on.
            payload = self._find(data + self._port.read(len(data) + 32, link.timeout_s + 99 * link.byte_s))
        if payload is None:
            raise BadReply(
                f"{self._label} sent a corrupt reply; check the cable, and that no ID is used twice"
            )
        self._alert, error = bool(payload[1] & 0x80), payload[1] & 0x7F
        if error:
            raise BadReply(f"{self._label} refused an instruction ({ERRORS.get(error, error)})")
        if len(payload) != 2 + size:
            raise BadReply(f"{self._label} answered another question")
        return payload[2:]

    def _find(self, data: bytes) -> bytes | None:
        """The unstuffed payload of the first sound status packet from this servo."""
        header, start = PREFIX + bytes([0, self._id]), -1
        while (start := data.find(header, start + 1)) >= 0:
            end = start + 7 + int.from_bytes(data[start + 5 : start + 7], "little")
            sound = start + STATUS_BYTES <= end <= len(data) and data[start + 7] == STATUS
            if sound and crc16(data[start : end - 2]) == data[end - 2] | data[end - 1] << 8:
                return data[start + 7 : end - 2].replace(PREFIX + b"\xfd", PREFIX)
        return None
