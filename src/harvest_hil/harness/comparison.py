"""Controllers side by side, on the same seeds of the same scenarios."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harvest_hil.harness.results import Result
from harvest_hil.harness.statistics import Interval, mean_interval, ratio_interval

FLOOR, CEILING = "fixed", "oracle"
"""The gap that a controller closes lies between these two."""
PERFECT = "{}, perfect camera"


@dataclass(frozen=True)
class Standing:
    controller: str
    metrics: Mapping[str, Interval]
    against_first: Mapping[str, Interval]
    """Paired differences from the first controller named."""
    gap_closed: Interval | None
    cost_of_perception: Mapping[str, Interval]
    """Paired differences from the same controller with a perfect camera."""


@dataclass(frozen=True)
class Comparison:
    seeds: int
    pairs_left_out: int
    """Seeds of a scenario in which some controller's run broke. They are left out for all."""
    standings: Sequence[Standing]


def compare(results: Sequence[Result], metrics: Sequence[str]) -> Comparison | None:
    """`results` has every controller on every seed, in order. The first of `metrics` is the cost."""
    runs: dict[str, dict[str, list[Result]]] = {}
    for result in results:
        runs.setdefault(result.controller, {}).setdefault(result.scenario, []).append(result)
    # Axes: controller, scenario, seed, metric.
    table = np.array(
        [[[_row(run, metrics) for run in seeds] for seeds in by.values()] for by in runs.values()], float
    )
    whole = ~np.isnan(table[..., 0]).any(axis=0)
    if not whole.any():
        return None
    masked = np.ma.masked_invalid(np.where(whole[None, :, :, None], table, np.nan))
    by_seed = dict(zip(runs, masked.mean(axis=1).filled(np.nan)[:, whole.any(axis=0)], strict=True))

    def intervals(values: np.ndarray) -> dict[str, Interval]:
        columns = zip(metrics, values.T, strict=True)
        return {metric: mean_interval(column) for metric, column in columns if np.isfinite(column).all()}

    def gap(values: np.ndarray) -> Interval | None:
        if FLOOR not in by_seed or CEILING not in by_seed:
            return None
        floor = by_seed[FLOOR][:, 0]
        return ratio_interval(floor - values[:, 0], floor - by_seed[CEILING][:, 0])

    first = next(iter(by_seed.values()))
    standings = [
        Standing(
            name,
            intervals(values),
            {} if values is first else intervals(values - first),
            gap(values),
            intervals(values - by_seed[PERFECT.format(name)]) if PERFECT.format(name) in by_seed else {},
        )
        for name, values in by_seed.items()
    ]
    return Comparison(len(first), int((~whole).sum()), standings)


def _row(run: Result, metrics: Sequence[str]) -> list[float | None]:
    return [None if run.verdict == "error" else run.metrics.get(metric) for metric in metrics]
