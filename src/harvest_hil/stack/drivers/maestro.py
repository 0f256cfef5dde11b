"""A Pololu Maestro: servo outputs and analogue inputs, in the compact protocol with CRC-7."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from contextlib import ExitStack
from functools import lru_cache

from pydantic import Field, model_validator

from harvest_hil.stack.clock import Clock
from harvest_hil.stack.config import Section
from harvest_hil.stack.drivers.link import Device, SerialLink, check_distinct, check_safe, not_armed, twice
from harvest_hil.stack.drivers.linkage import Linkage, Points, check_span
from harvest_hil.stack.drivers.ports import Port
from harvest_hil.stack.drivers.protocols import BadReply, NoReply, Reading, Unsafe

SET_TARGET, GET_POSITION, GET_ERRORS = 0x84, 0x90, 0xA1
SERIAL_TIMEOUT = 0x20
ERRORS = ("signal", "overrun", "buffer full", "CRC", "protocol", "serial timeout", *["script"] * 3)
LAST_ANALOGUE_CHANNEL, FULL_SCALE = 11, 1023
AGREEMENT = 8
"""How far two readings taken back to back may differ, in counts. Assumed."""


class Feedback(Section):
    """A potentiometer on the moving part. Without one, a jammed servo reads as having arrived."""

    channel: int = Field(ge=0, le=LAST_ANALOGUE_CHANNEL)
    linkage: Points

    @model_validator(mode="after")
    def _check(self) -> Feedback:
        check_span(self.linkage, 0, FULL_SCALE, "counts")
        return self


class MaestroDevice(Device):
    channel: int = Field(ge=0, le=23)
    linkage: Points | None = None
    feedback: Feedback | None = None
    reads: str | None = None
    on_below: int | None = Field(None, gt=0, le=FULL_SCALE)

    @model_validator(mode="after")
    def _check(self) -> MaestroDevice:
        if self.reads is None:
            if self.safe is None or self.linkage is None or self.on_below is not None:
                raise ValueError("an output needs linkage and safe; an input needs reads")
            check_span(self.linkage, 64, 4080, "microseconds")
            check_safe(self.safe, self.linkage)
        elif self.safe is not None or self.feedback or (self.linkage is None) == (self.on_below is None):
            raise ValueError("an input needs either linkage or on_below, and has no safe or feedback")
        elif self.channel > LAST_ANALOGUE_CHANNEL:
            raise ValueError(f"an input must be on a channel from 0 to {LAST_ANALOGUE_CHANNEL}")
        else:
            check_span(self.linkage or {}, 0, FULL_SCALE, "counts")
        return self


class MaestroLink(SerialLink):
    device_model = MaestroDevice

    baud: int = Field(115200, gt=0)
    watchdog_s: float = Field(2.0, ge=0.01, le=60)
    """The serial timeout that is stored in the board."""

    def check(self, devices: Mapping[str, MaestroDevice]) -> None:
        feedback = [(name, device.feedback.channel) for name, device in devices.items() if device.feedback]
        check_distinct("channel", [*((name, device.channel) for name, device in devices.items()), *feedback])

    def load(self, devices: Mapping[str, MaestroDevice], poll_s: Mapping[str, float]) -> float:
        sizes = {
            name: 10 if devices[name].reads else 33 + 10 * bool(devices[name].feedback) for name in poll_s
        }
        return sum(sizes[name] * self.byte_s / period_s for name, period_s in poll_s.items())

    def longest_silence_s(self, device: MaestroDevice) -> float:
        return self.watchdog_s

    def connect(
        self, devices: Mapping[str, MaestroDevice], clock: Clock, port: Port | None, closing: ExitStack
    ) -> dict[str, Input | Output]:
        board = Board(self, self.open(port, closing), clock)
        return {name: (Input if each.reads else Output)(name, each, board) for name, each in devices.items()}


@lru_cache(maxsize=256)
def packet(*body: int) -> bytes:
    crc = 0
    for byte in body:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x48 if crc & 1 else 0)
    return bytes([*body, crc])


class Board:
    """Replies have no header or checksum, so each value is asked for twice, and the two must agree."""

    def __init__(self, link: MaestroLink, port: Port, clock: Clock) -> None:
        self.link, self.clock, self._port = link, clock, port
        self.upsets = 0
        """Counts the errors seen. Each one sent every output home."""
        self.last_error = ""
        self._timeout_seen = False

    def pulse(self, channel: int, before: bytes = b"") -> int:
        """The pulse being sent. Reads the error bits too, since nothing else acknowledges a command."""
        return twice(self._pulse, channel, before)

    def analogue(self, channel: int) -> int:
        return twice(self._analogue, channel)

    def prove_timeout(self, channel: int) -> None:
        """No command reads the timeout setting, so the proof is to have seen it fire."""
        self.pulse(channel)
        if not self._timeout_seen:
            self.time_timeout(channel)

    def time_timeout(self, channel: int) -> None:
        # The error bits can be read only once, so a second silence rules out a flipped bit.
        if not (self._times_out(channel) or self._times_out(channel)):
            raise Unsafe(
                "the Maestro would hold its outputs if this computer died; in Maestro Control Center,"
                f" set the serial timeout to {self.link.watchdog_s:g} s"
            )

    def _times_out(self, channel: int) -> bool:
        self.pulse(channel)
        self._timeout_seen = False
        self.clock.sleep_until(self.clock.now() + self.link.watchdog_s + 0.1)
        self._pulse(channel, b"")
        return self._timeout_seen

    def _pulse(self, channel: int, before: bytes) -> int:
        first, second, errors = self._ask(before + packet(GET_POSITION, channel) * 2 + packet(GET_ERRORS), 3)
        if errors >> len(ERRORS) or first >> 14 or first != second:
            raise BadReply(f"Maestro channel {channel} sent a corrupt reply; check the cable")
        if errors:
            self.upsets += 1
            self.last_error = ", ".join(name for bit, name in enumerate(ERRORS) if errors >> bit & 1)
            self._timeout_seen |= bool(errors & SERIAL_TIMEOUT)
        return first

    def _analogue(self, channel: int) -> int:
        first, second = self._ask(packet(GET_POSITION, channel) * 2, 2)
        if max(first, second) > FULL_SCALE or abs(first - second) > AGREEMENT:
            raise BadReply(f"Maestro channel {channel} is unsteady or no input; check its mode and its wire")
        return second

    def _ask(self, request: bytes, words: int) -> tuple[int, ...]:
        reply = self.link.ask(self._port, request, 2 * words)
        if len(reply) < 2 * words:
            raise NoReply(
                "the Maestro does not answer; check its power, and in Maestro Control Center choose"
                " USB Dual Port and Enable CRC"
            )
        return struct.unpack(f"<{words}H", reply)


class Output:
    def __init__(self, name: str, device: MaestroDevice, board: Board) -> None:
        assert device.linkage is not None and device.safe is not None
        self._name, self._channel, self._board = name, device.channel, board
        self._linkage = Linkage(name, device.linkage)
        self._home = self._quarters(device.safe)
        feedback = device.feedback
        self._feedback = (feedback.channel, Linkage(name, feedback.linkage)) if feedback else None
        self._home_checked = False
        self._armed_at: int | None = None
        self._target: int | None = None

    def arm(self) -> None:
        self._armed_at = self._target = None
        self._board.prove_timeout(self._channel)
        if not self._home_checked:
            self._check_home()
        self._armed_at = self._board.upsets

    def command(self, value: float) -> None:
        target = self._quarters(value)
        if self._armed_at is None:
            raise not_armed(self._name)
        self._check_upsets()
        self._target = target
        self._check(self._send(target))

    def position(self) -> float:
        pulse = self._board.pulse(self._channel)
        self._check(pulse)
        if self._feedback:
            channel, linkage = self._feedback
            return linkage.to_machine(self._board.analogue(channel))
        return self._linkage.to_machine(pulse / 4)

    def make_safe(self, value: float) -> None:
        # The serial timeout follows, and sends it home, which `arm` found to be the same place.
        self._armed_at = self._target = None
        target = self._quarters(value)
        if self._send(target) != target:
            raise BadReply(f"Maestro channel {self._channel} did not take its safe value")

    def inspect(self) -> str:
        self._board.time_timeout(self._channel)
        self._check_home()
        seen = f"at {self.position():.3g}" if self._feedback else "no feedback, so a jam cannot be seen"
        return (
            f"channel {self._channel}: goes safe within {self._board.link.watchdog_s:g} s of silence; {seen}"
        )

    def _quarters(self, value: float) -> int:
        return round(self._linkage.target(value) * 4)

    def _send(self, target: int) -> int:
        return self._board.pulse(self._channel, packet(SET_TARGET, self._channel, target & 0x7F, target >> 7))

    def _check_home(self) -> None:
        """Call after the timeout has fired and before any command."""
        pulse = self._board.pulse(self._channel)
        if abs(pulse - self._home) > 4:
            raise Unsafe(
                f"Maestro channel {self._channel} goes to {pulse / 4:g} us if this computer dies; in Maestro"
                f" Control Center, set 'On startup or error' to 'Go to' {self._home / 4:g}"
            )
        self._home_checked = True

    def _check_upsets(self) -> None:
        if self._armed_at not in (None, self._board.upsets):
            raise BadReply(f"the Maestro sent its outputs home ({self._board.last_error})")

    def _check(self, pulse: int) -> None:
        self._check_upsets()
        if self._target not in (None, pulse):
            raise BadReply(
                f"Maestro channel {self._channel} is not at its target; check its limits, and set its speed"
                " and acceleration to 0"
            )


class Input:
    def __init__(self, name: str, device: MaestroDevice, board: Board) -> None:
        self._device, self._board = device, board
        self._linkage = Linkage(name, device.linkage) if device.linkage else None

    def read(self) -> Reading:
        device = self._device
        count = self._board.analogue(device.channel)
        value = self._linkage.to_machine(count) if self._linkage else float(count < (device.on_below or 0))
        return Reading(self._board.clock.now(), {str(device.reads): value})

    def inspect(self) -> str:
        return f"channel {self._device.channel}: reads {next(iter(self.read().values.values())):.4g}"
