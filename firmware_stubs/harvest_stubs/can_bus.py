"""An slcan (Lawicel) adapter, and the CAN nodes on the bus behind it."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from harvest_stubs.firmware import Firmware, Garbled, Motor, Silent, Trouble, Watchdog, clamp

BITRATES = (10_000, 20_000, 50_000, 100_000, 125_000, 250_000, 500_000, 800_000, 1_000_000)
OK, REFUSED = b"\r", b"\a"
_FRAME = re.compile(rb"(t[0-9A-F]{3}|T[0-9A-F]{8})([0-8])((?:[0-9A-F]{2})*)", re.IGNORECASE)


@dataclass(frozen=True)
class Bits:
    """A signal's place in a frame, with `start` counted as in a DBC file."""

    start: int
    length: int
    big_endian: bool = False
    signed: bool = False

    def _shift(self, size: int) -> int:
        if not self.big_endian:
            return self.start
        return 8 * (size - 1 - self.start // 8) + self.start % 8 - self.length + 1

    def get(self, data: bytes) -> int:
        word = int.from_bytes(data, "big" if self.big_endian else "little")
        raw = word >> self._shift(len(data)) & (1 << self.length) - 1
        return raw - (1 << self.length) if self.signed and raw >> self.length - 1 else raw

    def put(self, data: bytes, raw: int) -> bytes:
        mask, shift = (1 << self.length) - 1, self._shift(len(data))
        word = int.from_bytes(data, "big" if self.big_endian else "little")
        word = word & ~(mask << shift) | (raw & mask) << shift
        return word.to_bytes(len(data), "big" if self.big_endian else "little")


@dataclass(frozen=True)
class Page:
    """A message, or one multiplexed variant of it."""

    frame_id: int
    extended: bool
    size: int
    selectors: tuple[tuple[Bits, int], ...] = ()
    period_s: float = 0.1

    def blank(self) -> bytes:
        data = b"\xff" * self.size
        for bits, value in self.selectors:
            data = bits.put(data, value)
        return data

    def fits(self, data: bytes) -> bool:
        return len(data) == self.size and all(bits.get(data) == value for bits, value in self.selectors)

    @property
    def address(self) -> bytes:
        return (b"T%08X" if self.extended else b"t%03X") % self.frame_id


@dataclass(frozen=True)
class Field:
    page: Page
    bits: Bits
    scale: float
    offset: float
    lowest: int
    highest: int
    """The raw values at which a sensor saturates."""


@dataclass(frozen=True)
class Talker:
    """Sends the values that `read` returns, again and again."""

    fields: Mapping[str, Field]
    read: Callable[[], Mapping[str, float]]


class Listener:
    """Hands `show` the values that it hears."""

    def __init__(self, fields: Mapping[str, Field], show: Callable[[Mapping[str, float]], None]) -> None:
        self.fields, self._show = fields, show

    def hear(self, values: Mapping[str, float], t_s: float) -> None:
        self._show(values)

    def tick(self, t_s: float) -> None:
        pass


class Follower(Listener):
    """Drives a motor to a setpoint, and to its safe value when setpoints stop coming."""

    def __init__(self, setpoint: Field, motor: Motor, safe: float, timeout_s: float) -> None:
        super().__init__({"setpoint": setpoint}, lambda values: self._drive(values["setpoint"]))
        self._motor, self._timeout_s = motor, timeout_s
        self._target: float | None = None
        self._watchdog = Watchdog(lambda: self._drive(safe))

    def hear(self, values: Mapping[str, float], t_s: float) -> None:
        super().hear(values, t_s)
        self._watchdog.feed(t_s, self._timeout_s)

    def tick(self, t_s: float) -> None:
        self._watchdog.tick(t_s)

    def _drive(self, target: float) -> None:
        if target != self._target:
            self._motor.drive(target)
            self._target = target


class SlcanBus(Firmware):
    def __init__(self, bitrate: int, talkers: Sequence[Talker], listeners: Sequence[Listener]) -> None:
        self._bitrate, self._talkers, self._listeners = bitrate, talkers, listeners
        self._periods_s = [min(field.page.period_s for field in talker.fields.values()) for talker in talkers]
        self._due_s = [0.0] * len(talkers)
        self._frames = {field.page: field.page.blank() for each in talkers for field in each.fields.values()}
        self._wanted: dict[bytes, list[tuple[Listener, str, Field]]] = {}
        for listener in listeners:
            for name, field in listener.fields.items():
                self._wanted.setdefault(field.page.address, []).append((listener, name, field))
        self._set_bitrate: int | None = None
        self._open = False
        self._line = b""

    def tick(self, t_s: float) -> None:
        for listener in self._listeners:
            listener.tick(t_s)

    def receive(self, data: bytes, t_s: float) -> bytes:
        self.tick(t_s)
        *lines, rest = (self._line + data).split(b"\r")
        self._line = rest[-32:]  # Longer than any valid line, so an overlong one stays invalid.
        heard: dict[Listener, dict[str, float]] = {}
        replies = b"".join([self._obey(line, heard) for line in lines])
        for listener, values in heard.items():
            with suppress(Trouble):
                listener.hear(values, t_s)
        return replies

    def unasked(self, t_s: float) -> bytes:
        if not self._on_bus():
            return b""
        pages: dict[Page, None] = {}
        noise = b""
        for index, talker in enumerate(self._talkers):
            if t_s < self._due_s[index]:
                continue
            self._due_s[index] = t_s + self._periods_s[index]
            try:
                values = talker.read()
            except Silent:
                continue
            except Garbled:
                noise += b"T\xff\xff\r"
                continue
            for name, field in talker.fields.items():
                if name in values:
                    raw = clamp((values[name] - field.offset) / field.scale, field.lowest, field.highest)
                    self._frames[field.page] = field.bits.put(self._frames[field.page], raw)
                    pages[field.page] = None
        return noise + b"".join(
            b"%s%d%s\r" % (page.address, page.size, self._frames[page].hex().upper().encode())
            for page in pages
        )

    def _on_bus(self) -> bool:
        return self._open and self._set_bitrate == self._bitrate

    def _obey(self, line: bytes, heard: dict[Listener, dict[str, float]]) -> bytes:
        frame = _FRAME.fullmatch(line)
        if frame and self._open and len(frame[3]) == 2 * int(frame[2]):
            data = bytes.fromhex(frame[3].decode())
            wanted = self._wanted.get(line[:1] + frame[1][1:].upper(), []) if self._on_bus() else []
            for listener, name, field in wanted:
                if field.page.fits(data):
                    heard.setdefault(listener, {})[name] = field.bits.get(data) * field.scale + field.offset
            return b"Z\r" if line.startswith(b"T") else b"z\r"
        if line == b"C":
            self._open = False
        elif line == b"O" and self._set_bitrate:
            self._open = True
        elif re.fullmatch(rb"S[0-8]", line) and not self._open:
            self._set_bitrate = BITRATES[int(line[1:])]
        elif line == b"V":
            return b"V1013\r"
        elif line:
            return REFUSED
        return OK
