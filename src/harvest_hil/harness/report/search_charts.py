"""Heat maps for a sweep, and the progress of a hunt. Their size does not depend on the number of runs."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, TwoSlopeNorm
from matplotlib.figure import Figure

from harvest_hil.harness.report.charts import LIMIT, MAX_POINTS, STYLE, svg
from harvest_hil.harness.search.margins import BROKEN, UNINFORMED
from harvest_hil.harness.search.space import Axis
from harvest_hil.harness.search.sweep import Response

MAX_CELLS = 24


def response_chart(axes: Sequence[Axis], inputs: np.ndarray, response: Response, levels: int | None) -> bytes:
    """Against the input that matters most, then a heat map for each pair among the first three."""
    keys = [axis.key for axis in axes]
    ranked = [keys.index(key) for key in response.influence or keys]
    present = np.isfinite(response.values)
    inputs, values = inputs[present], response.values[present]
    pairs = list(combinations(ranked[:3], 2))
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        height = 3.6 if len(pairs) < 3 else 2.7
        figure = Figure(figsize=(11, height))
        # Laid out by hand, in inches, which takes a third of the time.
        bottom, top, right = 0.5 / height, 1 - 0.12 / height, 1 - (1.15 if pairs else 0.15) / 11
        gap = 0.7 / ((11 * right - 0.8 - 0.7 * len(pairs)) / (1 + len(pairs)))
        figure.subplots_adjust(left=0.8 / 11, bottom=bottom, right=right, top=top, wspace=gap)
        first, *maps = figure.subplots(1, 1 + len(pairs), squeeze=False)[0]
        _against(first, axes[ranked[0]], inputs[:, ranked[0]], values, response.is_margin)
        for panel, pair in zip(maps, pairs, strict=True):
            edges = [_edges(axes[i], levels, len(values)) for i in pair]
            cells = _worst_in_cells(inputs[:, pair], values, edges, response.is_margin)
            mesh = panel.pcolormesh(*edges, cells.T, **_colours(values, response.is_margin))
            panel.set(xlabel=_label(axes[pair[0]]), ylabel=_label(axes[pair[1]]), facecolor="#c9ced4")
            panel.grid(False)
        if maps:
            place = figure.add_axes((right + 0.2 / 11, bottom, 0.12 / 11, top - bottom))
            bar = figure.colorbar(mesh, place, label="least margin" if response.is_margin else "highest")
            bar.ax.set_yscale("linear")
        return svg(figure)


def hunt_chart(scores: Sequence[float]) -> bytes:
    values = np.array(scores)
    shown = np.where((values == BROKEN) | (values == UNINFORMED), np.nan, values)
    runs, every = np.arange(1, len(values) + 1), slice(None, None, 1 + len(values) // MAX_POINTS)
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(11, 2.4), layout="constrained")
        panel = figure.add_subplot(xlabel="run", title="Worst margin of each run, in units of its spread")
        panel.plot(runs[every], shown[every], ".", color="C1")
        panel.step(runs, np.fmin.accumulate(shown), where="post", color="C0")
        panel.plot(runs[values == BROKEN], np.zeros(sum(values == BROKEN)), "x", color=LIMIT)
        panel.axhline(0, color=LIMIT, linestyle="--")
        return svg(figure)


def _against(panel: Axes, axis: Axis, inputs: np.ndarray, values: np.ndarray, is_margin: bool) -> None:
    some = np.random.default_rng(0).permutation(len(values))[: MAX_POINTS // 2]
    some = np.union1d(some, [values.argmin(), values.argmax()])
    panel.plot(inputs[some], values[some], ".", color="C1", markersize=4, alpha=0.6)
    panel.set(xlabel=_label(axis), ylabel="margin" if is_margin else None)
    if is_margin:
        panel.axhline(0, color=LIMIT, linestyle="--")


def _edges(axis: Axis, levels: int | None, runs: int) -> np.ndarray:
    if levels and levels <= 2 * MAX_CELLS:
        half = (axis.high - axis.low) / (levels - 1) / 2
        return np.linspace(axis.low - half, axis.high + half, levels + 1)
    return np.linspace(axis.low, axis.high, 1 + int(np.clip(np.sqrt(runs / 1.5), 2, MAX_CELLS)))


def _worst_in_cells(
    inputs: np.ndarray, values: np.ndarray, edges: Sequence[np.ndarray], is_margin: bool
) -> np.ndarray:
    cells = np.full([len(each) - 1 for each in edges], np.nan)
    where = tuple(np.digitize(column, each[1:-1]) for column, each in zip(inputs.T, edges, strict=True))
    (np.fmin if is_margin else np.fmax).at(cells, where, values)
    return cells


def _colours(values: np.ndarray, is_margin: bool) -> dict:
    if not is_margin:
        return {"cmap": "YlOrBr", "norm": Normalize(values.min(), values.max())}
    tiny = float(np.abs(values).max()) / 100 or 1.0
    return {"cmap": "RdBu", "norm": TwoSlopeNorm(0, min(values.min(), -tiny), max(values.max(), tiny))}


def _label(axis: Axis) -> str:
    return axis.key.replace("$", r"\$")
