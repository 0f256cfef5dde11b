"""Accuracy against time."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from benchmarks.papers.plan import GREY_WOLF, NETWORKS, SHIPPED
from benchmarks.papers.published import TITLES
from benchmarks.papers.results import Results
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

AXES = {"cuda": "ms on the GPU, as a CUDA graph", "cpu": "ms on one CPU core"}


def plot(results: Results, paper: str, score: str, title: str, path: Path) -> bool:
    """Returns whether there was anything to draw."""
    names = [name for name in (*NETWORKS[paper], GREY_WOLF, SHIPPED) if results.of(paper, name)]
    times = {
        device: {name: results.timed(paper, "compact" if name == SHIPPED else name, device) for name in names}
        for device in AXES
    }
    times = {device: each for device, each in times.items() if any(each.values())}
    if not times:
        return False
    figure = Figure((2.4 + 3.8 * len(times), 3.8), layout="constrained")
    panels, legend = figure.subplots(1, len(times), sharey=True, squeeze=False)[0], {}
    for axes, (device, each) in zip(panels, times.items(), strict=True):
        for number, (name, ms) in enumerate(each.items()):
            if ms:
                scores = np.array(results.scores(paper, name, score))
                marker = "*" if name == SHIPPED else "s" if "compact" in name else "o" if number else "D"
                colour = {SHIPPED: "black", GREY_WOLF: "tan"}.get(name, f"C{number}")
                axes.vlines(ms, scores.min(), scores.max(), colour)
                (legend[TITLES[name]],) = axes.plot(ms, scores.mean(), marker, color=colour, markersize=8)
        axes.set(xscale="log", xlabel=AXES[device])
        axes.xaxis.set(
            major_locator=LogLocator(subs=(1, 2, 5)),
            major_formatter=ScalarFormatter(),
            minor_formatter=NullFormatter(),
        )
        axes.grid(alpha=0.3)
    panels[0].set_ylabel(f"{title}, rendered photos")
    figure.legend(legend.values(), legend.keys(), loc="outside right center", frameon=False)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110)
    return True
