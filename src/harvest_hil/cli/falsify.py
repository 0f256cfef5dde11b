"""harvest-hil falsify"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from harvest_hil.cli.search_options import search_options
from harvest_hil.cli.start import head_start
from harvest_hil.errors import InputError


@click.command()
@search_options(usual=200, most=10_000)
@click.option(
    "--faults",
    type=click.IntRange(0, 10),
    metavar="N",
    help="Passing faults to add to each run. Default: 3 if the file has no vary, faults or require.",
)
@click.option(
    "--shrink",
    type=click.IntRange(0, 10_000),
    metavar="N",
    help="The most runs for shrinking a failure, besides the budget. Default: 80.",
)
@click.option(
    "--batch",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Runs proposed at once, so the most workers that it keeps busy. Default: 4.",
)
def falsify(
    path: Path,
    budget: int,
    properties: bool,
    seed: int,
    controller: str | None,
    model: str | None,
    sets: Sequence[str],
    faults: int | None,
    shrink: int | None,
    batch: int | None,
    **options: Any,
) -> None:
    """Hunt for a run that fails, and shrink it to counterexample.yaml.

    A scenario that requires nothing is held to the ready-made properties.
    """
    with head_start(options, min(budget, batch or 2)):
        from harvest_hil.cli.search import load_one, run_search
        from harvest_hil.harness.report.falsify import FILES, report_hunt, save_counterexample
        from harvest_hil.harness.search.campaign import Campaign
        from harvest_hil.harness.search.falsify import BATCH, SHRINK_RUNS, Hunt, pursue, search
        from harvest_hil.harness.search.proposer import Proposer
        from harvest_hil.harness.search.space import falsify_space

    if options["out"] and path.resolve() in [(options["out"] / name).resolve() for name in FILES]:
        raise InputError(f"--out would replace {path}; choose another folder")
    space = falsify_space(load_one(path, controller, model, sets), properties, faults)
    proposer, hunt, shrink_runs = Proposer(space, seed), Hunt(), SHRINK_RUNS if shrink is None else shrink

    def work(campaign: Campaign) -> None:
        search(campaign, proposer, hunt, budget, batch or BATCH)
        if hunt.first_failure:
            pursue(campaign, hunt, shrink_runs, lambda: save_counterexample(campaign, hunt))

    def report(campaign: Campaign, whole: bool) -> tuple[list[str], int]:
        return report_hunt(campaign, hunt, whole)

    totals = {"searching": budget, "shrinking": shrink_runs, "confirming": 5}
    raise SystemExit(run_search(space, FILES, totals, work, report, **options))
