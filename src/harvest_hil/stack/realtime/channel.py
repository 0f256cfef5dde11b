"""The connection between `serve` and `device`. It carries JSON and pixels, and never code.

A run goes: `setup` to the device; `begin`, the `step`s and one `end` from it; `beat`s and one `stop` to it.
"""

from __future__ import annotations

import hmac
import json
import secrets
import select
import socket
import struct
import threading
from contextlib import suppress
from typing import Any

import numpy as np

from harvest_hil.errors import InputError, RunError, describe
from harvest_hil.stack.codec import RecordCodec
from harvest_hil.stack.record import Record

FORMAT = 2
DEFAULT_PORT = 7810
BEAT_S = 0.25
SILENCE_S = 3.0
"""With no beat for this long, the device takes `serve` for dead."""
STALL_S = 20.0
"""The longest pause in the middle of a message."""
GREETING_S = 5.0
MAX_BYTES = 200_000_000
_SIZES = struct.Struct(">II")
_NONCE_BYTES = 32

Message = dict[str, Any]


class Gone(RunError):
    """The other side has closed, or fallen silent."""


class Channel:
    def __init__(self, connection: socket.socket, other: str) -> None:
        self._socket, self.other = connection, other
        self._sending = threading.Lock()
        connection.settimeout(STALL_S)
        if connection.family != socket.AF_UNIX:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)

    def send(self, kind: str, pixels: Any = b"", **fields: Any) -> None:
        text = json.dumps({"kind": kind, **fields}).encode()
        try:
            with self._sending:
                self._socket.sendall(_SIZES.pack(len(text), len(pixels)) + text)
                if len(pixels):
                    self._socket.sendall(pixels)
        except OSError as error:
            raise Gone(f"lost {self.other}: {describe(error)}") from None

    def receive(self, wait_s: float | None = None) -> Message:
        try:
            if not select.select([self._socket], [], [], wait_s)[0]:
                raise Gone(f"{self.other} has been silent for {wait_s:g} s")
            sizes = _SIZES.unpack(self._read(_SIZES.size))
            if max(sizes) > MAX_BYTES:
                raise ValueError("it sent something that is no message")
            return {**json.loads(self._read(sizes[0])), "pixels": self._read(sizes[1])}
        except (OSError, ValueError) as error:
            raise Gone(f"lost {self.other}: {describe(error)}") from None

    def send_step(self, codec: RecordCodec, record: Record) -> None:
        image = np.ascontiguousarray(record.frame.image) if record.frame else np.empty(0, np.uint8)
        self.send("step", image.reshape(-1).data, record=codec.encode(record).decode(), shape=image.shape)

    def greet(self, key: str, as_server: bool) -> None:
        """Each side proves that it has the key, which never travels. The device proves it first."""
        ours = secrets.token_bytes(_NONCE_BYTES)
        self._socket.settimeout(GREETING_S)
        try:
            self._socket.sendall(ours)
            theirs = bytes(self._read(_NONCE_BYTES))
            nonces = ours + theirs if as_server else theirs + ours
            for role in (b"device", b"serve"):
                proof = hmac.digest(key.encode(), role + nonces, "sha256")
                if (role == b"serve") == as_server:
                    self._socket.sendall(proof)
                elif not hmac.compare_digest(self._read(len(proof)), proof):
                    raise ConnectionError
        except OSError:
            raise Gone(f"{self.other} does not have the same key; use the one that serve printed") from None
        self._socket.settimeout(STALL_S)

    @property
    def closed(self) -> bool:
        return self._socket.fileno() < 0

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # Wakes a thread that is waiting to receive.
        self._socket.close()

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            if not (count := self._socket.recv_into(rest)):
                raise ConnectionError("the connection closed")
            rest = rest[count:]
        return data


def read_step(codec: RecordCodec, message: Message) -> Record:
    return codec.decode(
        message["record"], np.frombuffer(message["pixels"], np.uint8).reshape(message["shape"])
    )


def split_address(address: str) -> tuple[str, int]:
    host, colon, port = address.partition(":")
    if not host or (colon and not (port.isdecimal() and int(port) < 65536)):
        raise InputError(f"{address!r} should be HOST or HOST:PORT, with a name or an IPv4 address")
    return host, int(port) if colon else DEFAULT_PORT
