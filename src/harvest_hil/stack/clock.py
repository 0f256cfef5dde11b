"""The only way that the stack learns the time or waits for it."""

import time
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Seconds since the run began."""

    def sleep_until(self, t_s: float) -> None:
        """Returns at once if `t_s` has passed."""


class WallClock:
    """The pacer. Every deadline is counted from one origin, so that lateness never adds up."""

    def __init__(self) -> None:
        self._origin_s = time.monotonic()

    def now(self) -> float:
        return time.monotonic() - self._origin_s

    def sleep_until(self, t_s: float) -> None:
        time.sleep(max(0.0, t_s - self.now()))
