"""Search for a failure, shrink it, and ask whether it is real and whose it is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from harvest_hil.harness.jobs import Done
from harvest_hil.harness.results import Result
from harvest_hil.harness.scenario import Scenario
from harvest_hil.harness.search.campaign import Campaign
from harvest_hil.harness.search.margins import margins_of, score, spreads
from harvest_hil.harness.search.proposer import OPENING, Proposer
from harvest_hil.harness.search.shrink import Case, Shrinker, size_of_bound

BATCH = 4
DEEPEN = 48
"""The most runs after the first failure in which to find a clear one: a marginal one hardly shrinks."""
DEEP = 0.4
"""A failure is clear when it is outside its bound by this share of the bound."""
SHRINK_RUNS = 80
TRACES = ("counterexample", "pixels", "oracle")


@dataclass
class Hunt:
    """Filled in as the work goes on, so that an interrupt loses nothing."""

    scores: list[float] = field(default_factory=list)
    counterexample: Scenario | None = None
    shrink_runs: int = 0
    shown: Done | None = None
    """The counterexample's own run, with pixels if it fails with them."""
    pixels: Result | None = None
    """Where the search did without them."""
    oracle: Result | None = None

    @property
    def first_failure(self) -> int | None:
        """Counted from 1."""
        return next((i for i, value in enumerate(self.scores, 1) if value < 0), None)

    @property
    def worst(self) -> int:
        return int(np.argmin(self.scores))

    @property
    def confirmed(self) -> bool | None:
        return shows_a_fault(self.pixels) if self.pixels else None


def shows_a_fault(result: Result) -> bool:
    """A controller that raises or returns nonsense is found out; any other error is the bench's."""
    return result.verdict == "fail" or (result.error or "").startswith("the controller")


def search(
    campaign: Campaign, proposer: Proposer, hunt: Hunt, budget: int, batch: int = BATCH, deepen: int = DEEPEN
) -> None:
    """A batch is proposed whole and scored in order, so the number of workers changes nothing."""
    count, scales = len(campaign.space.base.require), None
    while (left := min(budget, (hunt.first_failure or budget) + deepen) - len(hunt.scores)) > 0:
        points = [proposer.ask() for _ in range(min(left, batch if hunt.scores else max(batch, OPENING)))]
        results = [result for _, result in sorted(campaign.explore(points), key=lambda each: each[0])]
        if scales is None:
            scales = spreads(np.array([margins_of(result, count) for result in results]))
        scores = [score(result, scales) for result in results]
        hunt.scores += scores
        if any(_fails_clearly(result, campaign.space.base) for result in results):
            return
        proposer.tell(scores)


def _fails_clearly(result: Result, scenario: Scenario) -> bool:
    return bool(result.error) or any(
        finding.verdict == "fail"
        and (finding.margin is None or -finding.margin >= DEEP * size_of_bound(asked))
        for asked, finding in zip(scenario.require, result.requirements, strict=True)
    )


def pursue(campaign: Campaign, hunt: Hunt, shrink_runs: int, keep: Callable[[], None]) -> None:
    """Turns the worst run into a counterexample. `keep` is called whenever that changes."""
    space = campaign.space
    point, result = campaign[hunt.worst]
    index = None if result.error else _worst_failed(campaign, result)

    def adopt(scenario: Scenario) -> Scenario:
        hunt.counterexample = scenario
        keep()
        return scenario

    adopt(Case.of(point, result, index).scenario(space))
    if not shows_a_fault(result):
        hunt.shown = Done(result)  # Each further try of a run that hung would take minutes.
        return
    shrinker = Shrinker(space, point, result, index, lambda each: campaign.run(each, "shrinking").result)
    stages = [case.scenario(space) for case in shrinker.shrink(shrink_runs)]
    shrunk = adopt(stages[0])
    hunt.shrink_runs = shrinker.runs
    if campaign.camera != "pixels":
        for scenario, _ in groupby(stages):
            done = campaign.run(scenario, "confirming", "pixels", "pixels")
            hunt.pixels = done.result
            if hunt.confirmed:
                hunt.shown, shrunk = done, adopt(scenario)
                break
    hunt.shown = hunt.shown or campaign.run(shrunk, "confirming", stem="counterexample")
    if changes := shrunk.envelope().oracle:
        # Where the controller broke, the question is only whether the oracle gets through.
        changes = {**changes, "require": []} if result.error else changes
        hunt.oracle = campaign.run(shrunk.with_values(changes), "confirming", stem="oracle").result


def _worst_failed(campaign: Campaign, result: Result) -> int:
    count = len(result.requirements)
    scales = spreads(np.array([margins_of(each, count) for _, _, each in campaign]))
    depths = {
        i: -np.inf if finding.margin is None else finding.margin / (scales[i] or 1)
        for i, finding in enumerate(result.requirements)
        if finding.verdict == "fail"
    }
    return min(depths, key=depths.__getitem__)
