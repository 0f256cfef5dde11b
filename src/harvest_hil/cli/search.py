"""A search at the terminal: its scenario, its workers and its progress."""

from __future__ import annotations

import signal
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from harvest_hil.cli.options import scenario_changes
from harvest_hil.cli.suite import close_journal, fit_surrogates
from harvest_hil.errors import InputError, RunError
from harvest_hil.harness.benches.choose import choose_bench
from harvest_hil.harness.executor import open_executor
from harvest_hil.harness.journal import Journal
from harvest_hil.harness.scenario import Scenario
from harvest_hil.harness.search.campaign import Campaign
from harvest_hil.harness.search.space import Space
from harvest_hil.outputs import OutputFolder, new_folder


def load_one(path: Path, controller: str | None, model: str | None, sets: Sequence[str]) -> Scenario:
    """A key given with --set is no longer varied."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; a search takes one scenario file")
    changes, source = scenario_changes(controller, model, sets), f"{path} with the options given"
    scenario = Scenario.load(path).with_values(changes, source)
    if not scenario.vary:
        return scenario
    fixed = tuple(f"{key}." for key in changes if key not in ("controller", "vary"))
    vary = {key: ends for key, ends in scenario.vary.items() if not f"{key}.".startswith(fixed)}
    if not vary:
        raise InputError(f"{source}: --set fixes every key in vary, so nothing is left to explore")
    return Scenario.of(**{**scenario.as_data(), "vary": vary})


def run_search(
    space: Space,
    files: Sequence[str],
    totals: dict[str, int],
    work: Callable[[Campaign], None],
    report: Callable[[Campaign, bool], tuple[list[str], int]],
    bench: str,
    camera: str,
    jobs: int | None,
    cluster: str | None,
    out: Path | None,
) -> int:
    """`totals` is the most runs in each phase. `report` gives lines and an exit code."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    chosen = choose_bench(bench)
    if camera == "surrogate":
        fit_surrogates([space.base])
    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task, counts = bar.add_task("searching", total=totals["searching"]), Counter[str]()

    def advance(phase: str) -> None:
        counts[phase] += 1
        bar.update(task, description=phase, total=totals[phase], completed=counts[phase])
        if not console.is_terminal and counts[phase] % max(10, totals[phase] // 10) == 1:
            click.echo(f"{phase}: run {counts[phase]} of at most {totals[phase]}", err=True)

    with open_executor(jobs, cluster, chosen) as executor:
        folder = OutputFolder(out or new_folder())
        folder.check(files)
        with (
            Journal(executor, folder) as journal,
            closing(Campaign(space, journal, folder, bench, camera, advance)) as campaign,
        ):
            stop: BaseException | None = None
            try:
                with bar:
                    work(campaign)
            except (KeyboardInterrupt, RunError, InputError) as error:
                stop = error
            if len(campaign):
                lines, code = report(campaign, stop is None)
                click.echo("\n".join([*lines, f"Report: {folder.root / 'report.html'}"]))
            close_journal(journal, folder, whole=stop is None)
    if stop:
        raise stop
    return code
