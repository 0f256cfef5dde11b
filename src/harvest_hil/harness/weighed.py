"""Judges finished hardware runs against samples that were weighed afterwards."""

from __future__ import annotations

import math
import pkgutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.harness.faults import Fault
from harvest_hil.harness.jobs import Done, Job
from harvest_hil.harness.requirements import Finding, Requirement, overall
from harvest_hil.harness.results import Result
from harvest_hil.harness.scenario import KINDS, Scenario
from harvest_hil.harness.tables import Table, read_table, same_text
from harvest_hil.harness.trace import Trace
from harvest_hil.outputs import OutputFolder

TIMES = ("t_s", "time_s")
SELECTORS = ("scenario", "seed", "controller")

Samples = Mapping[str, tuple[np.ndarray, np.ndarray]]
"""By signal: the times, in order, and the values."""


def judge_runs(
    folder: Path, results: Sequence[Result], samples: Path, out: OutputFolder, summaries: Sequence[str]
) -> tuple[list[Job], list[Done], list[Result]]:
    """Writes traces with the samples in them to `out`. Last come the runs that there was no judging."""
    runs = [result for result in results if result.terms and result.trace]
    if not runs:
        raise InputError(f"{folder} holds no run on real devices; a simulated run has its truth already")
    scenarios = [_scenario(run) for run in runs]
    signals = {signal for scenario in scenarios for signal in scenario.TRUTH}
    shared = _share_out(read_table(samples, {*TIMES, *SELECTORS, *signals}), runs, signals)
    names = [f"traces/{Path(str(run.trace)).name}" for run in runs]
    traces = [_trace(folder / name) for name in names]
    out.check([*summaries, *names])
    jobs, done = [], []
    for run, scenario, name, trace, weighed in zip(runs, scenarios, names, traces, shared, strict=True):
        for signal, (t_s, values) in weighed.items():
            trace[signal][np.minimum(np.round(t_s / scenario.ROW_S), len(trace["t_s"]) - 1).astype(int)] = (
                values
            )
        trace.write(out.claim(name))
        jobs.append(Job(scenario, run.bench, run.camera, Path(name).stem))
        done.append(Done(replace(_judge(run, scenario, weighed), trace=name, recording=None)))
    return jobs, done, [replace(r, trace=None, recording=None) for r in results if not (r.terms and r.trace)]


def _trace(path: Path) -> Trace:
    with suppress(ValueError):
        if "t_s" in (trace := Trace.read(path)):
            return trace
    raise InputError(f"{path}: not the trace as the run wrote it; has a spreadsheet saved over it?")


def _scenario(run: Result) -> Scenario:
    """Only what was stored. The files that the scenario named may be gone, and are never opened."""
    terms: Any = run.terms
    scenario: Scenario = pkgutil.resolve_name(KINDS[terms["kind"]]).model_construct(
        name=run.scenario,
        seed=run.seed,
        duration_s=terms["duration_s"],
        faults=tuple(map(Fault.model_validate, terms["faults"])),
        require=tuple(map(Requirement.model_validate, terms["require"])),
    )
    return scenario


def _share_out(table: Table, runs: Sequence[Result], signals: set[str]) -> list[Samples]:
    columns = {name: table.numbers(name, blanks=True) for name in table.columns if name in signals}
    if not columns:
        raise InputError(f"{table.path}: no column names a true signal, such as impurity_pct or loss_pct")
    times = table.numbers(next((name for name in TIMES if name in table.columns), TIMES[0]))
    selectors = {name: table.texts(name) for name in SELECTORS if name in table.columns}
    rows: list[list[int]] = [[] for _ in runs]
    for row, line in enumerate(table.lines):
        wanted = {name: same_text(cells[row]) for name, cells in selectors.items() if cells[row]}
        found = [
            i
            for i, run in enumerate(runs)
            if all(same_text(str(getattr(run, k))) == v for k, v in wanted.items())
        ]
        if len(found) != 1:
            problem = "could be of several runs; fill in scenario and seed" if found else "matches no run"
            titles = ", ".join(run.title for run in runs[:10])
            raise InputError(f"{table.path}:{line}: this sample {problem}; the runs are {titles}")
        if not 0 <= times[row] <= (end_s := runs[found[0]].sim_s):
            raise InputError(f"{table.path}:{line}: {times[row]:g} s is outside the run, 0 to {end_s:g} s")
        for name, values in columns.items():
            if name.endswith("_pct") and (values[row] < 0 or values[row] > 100):
                raise InputError(f"{table.path}:{line}: {name} should be from 0 to 100, not {values[row]:g}")
        rows[found[0]].append(row)
    shared: list[Samples] = []
    for taken in rows:
        pairs = {
            name: sorted((times[r], v[r]) for r in taken if not math.isnan(v[r]))
            for name, v in columns.items()
        }
        shared.append({name: tuple(np.transpose(each)) for name, each in pairs.items() if each})
    return shared


def _judge(run: Result, scenario: Scenario, samples: Samples) -> Result:
    findings = [
        _weigh(requirement, scenario, run.sim_s, *samples[requirement.signal])
        if requirement.signal in samples
        else finding
        for requirement, finding in zip(scenario.require, run.requirements, strict=True)
    ]
    means = {name: float(values.mean()) for name, (_, values) in samples.items() if name in run.metrics}
    verdict = "error" if run.error else overall(findings)
    return replace(run, verdict=verdict, requirements=findings, metrics={**run.metrics, **means})


def _weigh(
    requirement: Requirement, scenario: Scenario, reached_s: float, t_s: np.ndarray, values: np.ndarray
) -> Finding:
    """The samples are the signal: nothing is assumed about the time between them."""
    last_s = scenario.duration_s if requirement.to_s is None else requirement.to_s
    inside = (t_s >= requirement.begins_s(scenario.faults)) & (t_s <= last_s)
    if not inside.any():
        note = "no sample was taken in this window"
        return Finding(requirement.text, "not_exercised", None, requirement.signal, "weighed", note=note)
    # The window closes with its last sample, provided that the run lasted to the window's real end.
    end_s = t_s[inside][-1] if last_s < reached_s + scenario.ROW_S else math.inf
    open_ended = requirement.model_copy(update={"to_s": None})
    # A leading gap stands for the row spacing, which the check for a whole window reads off the first two.
    times, weighed = np.r_[-2, -1, t_s[inside]], np.r_[np.nan, np.nan, values[inside]]
    finding = open_ended.judge(times, weighed, scenario.faults, end_s, "weighed")
    count = int(inside.sum())
    return replace(finding, text=requirement.text, note=finding.note or f"{count} sample{'s' * (count > 1)}")
