"""One run on the wall clock. The loop has a thread of its own, and the main thread watches over it.

So whatever hangs or raises in a step, something is left to make the devices safe.
"""

from __future__ import annotations

import gc
import math
import queue
import signal
import sys
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from harvest_hil.errors import RunError, describe
from harvest_hil.stack.clock import WallClock
from harvest_hil.stack.drivers.bench import Bench, open_drivers
from harvest_hil.stack.drivers.fit import fit
from harvest_hil.stack.loop import Loop
from harvest_hil.stack.manual import Hold
from harvest_hil.stack.program import Plan
from harvest_hil.stack.realtime.background import ThreadWorker
from harvest_hil.stack.realtime.roll_call import RollCall
from harvest_hil.stack.record import Record
from harvest_hil.stack.shutdown import make_safe_in_time

HUNG_S = 10.0
"""The longest step, beyond the silences by which arming proves a watchdog."""
LEAVE_S = 0.15
"""For the loop to finish the exchange that it is in."""
SWITCH_S = 0.001
"""How long the loop may wait for Python's global lock. The default is 5 ms."""
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class Ending:
    error: BaseException | None = None
    unsafe: Mapping[str, str] = field(default_factory=dict)
    """What went wrong with each actuator that could not be made safe."""


class Stopped(BaseException):
    """Unwinds the loop's thread. It is no `Exception`, so that nothing on the way rides it out."""


class Fenced:
    """A driver as the loop has it: on the run's clock, and out of reach once the run is stopping."""

    def __init__(self, driver: Any, stopping: threading.Event, began_s: float) -> None:
        """`began_s` is the run's 0 s on the driver's clock, which started before the roll call."""
        self._driver, self._stopping, self._began_s = driver, stopping, began_s

    def __getattr__(self, name: str) -> Any:
        if self._stopping.is_set():
            raise Stopped
        call = getattr(self._driver, name)
        return (lambda: self._restamp(call())) if name in ("read", "capture") else call

    def _restamp(self, stamped: Any) -> Any:
        return replace(stamped, t_s=stamped.t_s - self._began_s)


class Session:
    def __init__(
        self,
        plan: Plan,
        bench: Bench,
        provider: str = "cpu",
        excused: Collection[str] = (),
        holds: Sequence[Hold] = (),
    ) -> None:
        """Does all that is slow or may be refused, and touches no device."""
        self._bench, self._holds = bench, holds
        self._devices = fit(bench, plan.devices)
        self._program = plan.program()
        self._perceiver = plan.perceiver(provider)
        self._roll = RollCall(self._devices, excused)
        self._reasons: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()
        self._stopping = threading.Event()
        self._armed = False
        self._stepped_s = 0.0

    def stop(self, error: BaseException | None = None) -> None:
        """From any thread, or a signal handler. The first reason counts."""
        self._reasons.put(error)

    def run(
        self,
        emit: Callable[[Record], None],
        begin: Callable[[], None] = lambda: None,
        end_s: float = math.inf,
    ) -> Ending:
        """Call on the main thread. `begin` is called at 0 s, and `emit` must not wait."""
        with ExitStack() as stack:
            since_opening = WallClock()
            drivers = stack.enter_context(open_drivers(self._bench, self._devices.names, since_opening))
            self._roll.call(drivers, since_opening)
            stack.enter_context(self._catching_everything())
            stack.enter_context(short_pauses())
            self._clock, began_s = WallClock(), since_opening.now()
            worker = ThreadWorker(self._perceiver, self._clock)
            fenced = {name: Fenced(driver, self._stopping, began_s) for name, driver in drivers.items()}
            thread = threading.Thread(target=self._loop, args=(fenced, worker, emit, end_s), daemon=True)
            try:
                begin()
                if self._reasons.empty():
                    thread.start()
                error = self._watch()
            finally:
                self._stopping.set()
                if thread.is_alive():
                    thread.join(LEAVE_S)
                unsafe = self._make_safe(drivers) if self._armed else {}
            try:
                worker.close()
                self._roll.finish()
            except RunError as late:
                error = error or late
        return Ending(error, unsafe)

    def _loop(self, drivers: Any, worker: ThreadWorker, emit: Callable[[Record], None], end_s: float) -> None:
        clock = self._clock
        try:
            loop = Loop(self._devices, drivers, self._program, worker, clock)
            loop.holds = self._holds
            while not self._stopping.wait(min(loop.wake_s, end_s) - clock.now()) and loop.wake_s < end_s:
                first, self._armed, self._stepped_s = not self._armed, True, clock.now()
                record = loop.step()
                if first:
                    loop.skip_missed()  # Arming and the self-test have no deadline.
                emit(record)
                self._roll.see(record)
        except BaseException as error:
            self.stop(error)
        else:
            self.stop()

    def _watch(self) -> BaseException | None:
        limit_s = HUNG_S + 2 * self._bench.longest_silence_s
        while self._clock.now() - self._stepped_s < limit_s:
            try:
                return self._reasons.get(timeout=0.1)
            except queue.Empty:
                continue
        return RunError(f"the stack hung: the step at {self._stepped_s:.1f} s has taken {limit_s:g} s")

    def _make_safe(self, drivers: Mapping[str, Any]) -> dict[str, str]:
        actuators = self._devices.actuators
        links = ([n for n in self._bench.devices_on(link) if n in actuators] for link in self._bench.links)
        return make_safe_in_time(drivers, actuators, links)

    @contextmanager
    def _catching_everything(self) -> Iterator[None]:
        """Signals only ask for the stop, so that a second one cannot cut the shutdown short."""

        def thread_died(death: threading.ExceptHookArgs) -> None:
            error = RunError(f"a background thread failed: {describe(death.exc_value or Exception())}")
            error.__cause__ = death.exc_value
            self.stop(error)

        # SIGHUP stays ignored under nohup.
        caught = [
            each for each in SIGNALS if each != signal.SIGHUP or signal.getsignal(each) != signal.SIG_IGN
        ]
        handlers = {each: signal.signal(each, lambda *_: self.stop(KeyboardInterrupt())) for each in caught}
        hook, threading.excepthook = threading.excepthook, thread_died
        try:
            yield
        finally:
            threading.excepthook = hook
            for each, handler in handlers.items():
                signal.signal(each, handler)


@contextmanager
def short_pauses() -> Iterator[None]:
    """Keeps the interpreter from stalling a thread: a full collection of what is loaded takes 100 ms."""
    switch_s = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_S)
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(switch_s)
