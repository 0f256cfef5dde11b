"""The line-transect method: stretch a tape across the rows, and count the marks that have straw under them.

The steps are those of University of Missouri Extension G1570. The reader here never misjudges a mark, and
picks places at random, so the only error is that of sampling.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from harvest_sim.field import Field, in_field, straw_at

DIAGONAL_DEG = 45.0
TAPES = 60
"""Laid in all. Visits are drawn from them, which gives the method's mean error to about a tenth."""
VISITS = 1000


@lru_cache(maxsize=4)
def transect_cover_pct(field: Field, lines: int, length_m: float, marks: int) -> np.ndarray:
    """What each of many visits would report from its `lines` tapes. Marks off the field do not count."""
    rng = field.rng("transects")
    starts = rng.uniform(0, field.size_m, (TAPES, 2))
    turns = np.radians(field.row_deg + DIAGONAL_DEG + 90 * rng.integers(4, size=(TAPES, 1)))
    along_m = np.arange(marks) * length_m / marks
    x_m = _turned_back(starts[:, :1] + along_m * np.sin(turns), field.size_m[0])
    y_m = _turned_back(starts[:, 1:] + along_m * np.cos(turns), field.size_m[1])
    counted = in_field(field, x_m, y_m)
    tallies = np.column_stack([(straw_at(field, x_m, y_m) & counted).sum(axis=1), counted.sum(axis=1)])
    if not counted.any():
        return np.empty(0)
    hits, total = rng.choice(tallies[tallies[:, 1] > 0], (VISITS, lines)).sum(axis=1).T
    return 100 * hits / total


def _turned_back(at_m: np.ndarray, side_m: float) -> np.ndarray:
    """Tapes that had to fit straight would favour the middle of a small plot, and so be biased."""
    return side_m - np.abs(at_m % (2 * side_m) - side_m)
