"""Runs jobs, here or in worker processes. A worker that dies or hangs costs only the run that it had."""

from __future__ import annotations

import multiprocessing
import signal
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Protocol

from harvest_hil.errors import RunError
from harvest_hil.harness.jobs import Done, Job, execute

REPORT_S = 0.2
HUNG_S = 120.0
"""Wall time without a step. It leaves room for numba's first compilation on a busy machine."""

Progress = Callable[[int, float], None]
"""Takes a job's index and its simulated time."""


class Executor(Protocol):
    def __call__(
        self, jobs: Sequence[Job], folder: Path, progress: Progress
    ) -> Generator[tuple[int, Done], None, None]:
        """Gives each job's index and result as it finishes."""


def in_process(
    jobs: Sequence[Job], folder: Path, progress: Progress
) -> Generator[tuple[int, Done], None, None]:
    for index, job in enumerate(jobs):
        yield index, execute(job, folder, _now_and_then(lambda t_s: progress(index, t_s)))  # noqa: B023


class Processes:
    def __init__(self, count: int, hung_s: float = HUNG_S) -> None:
        self._count = count
        self._hung_s = hung_s

    def __call__(
        self, jobs: Sequence[Job], folder: Path, progress: Progress
    ) -> Generator[tuple[int, Done], None, None]:
        # Longest first, so that no core is left alone with a long run at the end.
        waiting = deque(sorted(range(len(jobs)), key=lambda i: -jobs[i].scenario.duration_s))
        busy: list[_Worker] = []
        try:
            while waiting or busy:
                while waiting and len(busy) < self._count:
                    busy.append(_Worker(folder))
                    busy[-1].give(waiting.popleft(), jobs)
                wait([worker.pipe for worker in busy], timeout=1.0)
                for worker in list(busy):
                    try:
                        done = worker.listen(progress, self._hung_s)
                    except RunError as error:
                        worker.stop()
                        done = jobs[worker.index].broke(error)
                    if done is None:
                        continue
                    index = worker.index
                    if waiting and not worker.pipe.closed:
                        worker.give(waiting.popleft(), jobs)
                    else:
                        worker.stop()
                        busy.remove(worker)
                    yield index, done
        finally:
            for worker in busy:
                worker.stop()


class _Worker:
    def __init__(self, folder: Path) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs, folder), daemon=True)
        self._process.start()
        theirs.close()

    def give(self, index: int, jobs: Sequence[Job]) -> None:
        self.index = index
        self._heard_s = time.monotonic()
        with suppress(BrokenPipeError):  # `listen` reports a dead worker.
            self.pipe.send(jobs[index])

    def listen(self, progress: Progress, hung_s: float) -> Done | None:
        try:
            while self.pipe.poll():
                message = self.pipe.recv()
                self._heard_s = time.monotonic()
                if isinstance(message, Done):
                    return message
                progress(self.index, message)
        except (EOFError, OSError):
            self._process.join(1.0)
            raise RunError(f"the run's process died with status {self._process.exitcode}") from None
        if time.monotonic() - self._heard_s > hung_s:
            raise RunError(f"the run hung: no step in {hung_s:g} s")
        return None

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _work(pipe: Connection, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what an interrupt means.
    with suppress(EOFError, BrokenPipeError):
        while True:
            done = execute(pipe.recv(), folder, _now_and_then(pipe.send))
            print(end="", flush=True)  # What a controller printed would be lost when this process is killed.
            pipe.send(done)


def _now_and_then(report: Callable[[float], None]) -> Callable[[float], None]:
    due_s = 0.0

    def maybe(t_s: float) -> None:
        nonlocal due_s
        if (now_s := time.monotonic()) >= due_s:
            due_s = now_s + REPORT_S
            report(t_s)

    return maybe
