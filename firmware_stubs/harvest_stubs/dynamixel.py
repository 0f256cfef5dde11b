"""XM430-W350 servos on one Dynamixel Protocol 2.0 bus, after ROBOTIS's e-manual."""

import struct
from collections.abc import Iterator, Mapping

from harvest_stubs.firmware import Firmware, Garbled, Motor, Silent, Watchdog, clamp, spoil

HEADER = b"\xff\xff\xfd\x00"
BROADCAST = 254
PING, READ, WRITE, REG_WRITE, ACTION, REBOOT, STATUS = 0x01, 0x02, 0x03, 0x04, 0x05, 0x08, 0x55
SYNC_READ, SYNC_WRITE, BULK_READ, BULK_WRITE = 0x82, 0x83, 0x92, 0x93
BAD_INSTRUCTION, BAD_CRC, BAD_RANGE, BAD_LENGTH, BAD_LIMIT, BAD_ACCESS, ALERT = 2, 3, 4, 5, 6, 7, 0x80

MODEL, FIRMWARE, ID, MAX_POSITION, MIN_POSITION, TORQUE = 0, 6, 7, 48, 52, 64
HARDWARE_ERROR, WATCHDOG, GOAL, MOVING, POSITION = 70, 98, 116, 122, 132
TABLE_SIZE = 147
TRIPPED = 0xFF

# address: (size, factory value, highest value that may be written, or None if read-only).
# The ID, baud code, reply delay and status level are fixed here, since the bench file sets the bus up.
ITEMS: dict[int, tuple[int, int, int | None]] = {
    MODEL: (2, 1020, None),
    FIRMWARE: (1, 45, None),
    8: (1, 1, None),  # baud code
    9: (1, 250, None),  # reply delay
    11: (1, 3, 16),  # operating mode; stored, but the motor always follows the goal position
    31: (1, 80, 100),  # temperature limit
    38: (2, 1193, 1193),  # current limit
    MAX_POSITION: (4, 4095, 4095),
    MIN_POSITION: (4, 0, 4095),
    63: (1, 52, 63),  # shutdown mask
    TORQUE: (1, 0, 1),
    65: (1, 0, 1),  # LED
    68: (1, 2, None),  # status return level
    WATCHDOG: (1, 0, 127),
    108: (4, 0, 32767),  # profile acceleration; the motor has its own dynamics
    112: (4, 0, 32767),  # profile velocity
    GOAL: (4, 0, 0xFFFFFFFF),
    144: (2, 120, None),  # voltage
    146: (1, 30, None),  # temperature
}


def _crc_of_byte(value: int) -> int:
    value <<= 8
    for _ in range(8):
        value = (value << 1 ^ (0x8005 if value & 0x8000 else 0)) & 0xFFFF
    return value


_CRC = [_crc_of_byte(value) for value in range(256)]


def _checksum(data: bytes) -> bytes:
    total = 0
    for byte in data:
        total = _CRC[total >> 8 ^ byte] ^ (total & 0xFF) << 8
    return total.to_bytes(2, "little")


class Servo:
    def __init__(self, servo_id: int, motor: Motor) -> None:
        self.table = bytearray(TABLE_SIZE)
        for address, (size, value, _) in ITEMS.items():
            self.table[address : address + size] = value.to_bytes(size, "little")
        self.table[ID] = servo_id
        self.watchdog = Watchdog(self._time_out)
        self._motor = motor
        self._registered: bytes | None = None

    def shut_down(self, error_bits: int) -> None:
        """A hardware fault, such as overload (0x20): torque drops until a reboot."""
        self.table[HARDWARE_ERROR] = error_bits
        self.table[TORQUE] = 0
        self._motor.halt()

    def obey(self, instruction: int, arguments: bytes, t_s: float) -> bytes:
        """Returns the status packet."""
        try:
            self._sense()
            error, data = self._execute(instruction, arguments)
        except Silent:
            return b""
        except Garbled:
            return spoil(self.status(0))
        steps = self.table[WATCHDOG]
        self.watchdog.feed(t_s, 0.02 * steps if self.table[TORQUE] and steps != TRIPPED else 0)
        return self.status(error, data)

    def status(self, error: int, data: bytes = b"") -> bytes:
        flags = error | (ALERT if self.table[HARDWARE_ERROR] else 0)
        body = (bytes([STATUS, flags]) + data).replace(b"\xff\xff\xfd", b"\xff\xff\xfd\xfd")
        packet = HEADER + struct.pack("<BH", self.table[ID], len(body) + 2) + body
        return packet + _checksum(packet)

    def _item(self, address: int) -> int:
        return int(struct.unpack_from("<i", self.table, address)[0])

    def _sense(self) -> None:
        position = clamp(self._motor.sense(), -(2**31), 2**31 - 1)
        struct.pack_into("<i", self.table, POSITION, position)
        if not self.table[TORQUE]:
            struct.pack_into("<i", self.table, GOAL, position)
        self.table[MOVING] = self.table[WATCHDOG] != TRIPPED and abs(self._item(GOAL) - position) > 10

    def _time_out(self) -> None:
        self.table[WATCHDOG] = TRIPPED
        self._motor.halt()

    def _execute(self, instruction: int, arguments: bytes) -> tuple[int, bytes]:
        if instruction == READ:
            if len(arguments) != 4:
                return BAD_LENGTH, b""
            address, size = struct.unpack("<HH", arguments)
            if address + size > TABLE_SIZE:
                return BAD_ACCESS, b""
            return 0, bytes(self.table[address : address + size])
        if instruction == WRITE:
            return self._write(arguments), b""
        if instruction == PING:
            return 0, bytes([*self.table[MODEL : MODEL + 2], self.table[FIRMWARE]])
        if instruction == REG_WRITE:
            self._registered = arguments
            return 0, b""
        if instruction == ACTION and self._registered is not None:
            arguments, self._registered = self._registered, None
            return self._write(arguments), b""
        if instruction == REBOOT:
            self.shut_down(0)
            self.table[WATCHDOG] = 0
            return 0, b""
        return BAD_INSTRUCTION, b""

    def _write(self, arguments: bytes) -> int:
        if len(arguments) < 3:
            return BAD_LENGTH
        address, data = int.from_bytes(arguments[:2], "little"), arguments[2:]
        while data:
            size, _, highest = ITEMS.get(address, (0, 0, None))
            if highest is None or (address < TORQUE and self.table[TORQUE]):
                return BAD_ACCESS
            if len(data) < size:
                return BAD_LENGTH
            value = int.from_bytes(data[:size], "little")
            error = BAD_RANGE if value > highest else self._apply(address, value)
            if error:
                return error
            self.table[address : address + size] = data[:size]
            address, data = address + size, data[size:]
        return 0

    def _apply(self, address: int, value: int) -> int:
        tripped = self.table[WATCHDOG] == TRIPPED
        if tripped and (address == GOAL or (address == WATCHDOG and value)):
            return BAD_RANGE
        if address == GOAL:
            if not self._item(MIN_POSITION) <= value <= self._item(MAX_POSITION):
                return BAD_LIMIT
            if self.table[TORQUE]:
                self._motor.drive(value)
        elif address == TORQUE:
            if value and self.table[HARDWARE_ERROR]:
                return BAD_ACCESS
            if not value:
                self._motor.halt()
        return 0


