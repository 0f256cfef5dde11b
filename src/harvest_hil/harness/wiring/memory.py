"""The lockstep port: no threads, and a wait advances the world."""

from harvest_hil.harness.wiring.stub_link import StubLink
from harvest_hil.stack.clock import Clock
from harvest_hil.stack.drivers.protocols import NoReply


class MemoryPort:
    def __init__(self, link: StubLink, clock: Clock) -> None:
        self._link, self._clock = link, clock
        self._held = b""

    def write(self, data: bytes) -> None:
        self._check_plug()
        self._link.write(data)

    def read(self, count: int, timeout_s: float) -> bytes:
        self._check_plug()
        missing = count - len(self._held)
        if missing > 0:
            wake_s = self._clock.now() + timeout_s
            for arrival_s, data in self._link.on_wire:
                missing -= len(data)
                if missing <= 0:
                    wake_s = min(wake_s, arrival_s)
                    break
            self._clock.sleep_until(wake_s)
            self._held += self._link.arrived()
        data, self._held = self._held[:count], self._held[count:]
        return data

    def drain(self) -> bytes:
        self._check_plug()
        data, self._held = self._held + self._link.arrived(), b""
        return data

    def _check_plug(self) -> None:
        if self._link.unplugged:
            self._held = b""
            raise NoReply(f"link {self._link.name} is unplugged")
