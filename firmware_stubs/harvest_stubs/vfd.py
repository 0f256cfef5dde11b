"""Delta-style frequency drives on one Modbus RTU line. The map follows the VFD-B, -E and MS300 manuals."""

import struct
from collections.abc import Mapping

from harvest_stubs.firmware import Firmware, Garbled, Motor, Silent, Watchdog, clamp, spoil

REACTION, SILENCE, COMMAND, FREQUENCY, CONTROL = 0x0902, 0x0903, 0x2000, 0x2001, 0x2002
FAULT, STATE, SET_FREQUENCY, OUTPUT_FREQUENCY = 0x2100, 0x2101, 0x2102, 0x2103
HIGHEST = {REACTION: 3, SILENCE: 1200, COMMAND: 0xFFFF, FREQUENCY: 40000, CONTROL: 7}
BAD_FUNCTION, BAD_ADDRESS, BAD_VALUE, REFUSED = 1, 2, 3, 4
EXTERNAL_FAULT = 49  # Assumed.


def _crc_of_byte(value: int) -> int:
    for _ in range(8):
        value = value >> 1 ^ (0xA001 if value & 1 else 0)
    return value


_CRC = [_crc_of_byte(value) for value in range(256)]


def _checksum(data: bytes) -> bytes:
    total = 0xFFFF
    for byte in data:
        total = _CRC[total & 0xFF ^ byte] ^ total >> 8
    return total.to_bytes(2, "little")


class _Refusal(Exception):
    """Carries a Modbus exception code."""


class Drive:
    def __init__(
        self, motor: Motor, silence_s: float = 0.0, reaction: int = 3, timeout_fault: int = 58
    ) -> None:
        """The motor is in Hz. The defaults are the factory's: the motor runs on when the host dies."""
        self.registers = dict.fromkeys([*HIGHEST, FAULT, STATE, SET_FREQUENCY, OUTPUT_FREQUENCY], 0)
        self.registers.update({SILENCE: round(silence_s * 10), REACTION: reaction})
        self.watchdog = Watchdog(lambda: self._trip(timeout_fault))
        self._motor = motor
        self._running = False

    def obey(self, request: bytes, t_s: float) -> bytes:
        """Takes and returns a frame's function code and data."""
        self._sense()
        try:
            reply = self._execute(request)
        except _Refusal as refusal:
            reply = bytes([request[0] | 0x80, *refusal.args])
        stops = self.registers[REACTION] in (1, 2)
        self.watchdog.feed(t_s, self.registers[SILENCE] / 10 if stops else 0)
        return reply

    def _sense(self) -> None:
        output = clamp(self._motor.sense() * 100, 0, 0xFFFF)
        self.registers[OUTPUT_FREQUENCY] = output
        self.registers[SET_FREQUENCY] = self.registers[FREQUENCY]
        self.registers[STATE] = 3 if self._running else 1 if output else 0

    def _trip(self, fault: int) -> None:
        self.registers[FAULT] = self.registers[FAULT] or fault
        self._running = False
        self._motor.drive(0.0)

    def _execute(self, request: bytes) -> bytes:
        function, address, operand = struct.unpack_from(">BHH", request)
        if function == 3:
            if not 1 <= operand <= 125:
                raise _Refusal(BAD_VALUE)
            try:
                values = [self.registers[at] for at in range(address, address + operand)]
            except KeyError:
                raise _Refusal(BAD_ADDRESS) from None
            return struct.pack(f">BB{operand}H", 3, 2 * operand, *values)
        if function == 6:
            self._write({address: operand})
        elif function == 16:
            self._write(dict(enumerate(struct.unpack_from(f">{operand}H", request, 6), address)))
        else:
            raise _Refusal(BAD_FUNCTION)
        return request[:5]

    def _write(self, values: dict[int, int]) -> None:
        if not values.keys() <= HIGHEST.keys():
            raise _Refusal(BAD_ADDRESS)
        if not values or any(value > HIGHEST[address] for address, value in values.items()):
            raise _Refusal(BAD_VALUE)
        order, control = values.get(COMMAND, 0) & 3, values.get(CONTROL, 0)
        if order == 2 and self.registers[FAULT]:
            raise _Refusal(REFUSED)
        self.registers.update(values)
        if order in (1, 2):
            self._running = order == 2
        if order in (1, 2) or (self._running and FREQUENCY in values):
            self._motor.drive(self.registers[FREQUENCY] / 100 if self._running else 0.0)
        if control & 2:
            self.registers[FAULT] = 0
        if control & 1:
            self._trip(EXTERNAL_FAULT)


class ModbusLine(Firmware):
    reply_delay_s = 0.002  # Assumed.

    def __init__(self, drives: Mapping[int, Drive]) -> None:
        self.drives = dict(drives)
        self._buffer = b""

    def tick(self, t_s: float) -> None:
        for drive in self.drives.values():
            drive.watchdog.tick(t_s)

    def receive(self, data: bytes, t_s: float) -> bytes:
        # Ptys and TCP lose the gaps between frames, so frames are found by their length and CRC.
        self.tick(t_s)
        buffer, replies, start, at = self._buffer + data, b"", 0, 0
        while len(buffer) - at >= 8:
            many = buffer[at + 1] == 16 and buffer[at + 4] == 0 and buffer[at + 6] == 2 * buffer[at + 5]
            end = at + (9 + buffer[at + 6] if many else 8)
            if (many or buffer[at + 1] != 16) and _checksum(buffer[at : end - 2]) == buffer[end - 2 : end]:
                replies += self._answer(buffer[at], buffer[at + 1 : end - 2], t_s)
                start = at = end
            else:
                at += 1
        self._buffer = buffer[start:][-40:]  # Enough for the start of any write that these drives accept.
        return replies

    def _answer(self, address: int, request: bytes, t_s: float) -> bytes:
        if address == 0:
            for each in self.drives:
                self._answer(each, request, t_s)
        if address not in self.drives:
            return b""
        try:
            frame = bytes([address]) + self.drives[address].obey(request, t_s)
        except Silent:
            return b""
        except Garbled:
            return spoil(bytes([address]) + request + _checksum(bytes([address]) + request))
        return frame + _checksum(frame)
