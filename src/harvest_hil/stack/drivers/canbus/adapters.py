"""Ways to get frames on and off a bus: slcan through any port, or an interface of python-can."""

from __future__ import annotations

import re
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

import can

from harvest_hil.errors import RunError, describe
from harvest_hil.stack.clock import Clock
from harvest_hil.stack.drivers.ports import Port
from harvest_hil.stack.drivers.protocols import NoReply

SLCAN_BITRATES = (10_000, 20_000, 50_000, 100_000, 125_000, 250_000, 500_000, 800_000, 1_000_000)
SLCAN_LINE_BYTES = 27
REOPEN_AFTER_S = 2.0
SEND_S = 0.05
LISTEN_S = 0.005
BACKLOG = 4096
_LINE = re.compile(rb"(?:T([0-9A-Fa-f]{8})|t([0-9A-Fa-f]{3}))([0-8])((?:[0-9A-Fa-f]{2})*)\r")


class CanFrame(NamedTuple):
    frame_id: int
    extended: bool
    data: bytes


class Adapter(Protocol):
    def send(self, frames: Sequence[CanFrame]) -> None: ...

    def receive(self) -> list[tuple[float, CanFrame]]:
        """The frames since the last call, each with its time of arrival. Does not wait."""


class Slcan:
    """python-can's own slcan sleeps on the wall clock, and neither locks its port nor opens it again."""

    def __init__(self, port: Port, bitrate: int, clock: Clock) -> None:
        self._port, self._clock = port, clock
        self._opening = b"\rC\rS%d\rO\r" % SLCAN_BITRATES.index(bitrate)
        self._reopen_s = -1.0
        self._rest = b""

    def send(self, frames: Sequence[CanFrame]) -> None:
        lines = (
            (b"T%08X%d%s\r" if extended else b"t%03X%d%s\r")
            % (frame_id, len(data), data.hex().upper().encode())
            for frame_id, extended, data in frames
        )
        self._wake()
        self._port.write(b"".join(lines))

    def receive(self) -> list[tuple[float, CanFrame]]:
        try:
            frames = self._take()
            if not frames and self._wake():
                frames = self._take()
        except NoReply:
            self._reopen_s, self._rest = -1.0, b""
            raise
        return frames

    def _wake(self) -> bool:
        """An adapter that has lost power, or missed its opening, is silent until it is opened."""
        if self._clock.now() < self._reopen_s:
            return False
        self._port.write(self._opening)
        self._reopen_s = self._clock.now() + REOPEN_AFTER_S
        return True

    def _take(self) -> list[tuple[float, CanFrame]]:
        text = self._rest + self._port.drain()
        if not text:
            return []
        self._rest = text[text.rfind(b"\r") + 1 :][-40:]
        t_s = self._clock.now()
        frames = [
            (t_s, CanFrame(int(long or short, 16), bool(long), bytes.fromhex(data.decode())[: int(size)]))
            for long, short, size, data in _LINE.findall(text)
            if len(data) - 2 * int(size) in (0, 4)  # Some adapters add a time stamp of four digits.
        ]
        if frames:
            self._reopen_s = t_s + REOPEN_AFTER_S
        return frames


class PythonCan:
    def __init__(self, interface: str, channel: str, bitrate: int, clock: Clock) -> None:
        self._interface, self._channel, self._bitrate, self._clock = interface, channel, bitrate, clock
        self._lock = threading.Lock()
        self._bus: can.BusABC | None = None
        self._open()

    def send(self, frames: Sequence[CanFrame]) -> None:
        deadline_s = self._clock.now() + SEND_S
        with self._lock:
            bus = self._open()
            for frame_id, extended, data in frames:
                while True:
                    try:
                        bus.send(
                            can.Message(arbitration_id=frame_id, is_extended_id=extended, data=data), SEND_S
                        )
                        break
                    except (can.CanError, OSError) as error:
                        # A full queue fails at once, whatever the timeout, so the waiting is done here.
                        if self._clock.now() >= deadline_s:
                            raise NoReply(
                                f"{self._channel} takes no frames ({describe(error)}); check the bit rate,"
                                " the termination, and that another node is on"
                            ) from error
                        self._clock.sleep_until(self._clock.now() + 0.002)

    def receive(self) -> list[tuple[float, CanFrame]]:
        frames = []
        with self._lock:
            bus = self._open()
            try:
                for _ in range(BACKLOG):
                    if (message := bus.recv(0)) is None:
                        break
                    if not (message.is_error_frame or message.is_remote_frame):
                        frame = CanFrame(message.arbitration_id, message.is_extended_id, bytes(message.data))
                        frames.append((self._clock.now(), frame))
            except (can.CanError, OSError, ValueError) as error:
                self.close()
                raise NoReply(f"{self._channel} failed: {describe(error)}") from error
        return frames

    def close(self) -> None:
        bus, self._bus = self._bus, None
        if bus is not None:
            with suppress(can.CanError, OSError):
                bus.shutdown()

    def _open(self) -> can.BusABC:
        if self._bus is None:
            try:
                self._bus = can.Bus(self._channel, self._interface, ignore_config=True, bitrate=self._bitrate)
            except (can.CanError, OSError, ImportError, ValueError, TypeError) as error:
                remedy = f"run `sudo ip link set {self._channel} up type can bitrate {self._bitrate}`"
                raise NoReply(
                    f"cannot open {self._interface} {self._channel}: {describe(error)};"
                    f" {remedy if self._interface == 'socketcan' else 'check the adapter and its library'}"
                ) from error
        return self._bus


class Listening:
    """Empties an adapter all the time. On a busy bus its buffer would overflow, and keep the old frames."""

    def __init__(self, adapter: Adapter) -> None:
        self.send = adapter.send
        self._adapter = adapter
        self._frames: deque[tuple[float, CanFrame]] = deque(maxlen=BACKLOG)
        self._error: Exception | None = None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._listen, name="can-reader", daemon=True)
        self._thread.start()

    def receive(self) -> list[tuple[float, CanFrame]]:
        error = self._error
        if isinstance(error, NoReply):
            raise NoReply(str(error))
        if error:
            raise RunError(f"the CAN reader failed: {describe(error)}") from error
        return [self._frames.popleft() for _ in range(len(self._frames))]

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _listen(self) -> None:
        while not self._stop.wait(0.1 if self._error else LISTEN_S):
            try:
                self._frames.extend(self._adapter.receive())
                self._error = None
            except Exception as error:
                self._error = error
                if not isinstance(error, NoReply):
                    return
