"""What a run comes to, and results.json."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from harvest_hil.harness.documents import our_document
from harvest_hil.harness.requirements import Finding, Verdict

FORMAT = 1
EXIT_CODES = {"input": 2, "run": 3, "interrupt": 130}


@dataclass(frozen=True)
class Event:
    """The stack noticed a fault on a device, or its end."""

    t_s: float
    device: str
    text: str


@dataclass(frozen=True)
class Result:
    """One entry of `runs` in results.json."""

    scenario: str
    seed: int | None
    controller: str
    bench: str
    camera: str
    verdict: Verdict
    sim_s: float = 0.0
    wall_s: float = 0.0
    trace: str | None = None
    recording: str | None = None
    map: str | None = None
    camera_errors: str | None = None
    """Where a surrogate camera's errors were measured."""
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    requirements: Sequence[Finding] = ()
    events: Sequence[Event] = ()
    error: str | None = None
    cause: Literal["input", "run", "interrupt"] | None = None
    """What kind of error it was."""
    traceback: str | None = None
    terms: Mapping[str, Any] | None = None
    """Where real devices gave no truth: what `judge` needs of the scenario."""

    @property
    def title(self) -> str:
        return self.scenario if self.seed is None else f"{self.scenario} (seed {self.seed})"

    def problems(self) -> list[str]:
        """A line for each reason why it did not pass."""
        if self.error:
            return [self.error]
        return [explain(finding) for finding in self.requirements if finding.verdict != "pass"]


def explain(finding: Finding) -> str:
    details = [finding.note] if finding.note else []
    if finding.margin is not None:
        details.append(f"value {finding.value:.4g}, margin {finding.margin:.3g}")
    if finding.first_failure_s is not None:
        details.append(f"first outside at {finding.first_failure_s:g} s")
    return f"{finding.text}: {finding.verdict.replace('_', ' ')} ({', '.join(details)})"


@dataclass(frozen=True)
class Group:
    """The seeds of one scenario with one controller."""

    runs: Sequence[Result]
    min_pass: float

    @property
    def passed(self) -> int:
        return sum(run.verdict == "pass" for run in self.runs)

    @property
    def verdict(self) -> Verdict:
        """`min_pass` forgives seeds that fail; it never forgives an error, or a requirement not exercised."""
        verdicts = {run.verdict for run in self.runs}
        if "error" in verdicts:
            return "error"
        if "fail" in verdicts and self.passed < self.min_pass * len(self.runs) - 1e-9:
            return "fail"
        unexercised = any(f.verdict == "not_exercised" for run in self.runs for f in run.requirements)
        return "not_exercised" if unexercised else "pass"

    def mean(self, metric: str) -> float | None:
        values = [value for run in self.runs if (value := run.metrics.get(metric)) is not None]
        return sum(values) / len(values) if values else None


def group(results: Iterable[Result], min_pass: float = 1.0) -> list[Group]:
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        groups.setdefault((result.scenario, result.controller), []).append(result)
    return [Group(runs, min_pass) for runs in groups.values()]


def exit_code(groups: Sequence[Group]) -> int:
    errors = [EXIT_CODES[run.cause] for each in groups for run in each.runs if run.cause]
    return max(errors, default=int(any(each.verdict != "pass" for each in groups)))


def read_results(path: Path) -> tuple[list[Result], float]:
    """The runs, and the share of seeds that had to pass."""
    with our_document(path, FORMAT, "a results.json that harvest-hil wrote") as document:
        return TypeAdapter(list[Result]).validate_python(document["runs"]), document.get("min_pass", 1.0)


def write_results(path: Path, results: Iterable[Result], **extras: Any) -> None:
    document = {"format": FORMAT, **extras, "runs": [asdict(result) for result in results]}
    path.write_text(json.dumps(document, indent=1, allow_nan=False) + "\n", encoding="utf-8")
