"""A run's signals against time, as SVG."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from harvest_hil.harness.kind import Panel
from harvest_hil.harness.results import Result
from harvest_hil.harness.scenario import Scenario
from harvest_hil.harness.trace import Trace

MAX_POINTS = 1200
COLOURS = ["#1f2933", "#1b74c4", "#d9820f", "#2a9461", "#8a4fbf", "#d45087", "#7a8791", "#17a2b8"]
LIMIT = "#c0262d"
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "harvest-hil",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "grid.color": "#e6e8eb",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
}


@contextmanager
def sheet(count: int, across: str = "time, s") -> Iterator[tuple[Figure, list[Axes]]]:
    """The first panel has the full width, and the rest go two to a row. Laying out by hand is fast."""
    rows = 1 + count // 2
    height = 0.5 + 1.75 * (rows + 0.5)
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(11, height))
        edges = {"left": 0.05, "right": 0.985, "top": 1 - 0.3 / height, "bottom": 0.45 / height}
        ratios = [1.6] + [1] * (rows - 1)
        grid = figure.add_gridspec(rows, 2, height_ratios=ratios, hspace=0.5, wspace=0.12, **edges)
        cells = [grid[(i + 1) // 2, (i + 1) % 2] if i else grid[0, :] for i in range(count)]
        figure.supxlabel(across, fontsize=9, y=0.05 / height)
        yield figure, [figure.add_subplot(cell) for cell in cells]


def svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()


def run_chart(scenario: Scenario, result: Result, trace: Trace) -> bytes:
    drawn = {"t_s", *(signal for panel in scenario.PANELS for signal in panel.lines)}
    extra = dict.fromkeys(r.signal for r in scenario.require if r.signal not in drawn)
    panels = [*scenario.PANELS, *(Panel(signal, {signal: signal}) for signal in extra)]
    panels = [panel for panel in panels if any(np.isfinite(trace[s]).any() for s in panel.lines)]
    with sheet(len(panels)) as (figure, all_axes):
        for axes, panel in zip(all_axes, panels, strict=True):
            _draw(axes, panel, trace)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_label_coords(0, 0)  # It has none, and placing one would measure every tick.
            _mark(axes, list(panel.lines), scenario, result)
        return svg(figure)


def _draw(axes: Axes, panel: Panel, trace: Trace) -> None:
    t_s = trace["t_s"]
    every = slice(None, None, max(1, len(t_s) // MAX_POINTS))
    for signal, label in panel.lines.items():
        if (present := np.isfinite(trace[signal])).any():
            # Weighed samples stand alone, and a line through one point is invisible.
            lone = not (present[1:] & present[:-1]).mean() > present.mean() / 2
            axes.plot(*_thin(t_s, trace[signal]), "o" if lone else "-", label=label)
    if panel.band:
        low, high = (trace[signal][every] for signal in panel.band)
        span = axes.get_ylim()
        axes.fill_between(t_s[every], low, high, color="C1", alpha=0.15, linewidth=0)
        axes.set_ylim(0, 2 * span[1])  # The first intervals rest on three frames, and are very wide.
    if panel.dots:
        values = trace[panel.dots[0]]
        new = np.flatnonzero(np.isfinite(values) & (np.diff(values, prepend=np.nan) != 0))
        new = new[:: 1 + len(new) // 400]
        axes.plot(t_s[new], values[new], ".", color="C1", markersize=3, alpha=0.5, label=panel.dots[1])
    axes.set_title(panel.title)
    axes.yaxis.set_major_locator(MaxNLocator(4))
    if len(axes.lines) > 1:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.96), ncols=5, handlelength=1, columnspacing=1)


def _mark(axes: Axes, signals: Sequence[str], scenario: Scenario, result: Result) -> None:
    """Limits over the time that they apply, the first failing instants, and the injected faults."""
    end_s = scenario.duration_s
    for requirement, finding in zip(scenario.require, result.requirements, strict=True):
        if requirement.signal not in signals:
            continue
        window = [requirement.begins_s(scenario.faults), min(requirement.to_s or end_s, end_s)]
        for bound in (requirement.min, requirement.max):
            if bound is not None:
                axes.plot(window, [bound] * 2, ":" if requirement.stat == "mean" else "--", color=LIMIT)
                low, high = axes.get_ylim()
                axes.set_ylim(min(low, bound), max(high, bound + 0.05 * abs(bound)))
        if finding.first_failure_s is not None:
            axes.axvline(finding.first_failure_s, color=LIMIT, linewidth=0.8)
    for fault in scenario.faults[:50]:
        axes.axvspan(fault.at_s, min(fault.until_s, end_s), color="#f2c14e", alpha=0.18, linewidth=0)
    axes.set_xlim(0, end_s)


def _thin(t_s: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keeps each stretch's lowest and highest value, so that a long run loses no spike."""
    if len(t_s) <= MAX_POINTS:
        return t_s, values
    starts = np.linspace(0, len(t_s), MAX_POINTS // 2, endpoint=False).astype(int)
    extremes = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    return np.repeat(t_s[starts], 2), extremes.ravel()
