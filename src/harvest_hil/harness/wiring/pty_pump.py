"""A stub link on a pseudo-terminal, which any program can open as a serial port."""

import os
import tty
from contextlib import suppress
from pathlib import Path

from harvest_hil.harness.wiring.stub_link import StubLink


class PtyPump:
    """`path` is a symbolic link to the pty. Like one under /dev/serial/by-id, it is gone while unplugged."""

    def __init__(self, link: StubLink, path: Path) -> None:
        self.link, self.path = link, path
        self.address = str(path)
        self.descriptor: int | None = None
        self._plug_in()

    def step(self) -> None:
        self.link.tick()
        if self.link.unplugged:
            self.close()
            return
        master = self._plug_in() if self.descriptor is None else self.descriptor
        with suppress(BlockingIOError):
            self.link.write(os.read(master, 4096))
        if data := self.link.arrived():
            with suppress(BlockingIOError):  # As on a real line, what nobody reads is lost.
                os.write(master, data)

    def close(self) -> None:
        if self.descriptor is not None:
            self.path.unlink(missing_ok=True)
            os.close(self.descriptor)
            os.close(self._slave)
            self.descriptor = None

    def _plug_in(self) -> int:
        # The slave stays open here, since reading a master that has none is an error.
        master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(master, False)
        self.path.symlink_to(os.ttyname(self._slave))
        self.descriptor = master
        return master