class DynamixelBus(Firmware):
    reply_delay_s = 0.0005  # The factory setting.

    def __init__(self, motors: Mapping[int, Motor]) -> None:
        """Motors are in ticks, 4096 a turn, by servo ID."""
        self.servos = {servo_id: Servo(servo_id, motor) for servo_id, motor in sorted(motors.items())}
        self._buffer = b""

    def tick(self, t_s: float) -> None:
        for servo in self.servos.values():
            servo.watchdog.tick(t_s)

    def receive(self, data: bytes, t_s: float) -> bytes:
        self.tick(t_s)
        self._buffer += data
        replies = b""
        for servo_id, body in self._packets():
            servo = self.servos.get(servo_id)
            if body and servo_id == BROADCAST:
                replies += self._broadcast(body[0], body[1:], t_s)
            elif servo and not body:
                replies += servo.status(BAD_CRC)
            elif servo and body[0] != STATUS:
                replies += servo.obey(body[0], body[1:], t_s)
        return replies

    def _packets(self) -> Iterator[tuple[int, bytes]]:
        """Each whole packet's ID and body; the body is empty if the packet is corrupt."""
        while (start := self._buffer.find(HEADER)) >= 0:
            packet = self._buffer = self._buffer[start:]
            end = 7 + int.from_bytes(packet[5:7], "little")
            whole = len(packet) >= max(end, 7)
            if whole and _checksum(packet[: end - 2]) == packet[end - 2 : end]:
                self._buffer = packet[end:]
                yield packet[4], packet[7 : end - 2].replace(b"\xff\xff\xfd\xfd", b"\xff\xff\xfd")
            elif whole:
                self._buffer = packet[4:]
                yield packet[4], b""
            elif HEADER in packet[4:]:  # Stuffing keeps headers out of bodies, so this packet was cut.
                self._buffer = packet[4:]
            else:
                return
        self._buffer = self._buffer[-3:]

    def _broadcast(self, instruction: int, arguments: bytes, t_s: float) -> bytes:
        replies = b"".join(
            self.servos[servo_id].obey(single, its_arguments, t_s)
            for servo_id, single, its_arguments in self._share_out(instruction, arguments)
            if servo_id in self.servos
        )
        return replies if instruction in (PING, SYNC_READ, BULK_READ) else b""

    def _share_out(self, instruction: int, arguments: bytes) -> Iterator[tuple[int, int, bytes]]:
        """A group instruction as one instruction a servo."""
        if instruction == SYNC_READ:
            yield from ((servo_id, READ, arguments[:4]) for servo_id in arguments[4:])
        elif instruction == SYNC_WRITE:
            step = 1 + int.from_bytes(arguments[2:4], "little")
            for at in range(4, len(arguments) - step + 1, step):
                yield arguments[at], WRITE, arguments[:2] + arguments[at + 1 : at + step]
        elif instruction == BULK_READ:
            for at in range(0, len(arguments) - 4, 5):
                yield arguments[at], READ, arguments[at + 1 : at + 5]
        elif instruction == BULK_WRITE:
            while len(arguments) > 5:
                end = 5 + int.from_bytes(arguments[3:5], "little")
                yield arguments[0], WRITE, arguments[1:3] + arguments[5:end]
                arguments = arguments[end:]
        else:
            yield from ((servo_id, instruction, arguments) for servo_id in self.servos)
