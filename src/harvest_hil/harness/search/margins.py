"""Margins in different units, on one scale."""

from __future__ import annotations

import numpy as np

from harvest_hil.harness.results import Result

BROKEN = -1e6
"""The score of a run that broke, or of a failure that has no margin."""
UNINFORMED = 1e6
"""The score of a run in which no margin says how near a failure is."""
LEAST_SPREAD = 0.05


def margins_of(result: Result, count: int) -> np.ndarray:
    """One for each requirement; NaN where it has none. A broken run's stop short, so they mean nothing."""
    if result.error:
        return np.full(count, np.nan)
    return np.array([finding.margin for finding in result.requirements], float)


def spreads(margins: np.ndarray) -> np.ndarray:
    """How much each column moves from run to run. One that never moves gets a twentieth of its size."""
    table = np.ma.masked_invalid(margins)
    return np.ma.filled(np.maximum(table.std(axis=0), LEAST_SPREAD * abs(table.mean(axis=0))), 0.0)


def score(result: Result, scales: np.ndarray) -> float:
    """The worst margin, each in units of its own spread. It is negative only if the run failed or broke.

    A count that must stay at zero passes with a margin of zero in every run, and would hide all the others.
    """
    if result.error or any(f.verdict == "fail" and f.margin is None for f in result.requirements):
        return BROKEN
    pairs = zip(result.requirements, scales.tolist(), strict=True)
    scaled = [f.margin / (scale or 1) for f, scale in pairs if f.margin is not None and (f.margin or scale)]
    return min(scaled, default=UNINFORMED)
