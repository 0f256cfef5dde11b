"""Holds a lockstep run back between its steps, and does the page's errands there."""

from __future__ import annotations

import math
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Literal

from harvest_hil.errors import InputError
from harvest_hil.stack.config import Section

SLACK_S = 0.25
"""A run that is further behind its pace than this does not hurry to make it up."""
NAP_S = 0.05


class PaceOrder(Section):
    paused: bool | None = None
    speed: float | Literal["max"] | None = None


class Pace:
    """Until a speed is chosen, runs go flat out; once a page has been opened, in real time."""

    def __init__(self, opened: threading.Event, speed: float | None) -> None:
        """A `speed` of 0 starts paused."""
        self.paused = speed == 0
        self._opened, self._speed = opened, speed or None
        self._errands: queue.SimpleQueue[tuple[Callable[[], None], Future[None]]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._running = False
        self._t_s = self._due_s = 0.0

    @property
    def speed(self) -> float:
        return self._speed or (1.0 if self._opened.is_set() else math.inf)

    def change(self, order: PaceOrder) -> None:
        if order.speed is not None:
            if order.speed != "max" and order.speed <= 0:
                raise InputError("speed: should be above 0, or max")
            self._speed = math.inf if order.speed == "max" else order.speed
        if order.paused is not None:
            self.paused = order.paused

    def begin(self) -> None:
        self._running, self._t_s, self._due_s = True, 0.0, time.monotonic()

    def end(self) -> None:
        with self._lock:
            self._running = False
        while not self._errands.empty():
            self._errands.get()[1].set_exception(InputError("the run has ended"))

    def between_steps(self, errand: Callable[[], None]) -> None:
        """From another thread. Waits until the run's thread has done it, and raises what it raised."""
        done: Future[None] = Future()
        with self._lock:
            if not self._running:
                raise InputError("the run has ended")
            self._errands.put((errand, done))
        done.result()

    def hold(self, t_s: float, resting: Callable[[], None]) -> None:
        """Returns when the step at `t_s` is due. `resting` is called as a pause begins."""
        gap_s, self._t_s, rested = t_s - self._t_s, t_s, False
        while True:
            while not self._errands.empty():
                self._do(*self._errands.get())
            now_s = time.monotonic()
            if self.paused:
                if not rested:
                    resting()
                rested, self._due_s, wait_s = True, now_s, NAP_S
            elif (wait_s := self._due_s + gap_s / self.speed - now_s) <= 0:
                self._due_s = now_s + max(wait_s, -SLACK_S)
                return
            time.sleep(min(wait_s, NAP_S))

    @staticmethod
    def _do(errand: Callable[[], None], done: Future[None]) -> None:
        try:
            errand()
            done.set_result(None)
        except BaseException as error:
            done.set_exception(error)
            if not isinstance(error, InputError):
                raise
