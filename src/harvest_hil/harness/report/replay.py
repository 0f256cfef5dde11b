"""The page that shows where a replay parted from its recording."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from harvest_hil.harness.replay import Comparison
from harvest_hil.harness.report.charts import LIMIT, sheet, svg
from harvest_hil.harness.report.html import render


def write_replay_report(path: Path, name: str, comparison: Comparison, cut: bool) -> None:
    page = render("replay.html", name=name, comparison=comparison, cut=cut, chart=_chart(comparison))
    path.write_text(page, encoding="utf-8", errors="replace")


def _chart(comparison: Comparison) -> bytes | None:
    if not comparison.first:
        return None
    with sheet(len(comparison.first)) as (figure, panels):
        for axes, first in zip(panels, comparison.first.values(), strict=True):
            changes = comparison.changes[first.signal]
            t_s, recorded, replayed = np.array([*changes, (comparison.end_s, *changes[-1][1:])], float).T
            axes.step(t_s, recorded, where="post", label="recorded")
            axes.step(t_s, replayed, where="post", label="replayed")
            axes.axvline(first.t_s, color=LIMIT, linewidth=0.8)
            axes.set_title(first.signal)
        panels[0].legend()
        return svg(figure)
