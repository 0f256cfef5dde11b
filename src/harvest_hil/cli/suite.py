"""A suite at the terminal: progress while it runs, and a summary after."""

from __future__ import annotations

import shlex
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from harvest_hil.cli.options import scenario_changes
from harvest_hil.errors import InputError, describe
from harvest_hil.harness.benches.choose import choose_bench
from harvest_hil.harness.executor import Executor, open_executor
from harvest_hil.harness.jobs import Done, Job, Variant, load_scenarios, make_jobs
from harvest_hil.harness.journal import Journal
from harvest_hil.harness.maps import map_files, save_map
from harvest_hil.harness.mixed import Analyst, kind_by_kind, without_unfit_kinds
from harvest_hil.harness.report.html import number, summary_tables
from harvest_hil.harness.results import Group, Result, exit_code
from harvest_hil.harness.scenario import Scenario
from harvest_hil.harness.suite import SUMMARIES, run_jobs, write_summaries
from harvest_hil.outputs import OutputFolder, new_folder

if TYPE_CHECKING:
    from harvest_hil.harness.benches.peers import Peer
    from harvest_hil.stack.live.server import LivePage

COLOURS = {"pass": "green", "fail": "red", "error": "magenta", "not_exercised": "yellow"}


def run_suite(
    paths: Sequence[Path],
    bench: str,
    camera: str,
    model: str | None,
    sets: Sequence[str],
    seeds: int,
    min_pass: float,
    jobs: int | None,
    cluster: str | None,
    baseline: Path | None,
    record: bool,
    out: Path | None,
    controller: str | None = None,
    variants: Sequence[Variant] = (),
    analysts: Sequence[Analyst] = (),
    peer: Peer | None = None,
    page: LivePage | None = None,
    speed: float | None = None,
) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    chosen = choose_bench(bench, peer)
    showing = None
    if page:
        from harvest_hil.harness.live.showing import Showing  # Deferred: few runs are shown.

        if cluster or (jobs or 0) > 1:
            raise InputError(
                f"--live shows one run at a time, here, so it takes no --{'cluster' if cluster else 'jobs'}"
            )
        showing = Showing(page, chosen, speed, lambda words: click.echo(words, file=sys.stderr))

    def check_options(scenario: Scenario) -> None:
        if not chosen.lockstep:
            scenario.check_wall_clock()
        if variants:
            scenario.with_values(variants[0].changes)
        if model:
            scenario.with_values({"model": model}).plan().perceiver()

    loaded = load_scenarios(paths, scenario_changes(controller, model, sets))
    loaded = without_unfit_kinds(loaded, check_options)
    scenarios = [each for each in loaded if isinstance(each, Scenario)]
    unloaded = [
        Result(str(each[0]), None, "", bench, camera, "error", error=describe(each[1]), cause="input")
        for each in loaded
        if not isinstance(each, Scenario)
    ]
    for result in unloaded:
        click.echo(f"Error: {result.error}", err=True)
    # A typing slip is reported in a fresh folder, for CI's sake, but must not replace earlier results.
    if not scenarios and (out is None or (out / SUMMARIES[0]).exists()):
        return 2
    work = make_jobs(scenarios, seeds, bench, variants or [Variant({}, camera)], record)
    if camera == "surrogate":
        fit_surrogates(scenarios)
    if baseline:
        from harvest_hil.harness.report.baseline import BaselineAnalyst  # Deferred: it loads SciPy.

        analysts = [*analysts, kind_by_kind(BaselineAnalyst(baseline, work, out))]
    with open_executor(jobs, cluster, chosen) as executor:
        folder = OutputFolder(out or new_folder())
        folder.check([*SUMMARIES, *map_files(work)])
        with Journal(executor, folder) as journal:
            # A run that was shown may have been edited, so it is neither journalled nor taken from there.
            done = run_with_progress(work, folder, showing or journal)
            work = list(map(showing.as_run, work)) if showing else work
            done = [save_map(job, each, folder) for job, each in zip(work, done, strict=True)]
            results = [each.result for each in done]
            analyses = [found for each in analysts if work and (found := each(work, results, folder.root))]
            groups = write_summaries(folder, work, done, unloaded, min_pass, analyses)
            close_journal(journal, folder, whole=not any(each.abandoned for each in done))
    if scenarios:
        _summarise(groups, scenarios)
        for analysis in analyses:
            click.echo("\n".join(["", *analysis.lines]))
        click.echo(f"Report: {folder.root / 'report.html'}")
        if page:
            page.note(f"Report: {folder.root / 'report.html'}")
    return max(exit_code(groups), int(any(analysis.failures for analysis in analyses)))


def close_journal(journal: Journal, folder: OutputFolder, whole: bool) -> None:
    if journal.resumed:
        click.echo(
            f"{journal.resumed} runs were taken from the unfinished campaign in this folder.", err=True
        )
    if whole or not journal.count:
        journal.finish()
    else:
        click.echo(
            f"To go on from here, repeat the command with --out {shlex.quote(str(folder.root))}", err=True
        )


def run_with_progress(jobs: Sequence[Job], folder: OutputFolder, executor: Executor) -> list[Done]:
    console = Console(stderr=True, highlight=False, soft_wrap=True)
    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "{task.description}")
    names = {job.scenario.name for job in jobs}
    several = len({(job.scenario.name, job.scenario.controller_label) for job in jobs}) > len(names)
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(f"0/{len(jobs)} runs", total=sum(job.scenario.duration_s for job in jobs))
        reached_s: dict[int, float] = {}
        finished = count(1)

        def advance(index: int, t_s: float) -> None:
            bar.advance(task, t_s - reached_s.get(index, 0.0))
            reached_s[index] = t_s

        def finish(index: int, result: Result) -> None:
            advance(index, jobs[index].scenario.duration_s)
            bar.update(task, description=f"{next(finished)}/{len(jobs)} runs")
            title = f"{result.title} with {result.controller}" if several else result.title
            problems = "; ".join(result.problems())
            console.print(_verdict(result.verdict), Text(": ".join(filter(None, (title, problems)))))

        return run_jobs(jobs, folder, executor, advance, finish)


def fit_surrogates(scenarios: Sequence[Scenario]) -> None:
    """A user's model is fitted here, because a worker that took so long would be thought to have hung."""
    for scenario in scenarios:
        with suppress(InputError):  # Its runs will report it.
            scenario.fit_surrogate()


def _summarise(groups: Sequence[Group], scenarios: Sequence[Scenario]) -> None:
    console = Console(highlight=False)
    console.width = console.width if console.is_terminal else 160
    for place, kind in enumerate(summary_tables(groups, scenarios)):
        table = Table("Verdict", "Scenario", kind.under_test.capitalize(), box=None, padding=(0, 1, 0, 0))
        for heading in ("Passed", *kind.headline.values()):
            table.add_column(heading, justify="right")
        for group in kind.rows.values():
            first = group.runs[0]
            cells = (first.scenario, first.controller, f"{group.passed}/{len(group.runs)}")
            means = (number(group.mean(metric)) for metric in kind.headline)
            table.add_row(_verdict(group.verdict), *map(Text, cells), *means)
        if place:
            console.print()
        console.print(table)


def _verdict(verdict: str) -> Text:
    return Text(verdict, style=f"bold {COLOURS[verdict]}")
