"""A suite of several kinds, given an option that only some of them can take."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from harvest_hil.errors import InputError, describe
from harvest_hil.harness.jobs import Job
from harvest_hil.harness.report.html import Analysis
from harvest_hil.harness.results import Result
from harvest_hil.harness.scenario import Scenario

Loaded = Scenario | tuple[Path, InputError]
Analyst = Callable[[Sequence[Job], Sequence[Result], Path], Analysis | None]


def without_unfit_kinds(loaded: Sequence[Loaded], check: Callable[[Scenario], None]) -> list[Loaded]:
    """Leaves out the kinds for which `check` raises. If that is all of them, their runs will report it."""
    scenarios = [each if isinstance(each, Scenario) else _as_written(each[0]) for each in loaded]
    kinds = {scenario.kind: scenario for scenario in scenarios if scenario}
    refusals = {}
    for kind, scenario in kinds.items() if len(kinds) > 1 else ():
        try:
            check(scenario)
        except InputError as error:
            refusals[kind] = describe(error)
    if len(refusals) == len(kinds):
        return list(loaded)
    for kind, why in refusals.items():
        print(f"Left out every scenario of kind {kind}: {why}", file=sys.stderr)
    return [each for each, s in zip(loaded, scenarios, strict=True) if not (s and s.kind in refusals)]


def kind_by_kind(analyst: Analyst) -> Analyst:
    """For an analyst whose data is a list. Each kind has its own cost; one with no data is only mentioned."""

    def analyse(jobs: Sequence[Job], results: Sequence[Result], folder: Path) -> Analysis | None:
        parts = {}
        for kind in dict.fromkeys(job.scenario.kind for job in jobs):
            own = [i for i, job in enumerate(jobs) if job.scenario.kind == kind]
            if found := analyst([jobs[i] for i in own], [results[i] for i in own], folder):
                parts[kind] = found
        telling = [part for part in parts.values() if part.data]
        if len(parts) < 2 or not telling:
            return next(iter(parts.values()), None)
        return replace(
            telling[0],
            data=[row for part in telling for row in part.data],
            html="".join(part.html for part in telling),
            lines=[f"{kind}: {line}" for kind, part in parts.items() for line in part.lines],
            failures=[text for part in telling for text in part.failures],
        )

    return analyse


def _as_written(file: Path) -> Scenario | None:
    """A file that did not load may have failed only because of an option."""
    try:
        return Scenario.load(file)
    except InputError:
        return None
