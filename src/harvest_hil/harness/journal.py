"""Results written as they finish, so that a campaign which was interrupted can go on where it stopped."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, ValidationError

from harvest_hil.errors import InputError
from harvest_hil.harness.executor import Executor, Progress
from harvest_hil.harness.inputs import input_files, local_imports
from harvest_hil.harness.jobs import Done, Job
from harvest_hil.outputs import OutputFolder
from harvest_hil.stack.control.source_file import OUR_PACKAGES, holds_libraries, locate

NAME = "unfinished.jsonl"


class _Entry(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    key: str
    done: Done


class Journal:
    """An executor around another. A run is taken from the journal only if nothing that it rests on changed.

    Use it in a `with` block, and call `finish` once the campaign's own results are written.
    """

    def __init__(self, executor: Executor, out: OutputFolder) -> None:
        self.resumed = 0
        self._executor = executor
        self._package_stamp = cache(_package_stamp)
        self._path = out.claim(NAME)
        self._lock = FileLock(out.root / ".harvest-hil.lock")
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(f"another harvest-hil is writing to {out.root}") from None
        self._file = self._path.open("a+b")
        self._offsets = dict(self._index())
        self.count = len(self._offsets)
        self._file.write(b"\n")  # The last line may have been cut short.

    def __enter__(self) -> Journal:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(
        self, jobs: Iterable[tuple[int, Job]], folder: Path, progress: Progress
    ) -> Generator[tuple[int, Done], None, None]:
        keys: dict[int, str] = {}
        known: list[tuple[int, int]] = []

        def new_jobs() -> Iterator[tuple[int, Job]]:
            for index, job in jobs:
                key = _key(job, self._package_stamp)
                if key in self._offsets and all((folder / name).exists() for name in job.outputs):
                    known.append((index, self._offsets[key]))
                else:
                    keys[index] = key
                    yield index, job

        with closing(self._executor.run(new_jobs(), folder, progress)) as finishing:
            for index, done in finishing:
                key = keys.pop(index)
                # What real devices did on another day is not what they would do now.
                if done.result.verdict != "error" and done.result.bench in ("sim", "wire"):
                    self.count += 1
                    self._file.write(_Entry(key=key, done=done).model_dump_json().encode() + b"\n")
                    self._file.flush()
                yield from self._recall(known)
                yield index, done
        yield from self._recall(known)

    def finish(self) -> None:
        self._file.close()
        self._path.unlink()

    def close(self) -> None:
        self._file.close()
        self._lock.release()

    def _index(self) -> Iterator[tuple[str, int]]:
        offset = self._file.seek(0)
        for line in self._file:
            with suppress(ValidationError):
                yield _Entry.model_validate_json(line).key, offset
            offset += len(line)

    def _recall(self, known: list[tuple[int, int]]) -> Iterator[tuple[int, Done]]:
        while known:
            index, offset = known.pop()
            self._file.seek(offset)
            self.resumed += 1
            yield index, _Entry.model_validate_json(self._file.readline()).done


def _key(job: Job, package_stamp: Callable[[str], str]) -> str:
    data = job.scenario.as_data()
    module = str(data.get("controller", {}).get("name", "")).rpartition(":")[0]
    packages = (*OUR_PACKAGES, module.partition(".")[0])
    code = [package_stamp(name) for name in packages if name.isidentifier()]
    files = [_stamp(file) for file in input_files(job.scenario)]
    parts = (data, job.bench, job.camera, job.outputs, job.illustrate, code, files)
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _package_stamp(name: str) -> str:
    """Of its files and, for the user's own, of the modules beside it that they import."""
    places = locate(name)
    found = [file for place in places for file in (place.rglob("*") if place.is_dir() else [place])]
    files = [file for file in found if file.is_file() and "__pycache__" not in file.parts]
    if places and name not in OUR_PACKAGES and not holds_libraries(root := places[0].parent):
        for file in files:  # The list grows as it is read.
            files += set(local_imports(file, root)).difference(files)
    return hashlib.sha256(repr([_stamp(file) for file in sorted(files)]).encode()).hexdigest()


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns
