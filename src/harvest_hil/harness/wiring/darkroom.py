"""Renders and compresses frames in a process of its own. In a thread, it would hold up the stubs' replies."""

from __future__ import annotations

import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

from harvest_hil.errors import RunError
from harvest_hil.harness.children import Child

if TYPE_CHECKING:
    from harvest_hil.harness.scenario import Scenario

JPEG_QUALITY = 92


class Darkroom:
    def __init__(self, scenario: Scenario) -> None:
        self._child = Child(__name__)
        self._pipe = Connection(self._child.socket.detach())
        self._pipe.send(scenario)

    def jpeg(self, exposure: Any) -> bytes:
        try:
            self._pipe.send(exposure)
            return self._pipe.recv_bytes()
        except (EOFError, OSError):
            raise RunError(f"the renderer's process died with status {self._child.end(1.0)}") from None

    def close(self) -> None:
        self._child.end(0.0)
        self._pipe.close()


def _as_child(pipe: Connection) -> None:
    import cv2

    cv2.setNumThreads(1)
    with suppress(EOFError, ConnectionError):
        develop = pipe.recv().optics("pixels").develop
        while True:
            _, jpeg = cv2.imencode(".jpg", develop(pipe.recv()), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
            pipe.send_bytes(jpeg.tobytes())


if __name__ == "__main__":
    _as_child(Connection(int(sys.argv[1])))
