"""Worker processes. This module is light, so that a command can start them before it loads anything else."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

REPORT_S = 0.2

_spares: list[WorkerProcess] = []


class WorkerProcess:
    """Takes a job and its folder down `pipe`, and answers with simulated times and then the result."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def cores() -> int:
    found = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return found or 1


def next_worker() -> WorkerProcess:
    return _spares.pop(0) if _spares else WorkerProcess()


@contextmanager
def spare_workers(count: int) -> Iterator[None]:
    """Starts workers for `next_worker` to hand out, and in the end stops those that nobody took."""
    try:
        _spares.extend(WorkerProcess() for _ in range(count))
        yield
    finally:
        while _spares:
            _spares.pop().stop()


@contextmanager
def loading_libraries() -> Iterator[None]:
    """What imports make lasts until the end. Searching it for garbage would take a third of a short run."""
    loaded = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > loaded:  # A program that calls many commands must not lose its garbage to each.
            gc.freeze()
        gc.enable()


def now_and_then(report: Callable[[float], None]) -> Callable[[float], None]:
    due_s = 0.0

    def maybe(t_s: float) -> None:
        nonlocal due_s
        if (now_s := time.monotonic()) >= due_s:
            due_s = now_s + REPORT_S
            report(t_s)

    return maybe


def _work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what an interrupt means.
    with loading_libraries():
        from numba.core.registry import cpu_target

        from harvest_hil.harness.jobs import execute

        # Every world has compiled code, and numba would load its tables at the first call, after the wait.
        cpu_target.target_context.refresh()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            job, folder = pipe.recv()
            done = execute(job, folder, now_and_then(pipe.send))
            print(end="", flush=True)  # What a controller printed would be lost when this process is killed.
            pipe.send(done)
