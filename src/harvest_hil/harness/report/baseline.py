"""The baseline's part of the report, and its lines at the terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from harvest_hil.errors import InputError
from harvest_hil.harness.baseline import Baseline, differences
from harvest_hil.harness.jobs import Job
from harvest_hil.harness.report.html import Analysis, interval, render
from harvest_hil.harness.results import Result, read_results

NOTHING = "Nothing could be compared"


class BaselineAnalyst:
    def __init__(self, path: Path, jobs: Sequence[Job], out: Path | None) -> None:
        """Refuses, before anything has run, a baseline that could say nothing."""
        if out and path.resolve() == (out / "results.json").resolve():
            raise InputError(f"--out would replace the baseline {path}; choose another folder")
        earlier = read_results(path)[0]
        wanted = [(job.scenario.name, job.scenario.seed, job.scenario.controller_label) for job in jobs]
        # A file that could not be loaded has no seed, and is no run.
        had = [(run.scenario, run.seed, run.controller) for run in earlier if run.seed is not None]
        _refuse_repeats(had, str(path))
        _refuse_repeats(wanted, "this suite")
        self._baseline = Baseline(earlier)
        if jobs and not any(self._baseline.match(*names) for names in wanted):
            raise InputError(
                f"{NOTHING}: {path} has no finished run that pairs with any of these by scenario and seed"
            )

    def __call__(self, jobs: Sequence[Job], results: Sequence[Result], folder: Path) -> Analysis:
        metric, heading = next(iter(jobs[0].scenario.COMPARED.items()))
        pairs, changes = self._baseline.pairs(results, metric), self._baseline.changes(results, metric)
        failures = [
            f"{each.scenario} [{each.controller}]: "
            f"{metric} is up {interval(each.change_pct)} % on the baseline"
            for each in changes
            if each.regression
        ]
        lines = [f"Regression: {text}" for text in failures] or ["No regression against the baseline."]
        notes = differences(pairs)
        if not pairs:
            lines = failures = [f"{NOTHING}: no run has a {metric} both now and in the baseline."]
        elif unpaired := len(jobs) - len(pairs):
            notes.append(
                f"{unpaired} of {len(jobs)} runs are left out, for want of a {metric} now or before."
            )
        html = render("baseline.html", changes=changes, heading=heading, notes=notes)
        return Analysis("baseline", [asdict(each) for each in changes], html, [*lines, *notes], failures)


def _refuse_repeats(runs: Sequence[tuple[str, int, str]], source: str) -> None:
    for (scenario, seed, controller), count in Counter(runs).most_common(1):
        if count > 1:
            raise InputError(
                f"--baseline: {source} has {count} runs of {scenario} (seed {seed}) with {controller},"
                " so they cannot be paired; each needs its own scenario name, seed or controller title"
            )
