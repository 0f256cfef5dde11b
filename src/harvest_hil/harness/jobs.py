"""From paths on a command line to the runs that they stand for, and from one of those to its result."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from harvest_hil.errors import InputError, account_for
from harvest_hil.harness.benches.rig import Bench
from harvest_hil.harness.kind import Picture
from harvest_hil.harness.recording import Recorder
from harvest_hil.harness.results import Result
from harvest_hil.harness.runner import Run
from harvest_hil.harness.scenario import Scenario
from harvest_hil.harness.twins import judge_properties
from harvest_hil.stack.record import Record


@dataclass(frozen=True)
class Job:
    scenario: Scenario
    bench: str
    camera: str
    stem: str | None = None
    """What its files are called. With none, it writes none."""
    illustrate: bool = False
    record: bool = False

    @property
    def trace(self) -> str | None:
        return self.stem and f"traces/{self.stem}.csv"

    @property
    def recording(self) -> str | None:
        return f"recordings/{self.stem}.mcap" if self.record else None

    @property
    def outputs(self) -> list[str]:
        return [name for name in (self.trace, self.recording) if name]

    def broke(self, error: BaseException) -> Done:
        scenario = self.scenario
        labels = (scenario.name, scenario.seed, scenario.controller_label, self.bench, self.camera)
        return Done(Result(*labels, verdict="error", **account_for(error)))


@dataclass(frozen=True)
class Variant:
    """One way to run every scenario."""

    changes: Mapping[str, Any]
    camera: str


@dataclass(frozen=True)
class Done:
    result: Result
    pictures: list[Picture] = field(default_factory=list)
    abandoned: bool = False
    """The campaign stopped before this run could finish."""


Watch = Callable[[Record], None]
Attend = Callable[[Job, Run], AbstractContextManager[Watch]]
"""Goes around a run, sees each of its steps, and may amend its scenario between them."""


def execute(
    job: Job,
    folder: Path,
    progress: Callable[[float], None],
    bench: Bench | None = None,
    attend: Attend | None = None,
) -> Done:
    """`progress` is given the simulated time at every step."""
    with ExitStack() as closing:
        try:
            run = Run(
                job.scenario, bench or job.bench, job.camera, None, job.illustrate, amendable=bool(attend)
            )
            watchers = [closing.enter_context(attend(job, run))] if attend else []
        except (Exception, KeyboardInterrupt) as error:
            return job.broke(error)
        if job.recording:
            watchers.append(closing.enter_context(Recorder(folder / job.recording, run.rig.plan)).add)

        def watch(record: Record) -> None:
            progress(record.inputs.t_s)
            for watcher in watchers:
                watcher(record)

        outcome = run.complete(watch)
    outcome = judge_properties(run.rig.scenario, outcome, lambda: progress(job.scenario.duration_s))
    if job.trace and outcome.trace:
        outcome.trace.write(folder / job.trace)
    return Done(replace(outcome.result, trace=job.trace, recording=job.recording), outcome.pictures)


def load_scenarios(
    paths: Iterable[Path], changes: Mapping[str, Any]
) -> list[Scenario | tuple[Path, InputError]]:
    """Every scenario under these files and folders, in order; or, for one that is bad, what is wrong."""
    loaded: dict[Path, Scenario | tuple[Path, InputError]] = {}
    for path in paths:
        files = _yaml_files(path) if path.is_dir() else [path]
        if not files:
            loaded[path] = path, InputError(f"{path}: no .yaml or .yml file in this folder")
        for file in files:
            try:
                scenario = Scenario.load(file)
                if path.is_dir() and (idle := [key for key in changes if not scenario.applies(key)]):
                    print(f"Left out {file}: it has no use for {idle[0]}.", file=sys.stderr)
                    continue
                loaded[file.resolve()] = scenario.with_values(changes, f"{file} with the options given")
            except InputError as error:
                loaded[file.resolve()] = file, error
    # A machine file may lie among the scenarios that name it.
    used = {file for each in loaded.values() if isinstance(each, Scenario) for file in each.files}
    found = [each for file, each in loaded.items() if file not in used]
    names: set[str] = set()
    return [
        each.model_copy(update={"name": _unique(each.name, "{} ({})", names)})
        if isinstance(each, Scenario)
        else each
        for each in found
    ]


def make_jobs(
    scenarios: Sequence[Scenario], seeds: int, bench: str, variants: Sequence[Variant], record: bool = False
) -> list[Job]:
    """Seeds count up from each scenario's own. The first of each gets pictures."""
    jobs = []
    stems: set[str] = set()
    for original, variant in product(scenarios, variants):
        scenario = original.with_values(variant.changes) if variant.changes else original
        name = slug(scenario.name) + (f"-{slug(scenario.controller_label)}" if len(variants) > 1 else "")
        for seed in range(scenario.seed, scenario.seed + seeds):
            seeded = scenario.model_copy(update={"seed": seed})
            stem = _unique(f"{name}-{seed}", "{}-{}", stems)
            jobs.append(Job(seeded, bench, variant.camera, stem, seed == scenario.seed, record))
    return jobs


def slug(name: str) -> str:
    """A file name that is safe anywhere: 40 characters, twice, fit in 255 bytes, whatever the script."""
    return re.sub(r"\W+", "-", name.casefold())[:40].strip("-") or "scenario"


def _yaml_files(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in (".yaml", ".yml")
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )


def _unique(name: str, pattern: str, taken: set[str]) -> str:
    candidate, count = name, 1
    while candidate in taken:
        count += 1
        candidate = pattern.format(name, count)
    taken.add(candidate)
    return candidate
