"""The executor for the wall clock and the live page: one run at a time, in this process."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from harvest_hil.errors import RunError
from harvest_hil.harness.benches.rig import Bench
from harvest_hil.harness.jobs import Attend, Done, Job, execute

if TYPE_CHECKING:
    from harvest_hil.harness.executor import Progress


class Turns:
    """Once a run has broken on real devices, as by the emergency stop, no later run starts them again."""

    def __init__(self, bench: Bench, attend: Attend | None = None) -> None:
        self._bench, self._attend = bench, attend
        self._halted = False

    def run(
        self, jobs: Iterable[tuple[int, Job]], folder: Path, progress: Progress
    ) -> Generator[tuple[int, Done], None, None]:
        for index, job in jobs:
            if self._halted:
                raise RunError("not started, since an earlier run broke on real devices")
            done = execute(job, folder, partial(progress, index), self._bench, self._attend)
            self._halted = self._bench.real and done.result.cause == "run"
            yield index, done

    def close(self) -> None:
        """Each run cleans up after itself."""
