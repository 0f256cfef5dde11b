"""Moves bytes between stub links and the ports at which drivers reach them."""

from __future__ import annotations

import select
from collections.abc import Sequence
from typing import Protocol

from harvest_hil.harness.wiring.stub_link import StubLink
from harvest_hil.stack.clock import Clock


class Pump(Protocol):
    link: StubLink

    @property
    def address(self) -> str | int:
        """A path, or a TCP port."""

    @property
    def descriptor(self) -> int | None:
        """Becomes readable when there is work. None while unplugged."""

    def step(self) -> None:
        """Moves whatever bytes are ready, both ways, and ticks the link. Does not wait."""

    def close(self) -> None: ...


def wait_for_work(pumps: Sequence[Pump], clock: Clock, wait_s: float) -> None:
    """Until bytes come in or a reply falls due."""
    plugged = {each.descriptor: each.link for each in pumps if each.descriptor is not None}
    due_s = [link.on_wire[0][0] - clock.now() for link in plugged.values() if link.on_wire]
    select.select(list(plugged), [], [], max(0.0, min([wait_s, *due_s])))
