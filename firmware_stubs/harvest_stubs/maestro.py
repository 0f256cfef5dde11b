"""A Pololu Mini Maestro's serial interface, after the user's guide (pololu.com/docs/0J40)."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from harvest_stubs.firmware import Firmware, Garbled, Motor, Silent, Trouble, Watchdog, clamp

TARGET, SPEED, ACCELERATION, PWM, POSITION, MOVING = 0x84, 0x87, 0x89, 0x8A, 0x90, 0x93
TARGETS, ERRORS, HOME, POLOLU, MINI_SSC = 0x9F, 0xA1, 0xA2, 0xAA, 0xFF
DATA_BYTES = {
    TARGET: 3,
    SPEED: 3,
    ACCELERATION: 3,
    PWM: 4,
    POSITION: 1,
    MOVING: 0,
    TARGETS: 2,
    ERRORS: 0,
    HOME: 0,
}
CRC_ERROR, PROTOCOL_ERROR, TIMEOUT_ERROR = 0x08, 0x10, 0x20
CHANNELS = 24


def _crc_of_byte(value: int) -> int:
    for _ in range(8):
        value = (value ^ 0x91 if value & 1 else value) >> 1
    return value


_CRC = [_crc_of_byte(value) for value in range(256)]


@dataclass
class Output:
    """A servo channel. Pulses are in quarter microseconds; 0 is none, which leaves the motor limp."""

    motor: Motor
    home: int = 0
    lowest: int = 3968
    highest: int = 8000

    def __post_init__(self) -> None:
        self.pulse = float(self.home)
        self.target = self.home
        self.speed = 0

    def aim(self, target: int) -> None:
        self.target = clamp(target, self.lowest, self.highest) if target else 0
        if not (self.speed and self.pulse and target):
            self._send(self.target)

    def ramp(self, elapsed_s: float) -> None:
        if self.pulse != self.target:
            step = self.speed * elapsed_s * 100 if self.speed and self.pulse and self.target else 2**14
            self._send(min(max(self.target, self.pulse - step), self.pulse + step))

    def _send(self, pulse: float) -> None:
        # If the motor is in trouble, the pulse stays short of the target, and `ramp` tries again.
        with suppress(Trouble):
            if pulse:
                self.motor.drive(pulse)
            else:
                self.motor.halt()
            self.pulse = pulse


class Maestro(Firmware):
    """Acceleration limits and the PWM output are accepted and have no effect."""

    reply_delay_s = 0.0002  # Assumed.

    def __init__(
        self,
        outputs: Mapping[int, Output],
        inputs: Mapping[int, Callable[[], float]],
        timeout_s: float = 0.0,
        crc: bool = False,
        number: int = 12,
    ) -> None:
        """Inputs give 0-1023. The defaults are the factory's. The board has long been on and idle."""
        self.outputs, self.inputs = dict(outputs), dict(inputs)
        self._timeout_s, self._crc, self._number = timeout_s, crc, number
        self._errors = TIMEOUT_ERROR if timeout_s else 0
        self._watchdog = Watchdog(lambda: self._fail(TIMEOUT_ERROR))
        self._packet = bytearray()
        self._t_s = 0.0

    def tick(self, t_s: float) -> None:
        for output in self.outputs.values():
            output.ramp(t_s - self._t_s)
        self._t_s = t_s
        self._watchdog.tick(t_s)

    def receive(self, data: bytes, t_s: float) -> bytes:
        self.tick(t_s)
        packet, replies = self._packet, b""
        for byte in data:
            if byte & 0x80 and packet and (packet[0] != MINI_SSC or byte == MINI_SSC):
                self._fail(PROTOCOL_ERROR)
                packet.clear()
            packet.append(byte)
            size = self._size()
            if size is None:
                self._fail(PROTOCOL_ERROR)
                packet.clear()
            elif len(packet) == size:
                replies += self._take(bytes(packet))
                packet.clear()
        return replies

    def _size(self) -> int | None:
        """The packet's length as far as its first bytes tell; None if it is no command."""
        packet = self._packet
        if packet[0] == MINI_SSC or (packet[0] == POLOLU and len(packet) < 3):
            return 3
        at = 2 if packet[0] == POLOLU else 0
        command = packet[at] | (0x80 if at else 0)
        if command not in DATA_BYTES:
            return None
        values = packet[at + 1] if command == TARGETS and len(packet) > at + 1 else 0
        return at + 1 + DATA_BYTES[command] + 2 * values + self._crc

    def _take(self, packet: bytes) -> bytes:
        if packet[0] == MINI_SSC:
            target = 6000 + (packet[2] - 127) * 15  # The factory neutral and range: 1500 us, +-476.25 us.
            packet = bytes([TARGET, packet[1], target & 0x7F, target >> 7])
        elif self._crc:
            remainder = 0
            for byte in packet:
                remainder = _CRC[remainder ^ byte]
            if remainder:
                self._fail(CRC_ERROR)
                return b""
            packet = packet[:-1]
        if packet[0] == POLOLU:
            if packet[1] != self._number:
                return b""
            packet = bytes([packet[2] | 0x80]) + packet[3:]
        self._watchdog.feed(self._t_s, self._timeout_s)
        return self._execute(packet[0], packet[1:])

    def _execute(self, command: int, data: bytes) -> bytes:
        if command in (TARGET, SPEED, ACCELERATION, POSITION) and data[0] >= CHANNELS:
            self._fail(PROTOCOL_ERROR)
        elif command == POSITION:
            return self._position(data[0])
        elif command == ERRORS:
            errors, self._errors = self._errors, 0
            return errors.to_bytes(2, "little")
        elif command == MOVING:
            return bytes([any(output.pulse != output.target for output in self.outputs.values())])
        elif command in (TARGET, TARGETS):
            first, *values = data[1:] if command == TARGETS else data
            for channel, (low, high) in enumerate(zip(values[::2], values[1::2], strict=True), first):
                if channel in self.outputs:
                    self.outputs[channel].aim(low | high << 7)
        elif command == SPEED and data[0] in self.outputs:
            self.outputs[data[0]].speed = data[1] | data[2] << 7
        elif command == HOME:
            self._go_home()
        return b""

    def _position(self, channel: int) -> bytes:
        value = 0
        try:
            if channel in self.inputs:
                value = clamp(self.inputs[channel](), 0, 1023)
            elif channel in self.outputs:
                self.outputs[channel].motor.sense()  # Only to learn of trouble: a pulse is not feedback.
                value = round(self.outputs[channel].pulse)
        except Silent:
            return b""
        except Garbled:
            return b"\xff\xff"
        return value.to_bytes(2, "little")

    def _fail(self, error: int) -> None:
        self._errors |= error
        self._go_home()

    def _go_home(self) -> None:
        for output in self.outputs.values():
            output.aim(output.home)
