"""95 % intervals over seeds. Each value is one seed's, so paired runs stay together."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

RESAMPLES = 4000
MIN_BOOTSTRAP_SEEDS = 5


@dataclass(frozen=True)
class Interval:
    value: float
    low: float | None = None
    high: float | None = None
    """None with too few seeds."""


def mean_interval(values: np.ndarray, confidence: float = 0.95) -> Interval:
    """Student's t."""
    mean, n = float(values.mean()), len(values)
    if n < 2:
        return Interval(mean)
    half = float(stdtrit(n - 1, (1 + confidence) / 2) * values.std(ddof=1) / np.sqrt(n))
    return Interval(mean, mean - half, mean + half)


def ratio_interval(top: np.ndarray, bottom: np.ndarray) -> Interval | None:
    """A ratio of sums, with a percentile bootstrap. None where the divisor is not above zero."""
    if bottom.sum() <= 0:
        return None
    ratio, n = float(top.sum() / bottom.sum()), len(top)
    if n < MIN_BOOTSTRAP_SEEDS:
        return Interval(ratio)
    dice = np.random.default_rng(0)
    picks = (dice.integers(n, size=n) for _ in range(RESAMPLES))
    sums = np.array([(top[pick].sum(), bottom[pick].sum()) for pick in picks])
    if (sums[:, 1] <= 0).any():
        return Interval(ratio)
    return Interval(ratio, *np.percentile(sums[:, 0] / sums[:, 1], [2.5, 97.5]).tolist())
