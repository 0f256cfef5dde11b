"""Whether a suite's cost is really worse than in an earlier results.json, on the same seeds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harvest_hil.harness.results import Result
from harvest_hil.harness.statistics import Interval, mean_interval

WHOLE_SUITE = "all scenarios"
FALSE_ALARM = 0.05
"""Two-sided, and shared among all the rows of a comparison."""
NEGLIGIBLE = 0.01
OBVIOUS = 0.25
"""Worse by this share on every seed is a regression, however few the seeds."""


@dataclass(frozen=True)
class Change:
    scenario: str
    controller: str
    pairs: int
    before: float
    after: float
    change_pct: Interval
    regression: bool


class Baseline:
    def __init__(self, results: Sequence[Result]) -> None:
        self._runs: dict[tuple[str, int | None], dict[str, Result]] = {}
        for result in results:
            self._runs.setdefault((result.scenario, result.seed), {})[result.controller] = result

    def match(self, scenario: str, seed: int | None, controller: str) -> Result | None:
        """The finished run with the same controller or, if there was only one, with that."""
        runs = self._runs.get((scenario, seed), {})
        run = next(iter(runs.values())) if len(runs) == 1 else runs.get(controller)
        return run if run and run.verdict != "error" else None

    def pairs(self, results: Sequence[Result], metric: str) -> list[tuple[Result, Result]]:
        """The earlier run and the new one, wherever both finished and have this metric."""
        found = [(self.match(run.scenario, run.seed, run.controller), run) for run in results]
        return [
            (earlier, run)
            for earlier, run in found
            if earlier and run.verdict != "error"
            if None not in (earlier.metrics.get(metric), run.metrics.get(metric))
        ]

    def changes(self, results: Sequence[Result], metric: str) -> list[Change]:
        """A row for each scenario, and one for all of them, in which small changes add up."""
        rows: dict[tuple[str, str], list[list[float | None]]] = {}
        for pair in self.pairs(results, metric):
            names = pair[1].scenario, pair[1].controller
            rows.setdefault(names, []).append([run.metrics[metric] for run in pair])
        changes = list(rows.items())
        for controller in dict.fromkeys(controller for _, controller in rows):
            each = [pairs for (_, name), pairs in rows.items() if name == controller]
            if len(each) > 1:
                changes.append(((WHOLE_SUITE, controller), [pair for pairs in each for pair in pairs]))
        return [_change(*names, np.array(pairs), len(changes)) for names, pairs in changes]


def differences(pairs: Sequence[tuple[Result, Result]]) -> list[str]:
    """What else changed that would move the cost, each said once."""
    found = []
    for earlier, run in pairs:
        found += [
            f"The {key} was {before} in the baseline, and is {after} now."
            for key in ("camera", "bench")
            if (before := getattr(earlier, key)) != (after := getattr(run, key))
        ]
        if not math.isclose(earlier.sim_s, run.sim_s):
            found.append(
                f"{run.scenario} lasted {earlier.sim_s:g} s in the baseline, and {run.sim_s:g} s now."
            )
    return list(dict.fromkeys(found))


def _change(scenario: str, controller: str, pairs: np.ndarray, rows: int) -> Change:
    # Costs scatter in proportion to their size, so the test is on the logarithm of their ratio.
    logs = np.log((pairs[:, 1] + 1e-9) / (pairs[:, 0] + 1e-9))
    log = mean_interval(logs, 1 - FALSE_ALARM / rows)
    shares = [None if x is None else 100 * float(np.expm1(min(x, 50))) for x in (log.low, log.high)]
    change_pct = Interval(100 * float(np.expm1(log.value)), *shares)
    clear = log.low is not None and log.low > 0 and change_pct.value > 100 * NEGLIGIBLE
    before, after = pairs.mean(axis=0).tolist()
    regression = clear or bool(logs.min() > np.log1p(OBVIOUS))
    return Change(scenario, controller, len(pairs), before, after, change_pct, regression)
