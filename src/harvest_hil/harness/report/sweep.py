"""A sweep's files, and its lines at the terminal."""

from __future__ import annotations

from dataclasses import asdict

import numpy as np

from harvest_hil.harness.report.html import number
from harvest_hil.harness.report.search import tally, write_junit, write_page
from harvest_hil.harness.report.search_charts import response_chart
from harvest_hil.harness.search.campaign import Campaign
from harvest_hil.harness.search.sweep import Response, reaches, survey
from harvest_hil.harness.suite import SUMMARIES

TABLE = "sweep.csv"
FILES = (*SUMMARIES, TABLE)
MAX_CHARTS = 8
NOTABLE = 0.05


def report_sweep(campaign: Campaign, levels: int | None, whole: bool) -> list[str]:
    found, (tallies, broken), axes = survey(campaign), tally(campaign), campaign.space.axes
    alternatives = reaches(campaign)
    campaign.write_table(TABLE)
    campaign.write_results(
        sweep={
            "method": "grid" if levels else "quasi-random",
            "complete": whole,
            "ranges": {axis.key: [axis.low, axis.high] for axis in axes},
            "verdicts": campaign.verdicts,
            "influence": {response.text: response.influence for response in found.responses},
            "each": [asdict(each) for each in alternatives],
        }
    )
    write_junit(campaign, {each.text: each.problem for each in tallies}, broken if whole else "interrupted")
    # Those that fail most come first, and one that never moves has nothing to show.
    moving = [each for each in found.responses if len(np.unique(each.values[np.isfinite(each.values)])) > 1]
    moving.sort(key=lambda each: -int(np.count_nonzero(each.values < 0)) * each.is_margin)
    write_page(
        campaign,
        "sweep.html",
        levels=levels,
        whole=whole,
        tallies=tallies,
        alternatives=alternatives,
        broken=broken,
        charts=[(each, response_chart(axes, found.inputs, each, levels)) for each in moving[:MAX_CHARTS]],
        worst=[(run + 1, *campaign[run]) for run in found.worst],
    )
    lines = [f"{campaign.verdicts['pass']} of {len(campaign)} runs passed."]
    lines += [f"{campaign.verdicts['error']} broke. The first: {broken}"] if broken else []
    for each, response in zip(tallies, found.responses, strict=False):
        unexercised = each.verdicts["not_exercised"]
        parts = [f"fails in {each.verdicts['fail']}", f"least margin {number(each.least_margin)}"]
        parts += [f"not exercised in {unexercised}"] if unexercised else []
        lines += [f"{each.text}: {', '.join(parts)}", *_influence(response)]
    for response in found.responses[len(tallies) :]:
        if np.isfinite(response.values).any():
            low, high = np.nanmin(response.values), np.nanmax(response.values)
            lines += [f"{response.text}: from {number(low)} to {number(high)}", *_influence(response)]
    for reach in alternatives:
        passed = f"{reach.passed} of {reach.runs} passed"
        if reach.up_to is not None:
            passed += f", all with {axes[0].key} up to {reach.up_to:g}"
        lines += [f"{reach.choice}: {passed}", *([f"  {reach.then}"] if reach.then else [])]
    return lines


def _influence(response: Response) -> list[str]:
    shares = [f"{key} {share:.0%}" for key, share in (response.influence or {}).items() if share >= NOTABLE]
    return [f"  moved by {', '.join(shares)}"] if shares else []
