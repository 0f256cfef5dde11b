"""Runs jobs, here or in worker processes. A worker that dies or hangs costs only the run that it had."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from multiprocessing.connection import wait
from pathlib import Path
from typing import Protocol

from harvest_hil.errors import InputError, RunError
from harvest_hil.harness.benches.rig import Bench
from harvest_hil.harness.benches.turns import Turns
from harvest_hil.harness.jobs import Done, Job, execute
from harvest_hil.harness.workers import cores, next_worker, now_and_then

WIND_DOWN_S = 3.0
HUNG_S = 120.0
"""Wall time without a step. It leaves room for numba's first compilation on a busy machine."""

Progress = Callable[[int, float], None]
"""Takes a job's index and its simulated time."""


class Executor(Protocol):
    def run(
        self, jobs: Iterable[tuple[int, Job]], folder: Path, progress: Progress
    ) -> Generator[tuple[int, Done], None, None]:
        """Takes numbered jobs as it has room for them, and gives each one's result as it finishes."""

    def close(self) -> None:
        """Until then, workers stay warm from one `run` to the next."""


def open_executor(
    workers: int | None = None, cluster: str | None = None, bench: Bench | None = None
) -> closing[Executor]:
    if bench and not bench.lockstep:
        if cluster:
            raise InputError(f"bench {bench.name} runs here, on the wall clock, and so takes no --cluster")
        return closing(Turns(bench))
    if cluster:
        from harvest_hil.harness.cluster import Cluster  # Deferred: Dask is an extra.

        return closing(Cluster(cluster))
    if workers == 0:
        return closing(InProcess())
    return closing(Processes(workers or cores()))


class InProcess:
    def run(
        self, jobs: Iterable[tuple[int, Job]], folder: Path, progress: Progress
    ) -> Generator[tuple[int, Done], None, None]:
        for index, job in jobs:
            yield index, execute(job, folder, now_and_then(partial(progress, index)))

    def close(self) -> None:
        """It holds nothing."""


class Processes:
    def __init__(self, count: int, hung_s: float = HUNG_S) -> None:
        self._count = count
        self._hung_s = hung_s
        self._idle: list[_Worker] = []

    def run(
        self, jobs: Iterable[tuple[int, Job]], folder: Path, progress: Progress
    ) -> Generator[tuple[int, Done], None, None]:
        waiting = iter(jobs)
        busy: list[_Worker] = []
        finished: list[tuple[int, Done]] = []
        try:
            while True:
                for index, job in islice(waiting, self._count - len(busy)):
                    busy.append(self._idle.pop() if self._idle else _Worker())
                    busy[-1].give(index, job, folder)
                yield from finished
                if not busy:
                    return
                wait([worker.pipe for worker in busy], timeout=1.0)
                finished = []
                for worker in list(busy):
                    try:
                        if (done := worker.listen(progress, self._hung_s)) is None:
                            continue
                        self._idle.append(worker)
                    except RunError as error:
                        worker.stop()
                        done = worker.job.broke(error)
                    busy.remove(worker)
                    finished.append((worker.index, done))
        except KeyboardInterrupt:
            yield from _wind_down(busy, progress)
            raise
        finally:
            for worker in busy:
                worker.stop()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()


class _Worker:
    def __init__(self) -> None:
        worker = next_worker()
        self.pipe, self._process, self.stop = worker.pipe, worker.process, worker.stop

    def give(self, index: int, job: Job, folder: Path) -> None:
        self.index, self.job = index, job
        self._heard_s = time.monotonic()
        with suppress(BrokenPipeError):  # `listen` reports a dead worker.
            self.pipe.send((job, folder))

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

    def interrupt(self) -> None:
        self._process.terminate()


def _wind_down(busy: list[_Worker], progress: Progress) -> Generator[tuple[int, Done], None, None]:
    """Gives each run a moment to hand in the trace that it has so far."""
    deadline_s = time.monotonic() + WIND_DOWN_S
    for worker in busy:
        worker.interrupt()
    for worker in busy:
        with suppress(RunError):
            while wait([worker.pipe], timeout=max(0.0, deadline_s - time.monotonic())):
                if done := worker.listen(progress, HUNG_S):
                    yield worker.index, replace(done, abandoned=done.result.cause == "interrupt")
                    break
