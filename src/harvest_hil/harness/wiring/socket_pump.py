"""A stub link on a TCP port, which another computer opens as socket://HOST:PORT."""

from __future__ import annotations

import socket
from contextlib import suppress
from dataclasses import dataclass

from harvest_hil.harness.wiring.stub_link import StubLink


@dataclass(frozen=True)
class Door:
    """Stubs have no key of their own, so they let in only the computer that has shown `serve` its key."""

    host: str = "127.0.0.1"
    guest: str = "127.0.0.1"

    def listen(self, port: int = 0) -> socket.socket:
        server = socket.create_server((self.host, port))
        server.setblocking(False)
        return server

    def admit(self, server: socket.socket) -> socket.socket | None:
        with suppress(BlockingIOError, ConnectionError):
            client, (host, _) = server.accept()
            if host == self.guest:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return client
            client.close()
        return None


class SocketPump:
    """One client at a time. While unplugged, the port refuses connections."""

    def __init__(self, link: StubLink, door: Door) -> None:
        self.link, self._door = link, door
        self._server: socket.socket | None = door.listen()
        self._client: socket.socket | None = None
        self.address: int = self._server.getsockname()[1]

    @property
    def descriptor(self) -> int | None:
        waiting = self._client or self._server
        return waiting.fileno() if waiting else None

    def step(self) -> None:
        self.link.tick()
        if self.link.unplugged:
            self.close()
            return
        self._server = self._server or self._door.listen(self.address)
        self._client = self._client or self._door.admit(self._server)
        if not self._client:
            self.link.arrived()  # As on a real line, what nobody reads is lost.
            return
        try:
            with suppress(BlockingIOError):
                if not (data := self._client.recv(4096, socket.MSG_DONTWAIT)):
                    raise ConnectionError
                self.link.write(data)
            if data := self.link.arrived():
                with suppress(BlockingIOError):
                    self._client.send(data, socket.MSG_DONTWAIT)
        except OSError:
            self._client.close()
            self._client = None

    def close(self) -> None:
        for each in filter(None, (self._client, self._server)):
            each.close()
        self._client = self._server = None
