"""harvest-hil sweep"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from harvest_hil.cli.options import parse_sets
from harvest_hil.cli.search_options import search_options
from harvest_hil.cli.start import head_start
from harvest_hil.errors import InputError


@click.command()
@search_options(usual=128, most=1_000_000)
@click.option("--grid", is_flag=True, help="The finest grid within the budget, not quasi-random points.")
@click.option(
    "--each",
    metavar="KEY=A,B",
    help="Share the budget among these values, such as compute profiles, and say how far each passes.",
)
def sweep(
    path: Path,
    budget: int,
    properties: bool,
    seed: int,
    controller: str | None,
    model: str | None,
    sets: Sequence[str],
    grid: bool,
    each: str | None,
    **options: Any,
) -> None:
    """Run a scenario all over its `vary:` ranges, and map its margins."""
    with head_start(options, budget):
        from harvest_hil.cli.search import load_one, run_search
        from harvest_hil.harness.report.sweep import FILES, report_sweep
        from harvest_hil.harness.search.campaign import Campaign
        from harvest_hil.harness.search.space import sweep_space
        from harvest_hil.harness.search.sweep import grid_levels, sweep_points

    space = sweep_space(load_one(path, controller, model, sets), properties, _choices(each) if each else ())
    levels = grid_levels(space, budget) if grid else None

    def work(campaign: Campaign) -> None:
        deque(campaign.explore(sweep_points(space, budget, levels, seed)), maxlen=0)

    def report(campaign: Campaign, whole: bool) -> tuple[list[str], int]:
        code = 3 if campaign.verdicts["error"] else int(campaign.verdicts["pass"] < len(campaign))
        return report_sweep(campaign, levels, whole), code

    totals = {"searching": levels ** len(space.axes) * (len(space.each) or 1) if levels else budget}
    raise SystemExit(run_search(space, FILES, totals, work, report, **options))


def _choices(each: str) -> list[dict[str, Any]]:
    key, _, values = each.partition("=")
    listed = parse_sets([f"{key}=[{values}]"])[key.strip()] if key.strip() else []
    if not listed or not all(isinstance(value, str | int | float) for value in listed):
        raise InputError(f"--each {each}: should be KEY=A,B with names or numbers")
    return [{key.strip(): value} for value in dict.fromkeys(listed)]
