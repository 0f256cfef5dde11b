"""One link's firmware with its cable. It does not know whether its bytes go to memory or to a pty."""

from collections import deque

from harvest_hil.harness.wiring.faults import LinkFaults
from harvest_hil.stack.clock import Clock
from harvest_stubs.firmware import Firmware


class StubLink:
    def __init__(
        self, name: str, firmware: Firmware, byte_s: float, clock: Clock, faults: LinkFaults
    ) -> None:
        self.name, self.firmware, self.faults = name, firmware, faults
        self._byte_s, self._clock = byte_s, clock
        self._free_s = 0.0
        self.on_wire: deque[tuple[float, bytes]] = deque()
        """Replies, each with the time at which its last byte reaches the host."""

    @property
    def unplugged(self) -> bool:
        return self.faults.unplugged(self._clock.now())

    def tick(self) -> None:
        """Lets watchdogs fire with no traffic."""
        self.firmware.tick(self._clock.now())

    def write(self, data: bytes) -> None:
        """Takes bytes from the host. The firmware acts at once, and its reply bears both wire times."""
        t_s = self._clock.now()
        reply = self.firmware.receive(self.faults.apply(data, t_s), t_s)
        self._free_s = max(self._free_s, t_s) + len(data) * self._byte_s
        if reply:
            self._free_s += self.firmware.reply_delay_s + len(reply) * self._byte_s
            self.on_wire.append((self._free_s, self.faults.apply(reply, t_s)))

    def arrived(self) -> bytes:
        """The bytes that have reached the host since the last call."""
        t_s = self._clock.now()
        data = b""
        # Clocks that count whole ticks may wake a hair before the time that they were asked for.
        while self.on_wire and self.on_wire[0][0] <= t_s + 1e-6:
            data += self.on_wire.popleft()[1]
        return data + self.faults.apply(self.firmware.unasked(t_s), t_s)
