"""Requirements on a trace's signals, and their verdicts."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from harvest_hil.harness.faults import Fault
from harvest_hil.stack.config import Misplaced, Section

Verdict = Literal["pass", "fail", "error", "not_exercised"]
Source = Literal["simulated", "sensed", "weighed"]

START_UP_S = 15.0
"""An estimate may take this long to appear without that counting as a gap in it."""
STATS: dict[str, Callable[[np.ndarray], Any]] = {
    "mean": np.mean,
    "min": np.min,
    "max": np.max,
    "p95": lambda values: np.percentile(values, 95),
    "final": lambda values: values[-1],
}


@dataclass(frozen=True)
class Finding:
    text: str
    verdict: Verdict
    margin: float | None
    """Distance to the nearer bound, in the signal's unit; negative outside it."""
    signal: str
    source: Source
    value: float | None = None
    first_failure_s: float | None = None
    note: str | None = None


class Requirement(Section):
    signal: str
    stat: Literal["mean", "min", "max", "p95", "final"] | None = None
    """Without one, every sample must be inside the bounds."""
    min: float | None = None
    max: float | None = None
    from_s: float = Field(0, ge=0)
    to_s: float | None = Field(None, ge=0)
    after_s: float | None = Field(None, ge=0)
    after: str | None = None
    """`faults.N`: from when that fault ends, or from when it starts if it never does."""
    within_s: float = Field(0, ge=0)

    @model_validator(mode="after")
    def _check(self) -> Requirement:
        if self.min is None and self.max is None:
            raise ValueError("needs a min, a max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise Misplaced(f"is above max ({self.max:g})", "min")
        if self.after is not None and not re.fullmatch(r"faults\.\d+", self.after):
            raise Misplaced(f"should name a fault, as in faults.0, not {self.after!r}", "after")
        if (self.after is not None) + (self.after_s is not None) + (self.from_s > 0) > 1:
            raise ValueError("takes only one of from_s, after_s and after")
        if self.within_s and not self.is_recovery:
            raise Misplaced("needs after_s or after to count from", "within_s")
        if self.to_s is not None and self.to_s < max(self.from_s, (self.after_s or 0) + self.within_s):
            raise Misplaced("is before the requirement begins", "to_s")
        return self

    @property
    def is_recovery(self) -> bool:
        return self.after is not None or self.after_s is not None

    @property
    def fault_index(self) -> int | None:
        return None if self.after is None else int(self.after.partition(".")[2])

    def begins_s(self, faults: Sequence[Fault]) -> float:
        if self.fault_index is not None:
            fault = faults[self.fault_index]
            return fault.at_s + (fault.for_s or 0) + self.within_s
        return self.from_s if self.after_s is None else self.after_s + self.within_s

    @property
    def text(self) -> str:
        words = [self.stat or "", self.signal, f"from {self.from_s:g} s" if self.from_s else ""]
        words.append("" if self.to_s is None else f"to {self.to_s:g} s")
        bounds = [
            f"{sign} {bound}" for sign, bound in ((">=", self.min), ("<=", self.max)) if bound is not None
        ]
        words.append(" and ".join(bounds))
        if self.is_recovery:
            words.append(f"within {self.within_s:g} s after {self.after or f'{self.after_s:g} s'}")
        return " ".join(filter(None, words))

    def judge(
        self, t_s: np.ndarray, values: np.ndarray, faults: Sequence[Fault], end_s: float, source: Source
    ) -> Finding:
        """`values` is NaN where the signal was missing. `end_s` is where a whole run's trace would end."""

        def finding(verdict: Verdict, margin: float | None = None, **details: Any) -> Finding:
            return Finding(self.text, verdict, margin, self.signal, source, **details)

        last_s = end_s if self.to_s is None else self.to_s
        window = (t_s >= self.begins_s(faults)) & (t_s <= last_s)
        present = window & ~np.isnan(values)
        if not present.any():
            why = "the signal has no value in this window" if window.any() else "the run never got there"
            return finding("not_exercised", note=why)
        times, seen = t_s[present], values[present]
        margins = self._margins(seen)
        value = float(STATS[self.stat](seen) if self.stat else seen[np.argmin(margins)])
        margin = float(self._margins(value))
        complete = last_s < t_s[-1] + (t_s[1] - t_s[0] if len(t_s) > 1 else 1e-9)
        if margin < 0 and (complete or self.stat is None):
            first = -1 if self.stat == "final" else np.argmax(margins < 0)
            return finding("fail", margin, value=value, first_failure_s=float(times[first]))
        if not complete:
            return finding("not_exercised", note="the run ended before this window did")
        missing = t_s[window & ~present]
        if len(missing) and self.stat == "final" and missing[-1] > times[-1]:
            return finding("not_exercised", note="the signal has no value at the end")
        if len(missing) and self.is_recovery and source == "sensed":
            return finding("fail", first_failure_s=float(missing[0]), note="the signal was missing")
        if (absent := np.count_nonzero(missing > START_UP_S)) > len(seen):
            share = absent / np.count_nonzero(window)
            return finding("not_exercised", note=f"the signal has no value in {share:.0%} of this window")
        return finding("pass", margin, value=value)

    def _margins(self, values: Any) -> Any:
        above = np.inf if self.min is None else values - self.min
        return np.minimum(above, np.inf if self.max is None else self.max - values)


def overall(findings: Sequence[Finding]) -> Verdict:
    verdicts = {finding.verdict for finding in findings}
    return "fail" if "fail" in verdicts else "not_exercised" if "not_exercised" in verdicts else "pass"
