"""Slow work kept off the loop's thread. An error there comes back to the loop."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable
from typing import Any

from harvest_hil.errors import RunError, describe
from harvest_hil.stack.clock import Clock
from harvest_hil.stack.drivers.protocols import Frame
from harvest_hil.stack.program import Perceiver
from harvest_hil.stack.record import Result

BACKLOG = 240
"""A minute of harvest steps, whose frames take 80 MB."""
DRAIN_S = 10.0


class Background:
    """Hands each item to `work` on a thread of its own, in order."""

    def __init__(self, what: str, work: Callable[[Any], None]) -> None:
        self._what, self._work = what, work
        self._items: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._run, name=what, daemon=True)
        self._thread.start()

    def put(self, item: Any) -> None:
        self.check()
        if self._items.qsize() >= BACKLOG:
            raise RunError(f"{self._what} is {BACKLOG} steps behind, and cannot keep up")
        self._items.put(item)

    def check(self) -> None:
        if self._error:
            raise RunError(f"{self._what} failed: {describe(self._error)}") from self._error

    def close(self, wait_s: float = DRAIN_S) -> None:
        """Finishes what is waiting."""
        self._items.put(None)
        self._thread.join(wait_s)
        self.check()
        if self._thread.is_alive():
            raise RunError(f"{self._what} did not finish within {wait_s:g} s")

    def _run(self) -> None:
        try:
            while (item := self._items.get()) is not None:
                self._work(item)
        except BaseException as error:
            self._error = error


class ThreadWorker:
    def __init__(self, perceiver: Perceiver, clock: Clock) -> None:
        self._perceiver, self._clock = perceiver, clock
        self._busy = False
        self._result: Result | None = None
        self._background = Background("inference", self._perceive)
        self.close = self._background.close

    def submit(self, frame: Frame) -> bool:
        if self._busy:
            return False
        self._busy = True
        self._background.put(frame)
        return True

    def collect(self) -> tuple[Result, ...]:
        self._background.check()
        if (result := self._result) is None:
            return ()
        self._result, self._busy = None, False
        return (result,)

    def _perceive(self, frame: Frame) -> None:
        value = self._perceiver(frame.image)
        self._result = Result(frame.t_s, frame.number, self._clock.now(), value)
