"""What every stub has in common: bytes in, bytes out, time passed in, and a machine behind it."""

from collections.abc import Callable
from typing import Protocol


class Trouble(Exception):
    """Raised by the machine behind a stub, to say how the device misbehaves just now."""


class Silent(Trouble):
    """The device does not answer."""


class Garbled(Trouble):
    """The device answers with corrupt bytes."""


class Motor(Protocol):
    """What a device moves, in the device's own unit. Any call may raise `Trouble`."""

    def drive(self, target: float) -> None: ...

    def halt(self) -> None: ...

    def sense(self) -> float: ...


class Firmware:
    reply_delay_s = 0.0
    """From the end of a request to the start of its reply."""

    def receive(self, data: bytes, t_s: float) -> bytes:
        """Takes bytes from the host, cut anywhere, and returns the replies."""
        raise NotImplementedError

    def tick(self, t_s: float) -> None:
        """Lets watchdogs fire with no traffic."""
        raise NotImplementedError

    def unasked(self, t_s: float) -> bytes:
        """What the device sends of its own accord. Of several overdue frames, only the newest is made."""
        return b""


class Watchdog:
    """Calls `stop` after a silence. It sleeps until first fed, and again once it has fired."""

    def __init__(self, stop: Callable[[], None]) -> None:
        self._stop = stop
        self._due_s: float | None = None

    def feed(self, t_s: float, timeout_s: float) -> None:
        """A timeout of 0 turns it off."""
        self._due_s = t_s + timeout_s if timeout_s else None

    def tick(self, t_s: float) -> None:
        if self._due_s is not None and t_s >= self._due_s:
            try:
                self._stop()
            except Trouble:
                return  # Still due, so the motor is stopped as soon as it listens again.
            self._due_s = None


def clamp(value: float, low: int, high: int) -> int:
    return min(max(round(value), low), high)


def spoil(frame: bytes) -> bytes:
    """The frame with its checksum broken."""
    return frame[:-1] + bytes([frame[-1] ^ 0x55])
