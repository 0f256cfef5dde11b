"""The stub camera: the world as an MJPEG stream."""

from __future__ import annotations

import math
import socket
from collections.abc import Callable
from typing import Any

from harvest_hil.harness.wiring.socket_pump import Door
from harvest_hil.stack.clock import Clock
from harvest_hil.stack.drivers.protocols import BadReply, NoReply
from harvest_stubs import mjpeg

FRAME_S = 1 / 15
"""A capture waits for the camera's latency and then for a frame, and both must fit in one step."""
MOVING_S = 0.25
STILL_S = 0.5
"""How often a moving and a still scene are rendered. Between times, a still scene's frame is sent again."""
FRESH_SHARE = 0.6
"""Of the link's latency. The rest is left for sending and decoding."""
CORRUPT = b"\xff\xd8 no JPEG \xff\xd9"


class Feed:
    """No frame leaves that shows an older scene than the camera's stated latency allows."""

    def __init__(
        self,
        expose: Callable[[], Any],
        scene: Callable[[Any], Any],
        render: Callable[[Any], bytes],
        clock: Clock,
        latency_s: float,
    ) -> None:
        """`scene` is an exposure without its noise."""
        self._expose, self._scene, self._render, self._clock = expose, scene, render, clock
        self._fresh_s = FRESH_SHARE * latency_s
        self._seen = self._shown = None
        self._jpeg = b""
        self._rendered_s = -math.inf

    def next(self) -> bytes | None:
        try:
            return self._next()
        except NoReply:
            return None
        except BadReply:
            return CORRUPT

    def _next(self) -> bytes | None:
        t_s, exposure = self._clock.now(), self._expose()
        before, self._seen = self._seen, self._scene(exposure)
        age_s = t_s - self._rendered_s
        if self._seen == self._shown and age_s < STILL_S:
            return self._jpeg
        if self._seen != before and age_s < MOVING_S:
            return None
        self._jpeg, self._shown, self._rendered_s = self._render(exposure), self._seen, t_s
        if self._clock.now() - t_s > self._fresh_s and self._scene(self._expose()) != self._shown:
            return None
        return self._jpeg


class Stream:
    def __init__(self, feed: Feed, door: Door) -> None:
        self._feed, self._door = feed, door
        self._server = door.listen()
        self._client: socket.socket | None = None
        self.port: int = self._server.getsockname()[1]

    def step(self) -> None:
        """Sends a frame to the newest client."""
        newcomer = self._door.admit(self._server)
        try:
            if newcomer:
                self._hang_up()
                self._client = newcomer
                newcomer.settimeout(2.0)
                newcomer.recv(4096)
                newcomer.sendall(mjpeg.RESPONSE_HEAD)
            if self._client and (jpeg := self._feed.next()):
                self._client.sendall(mjpeg.part(jpeg))
        except OSError:
            self._hang_up()

    def close(self) -> None:
        self._hang_up()
        self._server.close()

    def _hang_up(self) -> None:
        if self._client:
            self._client.close()
            self._client = None
