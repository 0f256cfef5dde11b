"""The baseline's part of the report, and its lines at the terminal."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from harvest_hil.errors import InputError
from harvest_hil.harness.baseline import Baseline
from harvest_hil.harness.jobs import Job
from harvest_hil.harness.report.html import Analysis, interval, render
from harvest_hil.harness.results import Result, read_results


class BaselineAnalyst:
    def __init__(self, path: Path, jobs: Sequence[Job], out: Path | None) -> None:
        """Refuses, before anything has run, a baseline that could say nothing."""
        if out and path.resolve() == (out / "results.json").resolve():
            raise InputError(f"--out would replace the baseline {path}; choose another folder")
        self._baseline = Baseline(read_results(path)[0])
        scenarios = [job.scenario for job in jobs]
        self._unpaired = sum(not self._baseline.match(s.name, s.seed, s.controller_label) for s in scenarios)
        if jobs and self._unpaired == len(jobs):
            raise InputError(f"{path} has no finished run with the scenario name and seed of any of these")

    def __call__(self, jobs: Sequence[Job], results: Sequence[Result], folder: Path) -> Analysis:
        metric, heading = next(iter(jobs[0].scenario.COMPARED.items()))
        changes = self._baseline.changes(results, metric)
        failures = [
            f"{each.scenario} [{each.controller}]: "
            f"{metric} is up {interval(each.change_pct)} % on the baseline"
            for each in changes
            if each.regression
        ]
        lines = [f"Regression: {text}" for text in failures] or ["No regression against the baseline."]
        if self._unpaired:
            lines.append(f"{self._unpaired} of {len(jobs)} runs have no partner in the baseline.")
        html = render("baseline.html", changes=changes, heading=heading, unpaired=self._unpaired)
        return Analysis("baseline", [asdict(each) for each in changes], html, lines, failures)
