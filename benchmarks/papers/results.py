"""The finished rows of a folder, gathered over seeds."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from benchmarks.papers.plan import MAIN, TIMES


class Results:
    def __init__(self, folder: Path) -> None:
        self.rows = [json.loads(path.read_text()) for path in sorted(folder.glob("*.*.*.*.json"))]
        if not self.rows:
            raise ValueError(f"{folder} holds no finished rows")

    def of(self, paper: str, method: str, trial: str = MAIN) -> list[dict]:
        return [r for r in self.rows if (r["paper"], r["method"], r["trial"]) == (paper, method, trial)]

    def scores(self, paper: str, method: str, score: str, trial: str = MAIN) -> list[float]:
        return [row["scores"][score] for row in self.of(paper, method, trial)]

    def timed(self, paper: str, method: str, device: str, key: str = "ms") -> float | None:
        return next((row.get(key) for row in self.of(paper, method, TIMES[device])), None)

    def budget(self, paper: str, trials: Sequence[str]) -> dict | None:
        """The one that all these trials' rows share."""
        rows = [r for r in self.rows if r["paper"] == paper and r["trial"] in trials and "budget" in r]
        for row in rows:
            if row["budget"] != rows[0]["budget"]:
                first, other = (
                    "{paper}.{method}.{trial}.{seed}, with {budget}".format(**r) for r in (rows[0], row)
                )
                raise ValueError(
                    f"unequal budgets cannot be compared: {first}, and {other}. Remove one's files"
                )
        return rows[0]["budget"] if rows else None


def spread(values: Sequence[float], digits: int, sign: str = "") -> str:
    """The mean over seeds, with their range."""
    if not len(values):
        return ""
    if not np.isfinite(values).all():
        return "undefined"
    mean, low, high = (f"{each(values):{sign}.{digits}f}" for each in (np.mean, np.min, np.max))
    return mean if low == high else f"{mean} ({low} to {high})"
