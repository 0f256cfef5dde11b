"""A search's runs: sent to an executor, and kept on disk so that memory does not grow with their number."""

from __future__ import annotations

import csv
import json
import tempfile
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter

from harvest_hil.errors import InputError
from harvest_hil.harness.executor import Executor
from harvest_hil.harness.jobs import Done, Job
from harvest_hil.harness.results import FORMAT, Result
from harvest_hil.harness.scenario import Scenario
from harvest_hil.harness.search.space import Point, Space, spell
from harvest_hil.harness.tables import inert
from harvest_hil.outputs import OutputFolder

_entry = TypeAdapter(tuple[dict[str, Any], Result])


class Campaign:
    """Iterating over it gives each point that was explored, with its result, in the order of asking."""

    def __init__(
        self,
        space: Space,
        executor: Executor,
        out: OutputFolder,
        bench: str = "sim",
        camera: str = "surrogate",
        advance: Callable[[str], None] = lambda phase: None,
    ) -> None:
        """`advance` is told the phase whenever a run has finished."""
        self.space, self.out, self.bench, self.camera = space, out, bench, camera
        self.verdicts: Counter[str] = Counter()
        self._executor, self._advance = executor, advance
        self._spool = tempfile.TemporaryFile(dir=out.root)  # noqa: SIM115 (`close` does it)
        self._offsets = array("q")

    def explore(self, points: Iterable[Point]) -> Iterator[tuple[int, Result]]:
        """Runs and records them, and gives each one's number and result as it finishes."""
        running: dict[int, Point] = {}

        def jobs() -> Iterator[tuple[int, Job]]:
            for number, running[number] in enumerate(points, len(self._offsets)):
                self._offsets.append(-1)
                yield number, Job(self.space.scenario(running[number]), self.bench, self.camera)

        for number, done in self._finish(jobs(), "searching"):
            offset = self._spool.seek(0, 2)
            self._spool.write(_entry.dump_json((dict(running.pop(number)), done.result)) + b"\n")
            self._offsets[number] = offset
            self.verdicts[done.result.verdict] += 1
            yield number, done.result

    def run(self, scenario: Scenario, phase: str, camera: str | None = None, stem: str | None = None) -> Done:
        """One run that is no part of the record. With `stem`, it leaves a trace."""
        job = Job(scenario, self.bench, camera or self.camera, stem, illustrate=bool(stem))
        for name in job.outputs:
            self.out.claim(name)
        ((_, done),) = self._finish([(0, job)], phase)
        return done

    def __len__(self) -> int:
        return len(self._offsets) - self._offsets.count(-1)

    def __getitem__(self, number: int) -> tuple[Point, Result]:
        self._spool.seek(self._offsets[number])
        return _entry.validate_json(self._spool.readline())

    def __iter__(self) -> Iterator[tuple[int, Point, Result]]:
        return ((number, *self[number]) for number, offset in enumerate(self._offsets) if offset >= 0)

    def write_results(self, **extras: Any) -> None:
        """results.json as `run` writes it, with each run's `inputs` too."""
        head = json.dumps({"format": FORMAT, **extras}, indent=1, allow_nan=False).removesuffix("\n}")
        with self.out.claim("results.json").open("w", encoding="utf-8") as file:
            file.write(head + ',\n "runs": [')
            for i, (_, point, result) in enumerate(self):
                run = json.dumps({**asdict(result), "inputs": point}, allow_nan=False)
                file.write(f"{',' if i else ''}\n  {run}")
            file.write("\n ]\n}\n")

    def write_table(self, name: str) -> None:
        space = self.space
        keys = [*(axis.key for axis in space.axes), *space.slots, *(space.each[0] if space.each else ())]
        metrics = list(dict.fromkeys(metric for _, _, result in self for metric in result.metrics))
        margins = [f"margin of {requirement.text}" for requirement in space.base.require]
        with self.out.claim(name).open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file)
            table.writerow(["run", *keys, "verdict", *margins, *metrics, "error"])
            for number, point, result in self:
                found: Sequence[Any] = [None if result.error else f.margin for f in result.requirements]
                numbers = [*(found or [None] * len(margins)), *map(result.metrics.get, metrics)]
                cells = ["" if value is None else f"{value:.6g}" for value in numbers]
                inputs = [inert(v) if isinstance(v, str) else spell(v) for v in map(point.get, keys)]
                table.writerow([number + 1, *inputs, result.verdict, *cells, inert(result.error)])

    def close(self) -> None:
        self._spool.close()

    def _finish(self, jobs: Iterable[tuple[int, Job]], phase: str) -> Iterator[tuple[int, Done]]:
        with closing(self._executor.run(jobs, self.out.root, lambda number, t_s: None)) as finishing:
            for number, done in finishing:
                if done.result.cause == "interrupt":
                    raise KeyboardInterrupt
                if done.result.cause == "input":
                    raise InputError(done.result.error)
                self._advance(phase)
                yield number, done
