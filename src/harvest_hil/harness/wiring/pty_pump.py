"""A stub link on a pseudo-terminal, which any program can open as a serial port."""

import os
import select
import tty
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from harvest_hil.harness.wiring.stub_link import StubLink
from harvest_hil.stack.clock import Clock


class PtyPump:
    """`path` is a symbolic link to the pty. Like one under /dev/serial/by-id, it is gone while unplugged."""

    def __init__(self, link: StubLink, path: Path) -> None:
        self.link, self.path = link, path
        self.master: int | None = None
        self._plug_in()

    def step(self) -> None:
        """Moves whatever bytes are ready, both ways, and ticks the link. Does not wait."""
        self.link.tick()
        if self.link.unplugged:
            self.close()
            return
        master = self._plug_in() if self.master is None else self.master
        with suppress(BlockingIOError):
            self.link.write(os.read(master, 4096))
        if data := self.link.arrived():
            with suppress(BlockingIOError):  # As on a real line, what nobody reads is lost.
                os.write(master, data)

    def close(self) -> None:
        if self.master is not None:
            self.path.unlink(missing_ok=True)
            os.close(self.master)
            os.close(self._slave)
            self.master = None

    def _plug_in(self) -> int:
        # The slave stays open here, since reading a master that has none is an error.
        master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(master, False)
        self.path.symlink_to(os.ttyname(self._slave))
        self.master = master
        return master


def pump(pumps: Sequence[PtyPump], clock: Clock, wait_s: float) -> None:
    """Waits up to `wait_s` for bytes to come in or a reply to fall due, then steps every pump."""
    due_s = [each.link.on_wire[0][0] - clock.now() for each in pumps if each.link.on_wire and each.master]
    masters = [each.master for each in pumps if each.master is not None]
    select.select(masters, [], [], max(0.0, min([wait_s, *due_s])))
    for each in pumps:
        each.step()
