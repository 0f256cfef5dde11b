"""Byte streams to devices. Drivers wait only through these, so the same drivers run in lockstep."""

import errno
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

import serial

from harvest_hil.errors import describe
from harvest_hil.stack.drivers.protocols import NoReply

SLICE_S = 0.005
"""pyserial sets the line up again whenever its timeout changes, so a long wait is made of short ones."""
MAX_DRAIN_BYTES = 65536
_FAILURES = (OSError, termios.error)
_REMEDIES = {
    errno.ENOENT: "it does not exist; plug it in, and name it by its path under /dev/serial/by-id",
    errno.EACCES: "permission denied; run `sudo usermod -aG dialout $USER` and log in again",
    errno.EWOULDBLOCK: "another program holds it; stop that program",
    errno.EBUSY: "another program holds it; stop that program",
}


class Port(Protocol):
    """Every call raises `NoReply` while the port is unplugged."""

    def write(self, data: bytes) -> None: ...

    def read(self, count: int, timeout_s: float) -> bytes:
        """Waits for `count` bytes; returns fewer at the timeout."""

    def drain(self) -> bytes:
        """Everything that has arrived, without waiting."""


class SerialPort:
    """A device path or a socket:// address, held exclusively, and opened again after a failure."""

    def __init__(self, address: str, baud: int, parity: str = "N", stop_bits: int = 1) -> None:
        self._address = address
        self._settings = {"baudrate": baud, "parity": parity, "stopbits": stop_bits}
        self._serial: serial.SerialBase | None = None
        self._closed = False
        self._lock = threading.Lock()
        self._open()

    def write(self, data: bytes) -> None:
        with self._using() as line:
            line.write(data)

    def read(self, count: int, timeout_s: float) -> bytes:
        deadline_s = time.monotonic() + timeout_s
        with self._using() as line:
            data: bytes = line.read(count)
            while len(data) < count and time.monotonic() < deadline_s:
                data += line.read(count - len(data))
        return data

    def drain(self) -> bytes:
        data = b""
        with self._using() as line:
            while len(data) < MAX_DRAIN_BYTES and (waiting := line.in_waiting):
                data += line.read(waiting)
        return data

    def close(self) -> None:
        self._closed = True
        self._release()

    def _open(self) -> serial.SerialBase:
        with self._lock:
            if self._closed:
                raise NoReply(f"{self._address} has been closed")
            if self._serial is None:
                try:
                    self._serial = serial.serial_for_url(
                        self._address, timeout=SLICE_S, write_timeout=0.1, exclusive=True, **self._settings
                    )
                except (*_FAILURES, ValueError, NotImplementedError) as error:
                    reason = _REMEDIES.get(getattr(error, "errno", 0), describe(error))
                    raise NoReply(f"cannot open {self._address}: {reason}") from None
            return self._serial

    def _release(self) -> None:
        with self._lock, suppress(*_FAILURES):
            line, self._serial = self._serial, None
            if line is not None:
                line.close()

    @contextmanager
    def _using(self) -> Iterator[serial.SerialBase]:
        line = self._open()
        try:
            yield line
        except Exception as error:
            # pyserial raises TypeError when another thread has closed the line under it.
            if line is self._serial:
                if not isinstance(error, _FAILURES):
                    raise
                self._release()
            raise NoReply(f"{self._address} was unplugged or stopped taking data") from error
