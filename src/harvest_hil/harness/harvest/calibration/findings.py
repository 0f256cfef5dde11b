"""What a calibration found, in the one form that both the terminal and the report show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harvest_hil.harness.report.charts import STYLE
from harvest_hil.harness.report.html import render


@dataclass(frozen=True)
class Part:
    title: str
    rows: Sequence[Sequence[str]] = ()
    """The first holds the headings."""
    chart: bytes | None = None
    caption: str = ""


@dataclass(frozen=True)
class Findings:
    title: str
    summary: Sequence[str]
    warnings: Sequence[str]
    notes: Sequence[str]
    parts: Sequence[Part]

    @property
    def lines(self) -> list[str]:
        return [*self.notes, *self.summary, *(f"Warning: {text}" for text in self.warnings)]

    def write(self, path: Path) -> None:
        path.write_text(render("calibration.html", findings=self), encoding="utf-8", errors="replace")


@contextmanager
def panels(count: int, across: int, height: float) -> Iterator[tuple[Figure, list[Axes]]]:
    rows = -(-count // across)
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(11, 0.3 + rows * height), layout="constrained")
        every = [figure.add_subplot(rows, across, i + 1) for i in range(count)]
        yield figure, every


def legend(figure: Figure) -> None:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)


def against_weighed(axes: Axes, weighed: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
    axes.plot(weighed, before, "x", color="C2", markersize=5, label="uncalibrated")
    axes.plot(weighed, after, "o", color="C1", markersize=4, label="calibrated, with that point held out")
    ends = [np.nanmin(weighed), np.nanmax(weighed)]
    axes.plot(ends, ends, color="C0", linewidth=0.8, label="as weighed")
    axes.set_xlabel("weighed, %")


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.nanmean(np.square(values))))
