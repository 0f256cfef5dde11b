"""Runs jobs on a Dask cluster whose workers have harvest-hil installed, and need share no disk with us."""

from __future__ import annotations

import hashlib
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Generator, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from harvest_hil.errors import InputError, RunError, describe
from harvest_hil.harness.executor import Processes, Progress
from harvest_hil.harness.inputs import input_files, map_paths
from harvest_hil.harness.jobs import Done, Job
from harvest_hil.harness.scenario import Scenario

CONNECT_S = 10.0
NO_WORKER_S = 60.0


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--cluster needs Dask: pip install 'harvest-hil[cluster]'") from None
        try:
            self._client = Client(address, timeout=CONNECT_S)
        except ValueError as error:
            raise InputError(f"--cluster {address}: {describe(error)}") from None
        except OSError:
            raise RunError(f"no Dask scheduler answers at {address}") from None
        self._bundles: dict[tuple[Path, ...], Any] = {}

    def run(
        self, jobs: Iterable[tuple[int, Job]], folder: Path, progress: Progress
    ) -> Generator[tuple[int, Done], None, None]:
        """Dask gives the job of a worker that dies to another."""
        from distributed import wait

        waiting = iter(jobs)
        running: dict[Any, tuple[int, Job]] = {}
        try:
            while True:
                for index, job in islice(waiting, max(0, 2 * self._threads() - len(running))):
                    running[self._submit(job)] = index, job
                if not running:
                    return
                with suppress(TimeoutError):
                    wait(list(running), timeout=5, return_when="FIRST_COMPLETED")
                for future in [future for future in running if future.done()]:
                    index, job = running.pop(future)
                    yield index, _collect(future, job, folder)
        finally:
            self._client.cancel(list(running))

    def close(self) -> None:
        self._client.close()

    def _threads(self) -> int:
        deadline_s = time.monotonic() + NO_WORKER_S
        try:
            while not (threads := sum(self._client.nthreads().values())):
                if time.monotonic() > deadline_s:
                    raise RunError(f"the cluster has had no worker for {NO_WORKER_S:g} s")
                time.sleep(0.5)
        except OSError as error:
            raise RunError(f"lost the Dask scheduler: {describe(error)}") from None
        return threads

    def _submit(self, job: Job) -> Any:
        files = tuple(input_files(job.scenario))
        if files not in self._bundles:
            # A task, unlike scattered data, is made again when the worker that held it dies.
            contents = {str(file): file.read_bytes() for file in files}
            self._bundles[files] = self._client.submit(_Bundle, _Bundle(contents))
        return self._client.submit(_execute, job, self._bundles[files], version("harvest-hil"), pure=False)


class _Bundle(dict[str, bytes]):
    """Files by their path on the user's computer. Dask would search a plain dict for tasks."""


def _collect(future: Any, job: Job, folder: Path) -> Done:
    try:
        done, outputs = future.result()
    except Exception as error:
        return job.broke(RunError(f"on the cluster: {type(error).__name__}: {describe(error)}"))
    for name in job.outputs:
        if name in outputs:
            (folder / name).write_bytes(outputs[name])
    return done


_thread = threading.local()


def _execute(job: Job, files: Mapping[str, bytes], theirs: str) -> tuple[Done, dict[str, bytes]]:
    """Each Dask thread keeps a process of its own, so that a controller cannot hang or kill the worker."""
    if theirs != version("harvest-hil"):
        raise RunError(f"this worker has harvest-hil {version('harvest-hil')}, not {theirs}")
    digest = hashlib.sha256(
        repr({name: hashlib.sha256(data).digest() for name, data in files.items()}).encode()
    )
    if getattr(_thread, "digest", None) != digest.digest():
        # Other files may hold other modules of the same names, so they get a new process too.
        if hasattr(_thread, "process"):
            _thread.process.close()
        multiprocessing.current_process().daemon = False  # A daemon may start no process.
        _thread.process, _thread.home, _thread.digest = (
            Processes(1),
            tempfile.TemporaryDirectory(),
            digest.digest(),
        )
        for name, content in files.items():
            _local(Path(name)).parent.mkdir(parents=True, exist_ok=True)
            _local(Path(name)).write_bytes(content)
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, name) for name in job.outputs}
        for path in paths.values():
            path.parent.mkdir(parents=True, exist_ok=True)
        scenario = Scenario.of(**map_paths(job.scenario.as_data(), _local, files))
        local_job = replace(job, scenario=scenario)
        ((_, done),) = _thread.process.run([(0, local_job)], Path(folder), lambda index, t_s: None)
        return done, {name: path.read_bytes() for name, path in paths.items() if path.exists()}


def _local(path: Path) -> Path:
    return Path(_thread.home.name, *path.parts[1:])
