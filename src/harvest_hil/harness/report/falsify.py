"""A hunt's files, and its lines at the terminal."""

from __future__ import annotations

import shlex
from dataclasses import asdict
from pathlib import Path

from harvest_hil.harness.properties import Property
from harvest_hil.harness.report.charts import run_chart
from harvest_hil.harness.report.html import number
from harvest_hil.harness.report.search import Tally, tally, write_junit, write_page
from harvest_hil.harness.report.search_charts import hunt_chart
from harvest_hil.harness.scenario_file import COUNTEREXAMPLE, run_command, scenario_text
from harvest_hil.harness.search.campaign import Campaign
from harvest_hil.harness.search.falsify import TRACES, Hunt, shows_a_fault
from harvest_hil.harness.suite import SUMMARIES
from harvest_hil.harness.trace import Trace

TABLE = "search.csv"
FILES = (*SUMMARIES, TABLE, COUNTEREXAMPLE, *(f"traces/{stem}.csv" for stem in TRACES))


def save_counterexample(campaign: Campaign, hunt: Hunt) -> None:
    assert hunt.counterexample is not None
    command = run_command(Path(COUNTEREXAMPLE), campaign.bench, _camera(campaign, hunt))
    problems = hunt.shown.result.problems() if hunt.shown else []
    comment = "\n".join(["Found by harvest-hil falsify. To see it fail:", f"  {command}", *problems])
    hunt.counterexample.save(campaign.out.claim(COUNTEREXAMPLE), comment, replace=True)


def report_hunt(campaign: Campaign, hunt: Hunt, whole: bool) -> tuple[list[str], int]:
    """Gives the lines for the terminal, and the exit code."""
    (tallies, broken), found, shown = tally(campaign), hunt.counterexample, hunt.shown
    path = campaign.out.root / COUNTEREXAMPLE
    command = run_command(path, campaign.bench, _camera(campaign, hunt))
    notes = _found(campaign, hunt) if found else _not_found(campaign, tallies, path)
    if found:
        save_counterexample(campaign, hunt)
    campaign.write_table(TABLE)
    campaign.write_results(
        falsify={
            "complete": whole,
            "ranges": {axis.key: [axis.low, axis.high] for axis in campaign.space.axes},
            "first_failure_run": hunt.first_failure,
            "shrink_runs": hunt.shrink_runs,
            "counterexample": found and COUNTEREXAMPLE,
            "command": found and command,
            "confirmed_with_pixels": hunt.confirmed,
            "oracle_passes": hunt.oracle and hunt.oracle.verdict == "pass",
            "result": shown and asdict(shown.result),
            "pixels": hunt.pixels and asdict(hunt.pixels),
            "oracle": hunt.oracle and asdict(hunt.oracle),
        }
    )
    failures = {
        each.text: each.problem if each.verdicts["fail"] or each.never_exercised else None for each in tallies
    }
    write_junit(campaign, failures, broken if whole else "interrupted")
    chart = None
    if found and shown and shown.result.trace and shown.result.sim_s:
        chart = run_chart(found, shown.result, Trace.read(campaign.out.root / shown.result.trace))
    checks = [shown and shown.result, None if hunt.confirmed else hunt.pixels, hunt.oracle]
    write_page(
        campaign,
        "falsify.html",
        hunt=hunt,
        whole=whole,
        tallies=tallies,
        notes=notes,
        command=command,
        keys=found and scenario_text(found, lambda file: Path(file.name)),
        checks=[each for each in checks if each],
        chart=chart,
        progress=hunt_chart(hunt.scores),
    )
    if found:
        code = 1 if not shown or shows_a_fault(shown.result) or not shown.result.error else 3
        return [*notes, f"To see it fail: {command}"], code
    return notes, int(any(failures.values()))


def _camera(campaign: Campaign, hunt: Hunt) -> str:
    return "pixels" if hunt.confirmed else campaign.camera


def _not_found(campaign: Campaign, tallies: list[Tally], path: Path) -> list[str]:
    lines = [
        f"No counterexample in {len(campaign)} runs."
        if not campaign.verdicts["fail"]
        else "Some runs failed."
    ]
    for each in tallies:
        if each.never_exercised:
            lines.append(f"Never exercised: {each.problem}")
        else:
            lines.append(f"{each.text}: least margin {number(each.least_margin)}")
    if path.exists():
        lines.append(f"{shlex.quote(str(path))} is from an earlier search.")
    return lines


def _found(campaign: Campaign, hunt: Hunt) -> list[str]:
    found = hunt.counterexample
    assert found is not None
    faults = f"{len(found.faults)} fault{'' if len(found.faults) == 1 else 's'}"
    lines = [
        f"Run {hunt.first_failure} failed. After {hunt.shrink_runs} runs of shrinking, "
        f"the counterexample lasts {found.duration_s:g} s and has {faults}."
    ]
    if hunt.shown:
        lines += hunt.shown.result.problems() or [
            "It passed when run again: the controller is not repeatable."
        ]
    if hunt.confirmed:
        lines.append("It fails with pixels too.")
    elif hunt.pixels and hunt.pixels.error:
        lines.append(f"The run with pixels broke, so it is not confirmed: {hunt.pixels.error}")
    elif hunt.pixels:
        lines.append(f"It does not fail with pixels, only with the {campaign.camera} camera.")
    if hunt.oracle and hunt.oracle.verdict == "pass":
        lines.append("The oracle passes there, so a better controller could.")
    elif hunt.oracle and all(isinstance(each, Property) for each in found.require):
        lines.append(
            "The oracle does not pass there either, but this failure is in the controller's own conduct."
        )
    elif hunt.oracle:
        lines.append(
            "The oracle does not pass there either: the conditions may be at fault, not the controller."
        )
    return lines
