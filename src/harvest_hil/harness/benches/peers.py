"""Where the stack's process is: a child of this one, or `device` on another computer."""

from __future__ import annotations

import socket
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

from harvest_hil.errors import InputError, RunError
from harvest_hil.harness.children import Child
from harvest_hil.harness.wiring import StubLink
from harvest_hil.harness.wiring.pty_pump import PtyPump
from harvest_hil.harness.wiring.pump import Pump
from harvest_hil.harness.wiring.socket_pump import Door, SocketPump
from harvest_hil.stack.realtime import remote
from harvest_hil.stack.realtime.channel import Channel, Gone

EXIT_S = 5.0


class Peer(Protocol):
    door: Door

    def connect(self, closing: ExitStack) -> Channel:
        """For one run."""

    def pump(self, link: StubLink, closing: ExitStack) -> Pump: ...

    def stream_address(self, port: int) -> str | int: ...


class ChildPeer:
    door = Door()

    def connect(self, closing: ExitStack) -> Channel:
        child = Child(remote.__name__)
        channel = Channel(child.socket, "the stack's process")
        closing.callback(child.end, EXIT_S)
        closing.callback(channel.close)
        return channel

    def pump(self, link: StubLink, closing: ExitStack) -> Pump:
        folder = closing.enter_context(tempfile.TemporaryDirectory(prefix="harvest-hil-"))
        pump = PtyPump(link, Path(folder, "stub"))
        closing.callback(pump.close)
        return pump

    def stream_address(self, port: int) -> str:
        return f"http://{self.door.host}:{port}/"


class RemotePeer:
    """Waits for a `device` that has the key, and keeps it for every run."""

    def __init__(
        self, host: str, port: int, key: str, say: Callable[[str], None], invitation: Callable[[int], str]
    ) -> None:
        """`invitation` says how to connect to the port that it is given."""
        try:
            self._server = socket.create_server((host, port))
        except OSError as error:
            raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
        self._invitation = invitation(self._server.getsockname()[1])
        self.door = Door()
        self._key, self._say = key, say
        self._channel: Channel | None = None

    def connect(self, closing: ExitStack) -> Channel:
        while self._channel is None:
            self._say(self._invitation)
            connection, (guest, _) = self._server.accept()
            channel = Channel(connection, f"the device at {guest}")
            try:
                channel.greet(self._key, as_server=True)
            except Gone as error:
                channel.close()
                self._say(f"Refused: {error}")
            else:
                self._channel, self.door = channel, Door(connection.getsockname()[0], guest)
                self._server.close()
                self._say(f"Connected to {channel.other}")
        if self._channel.closed:
            raise RunError(f"{self._channel.other} was lost in an earlier run")
        return self._channel

    def pump(self, link: StubLink, closing: ExitStack) -> Pump:
        pump = SocketPump(link, self.door)
        closing.callback(pump.close)
        return pump

    def stream_address(self, port: int) -> int:
        return port

    def close(self) -> None:
        self._server.close()
        if self._channel:
            self._channel.close()
