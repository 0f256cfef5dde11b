"""The report: one file that opens offline."""

from __future__ import annotations

import base64
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from harvest_hil.harness.jobs import Done, Job
from harvest_hil.harness.report.charts import run_chart
from harvest_hil.harness.results import Group, Result
from harvest_hil.harness.scenario import Scenario
from harvest_hil.harness.scenario_file import scenario_text
from harvest_hil.harness.trace import Trace

if TYPE_CHECKING:
    from harvest_hil.harness.statistics import Interval

MAX_CHARTS = 60
FAILURES_SHOWN = 2
"""Besides a scenario's first seed, this many that did not pass are shown in full."""
WORST_FIRST = {"error": 0, "fail": 1, "not_exercised": 2, "pass": 3}


@dataclass(frozen=True)
class Analysis:
    """Something found across runs: for results.json under `key`, for the report, and for the terminal."""

    key: str
    data: Any
    html: str
    lines: Sequence[str]
    failures: Sequence[str] = ()
    """Each fails the suite, as a requirement would."""


@dataclass(frozen=True)
class Shown:
    result: Result
    chart: bytes | None
    done: Done | None
    keys: str
    by_hand: Sequence[str] = ()


@dataclass(frozen=True)
class SummaryTable:
    """The scenarios of one kind, since each kind has its own columns."""

    under_test: str
    headline: Mapping[str, str]
    rows: dict[int, Group]
    """By their place among all the groups."""


def summary_tables(groups: Sequence[Group], scenarios: Sequence[Scenario]) -> list[SummaryTable]:
    """A file that could not be loaded has no kind, and goes with the first."""
    named = {scenario.name: scenario for scenario in scenarios}
    tables: dict[type, SummaryTable] = {}
    for place, group in enumerate(groups):
        kind = named.get(group.runs[0].scenario, scenarios[0] if scenarios else None)
        columns = (kind.UNDER_TEST, kind.HEADLINE) if kind else (Scenario.UNDER_TEST, {})
        tables.setdefault(type(kind), SummaryTable(*columns, {})).rows[place] = group
    return list(tables.values())


def write_report(
    path: Path, groups: Sequence[Group], runs: Sequence[tuple[Job, Done]], analyses: Sequence[Analysis] = ()
) -> None:
    by_result = {id(done.result): (job, done) for job, done in runs}
    charts = 0

    def show(result: Result) -> Shown:
        nonlocal charts
        if id(result) not in by_result:
            return Shown(result, None, None, "")
        job, done = by_result[id(result)]
        chart = None
        if result.trace and result.sim_s and charts < MAX_CHARTS:
            charts += 1
            chart = run_chart(job.scenario, result, Trace.read(path.parent / result.trace))
        keys = scenario_text(job.scenario, lambda file: Path(file.name))
        return Shown(result, chart, done, keys, sorted({hold.device for hold in job.scenario.manual}))

    groups = sorted(groups, key=lambda group: WORST_FIRST[group.verdict])
    tables = summary_tables(groups, [job.scenario for job, _ in runs])
    sections = []
    for group in groups:
        failures = [run for run in group.runs[1:] if run.verdict != "pass"][:FAILURES_SHOWN]
        sections.append((group, [show(run) for run in (group.runs[0], *failures)]))
    page = render(
        "report.html",
        sections=sections,
        analyses=analyses,
        failures=[text for analysis in analyses for text in analysis.failures],
        counts=Counter(group.verdict for group, _ in sections),
        results=[run for group in groups for run in group.runs],
        tables=tables,
        headlines={place: table.headline for table in tables for place in table.rows},
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def render(template: str, **values: Any) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(number=number, interval=interval)
    pages.filters["inline"] = lambda data, kind: f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    made = datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z")
    return pages.get_template(template).render(version=version("harvest-hil"), made=made, **values)


def number(value: float | None) -> str:
    if value is None:
        return "-"
    if value == round(value) or abs(value) >= 100:
        return f"{value:.0f}"
    return f"{value:.2f}" if abs(value) >= 0.1 else f"{value:.2g}"


def interval(found: Interval | None, scale: float = 1.0, signed: bool = False) -> str:
    """Such as 1.23 (1.10 to 1.36), with the places that the interval's width calls for."""
    if found is None:
        return "-"
    bounds = [scale * bound for bound in (found.low, found.high) if bound is not None]
    width = (bounds[1] - bounds[0] if bounds else 0) or abs(scale * found.value) / 10 or 10
    style = f"{'+' if signed else ''}.{min(4, max(0, 1 - math.floor(math.log10(width))))}f"
    text = format(scale * found.value, style)
    return f"{text} ({bounds[0]:{style}} to {bounds[1]:{style}})" if bounds else text
