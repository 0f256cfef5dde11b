"""The comparison's part of the report, and its lines at the terminal."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from harvest_hil.harness.comparison import compare
from harvest_hil.harness.jobs import Job
from harvest_hil.harness.report.charts import sheet, svg
from harvest_hil.harness.report.html import Analysis, interval, render
from harvest_hil.harness.results import Result
from harvest_hil.harness.trace import Trace

BLOCK_ROWS = 20
"""Signals are averaged over this many rows first, because the effect trails its cause by some seconds."""
MAX_TRACES = 120
BINS = 10


def analyse_comparison(jobs: Sequence[Job], results: Sequence[Result], folder: Path) -> Analysis | None:
    kind = jobs[0].scenario
    comparison = compare(results, list(kind.COMPARED))
    if comparison is None:
        return None
    cost, heading = next(iter(kind.COMPARED.items()))
    first = comparison.standings[0].controller
    lines = [f"{heading} over {comparison.seeds} paired seeds, with 95 % intervals:"]
    for each in comparison.standings:
        parts = [f"  {each.controller}: {interval(each.metrics[cost])}"]
        if each.against_first:
            parts.append(f"{interval(each.against_first[cost], signed=True)} against {first}")
        if each.gap_closed:
            parts.append(f"closes {interval(each.gap_closed, 100)} % of the gap")
        if each.cost_of_perception:
            parts.append(f"perception costs {interval(each.cost_of_perception[cost], signed=True)}")
        lines.append("; ".join(parts))
    signals = max(job.scenario.curves for job in jobs)
    plotted = [result for job, result in zip(jobs, results, strict=True) if job.scenario.curves]
    chart = _curves(plotted, folder, *signals) if signals else None
    html = render("comparison.html", comparison=comparison, headings=kind.COMPARED, chart=chart)
    return Analysis("comparison", asdict(comparison), html, lines)


def _curves(results: Sequence[Result], folder: Path, cause: str, *effects: str) -> bytes | None:
    blocks: dict[str, np.ndarray] = {}
    for controller in dict.fromkeys(result.controller for result in results):
        runs = [run for run in results if run.controller == controller and run.verdict != "error"]
        traces = (Trace.read(folder / str(run.trace)) for run in runs[:: 1 + len(runs) // MAX_TRACES])
        columns = (np.column_stack([trace[name] for name in (cause, *effects)]) for trace in traces)
        whole = (each[: len(each) // BLOCK_ROWS * BLOCK_ROWS] for each in columns)
        table = (
            np.concatenate([np.empty((0, 1 + len(effects))), *whole])
            .reshape(-1, BLOCK_ROWS, 1 + len(effects))
            .mean(axis=1)
        )
        blocks[controller] = table[np.argsort(table[:, 0])]
    if min(map(len, blocks.values())) < 2:
        return None
    with sheet(len(effects), across=cause) as (figure, panels):
        for table in blocks.values():
            points = np.array([part.mean(axis=0) for part in np.array_split(table, min(BINS, len(table)))])
            for i, axes in enumerate(panels):
                axes.plot(points[:, 0], points[:, i + 1], ".-")
                axes.set_title(f"{effects[i]} against {cause}")
        # Given apart, and with dollars escaped, so that any name is shown as it is.
        panels[0].legend(panels[0].lines, [name.replace("$", r"\$") for name in blocks])
        return svg(figure)
