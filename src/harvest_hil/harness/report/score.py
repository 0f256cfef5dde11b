"""The report of `score`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from harvest_hil.harness.report.charts import LIMIT, STYLE, svg
from harvest_hil.harness.report.html import render
from harvest_hil.harness.scoring import summary
from harvest_hil.harness.scoring.effects import EFFECTS
from harvest_hil.harness.scoring.marking import errors, pooled
from harvest_hil.harness.scoring.pictures import FALSE_BGR, MISSED_BGR, Worst
from harvest_hil.harness.scoring.record import PhotoScore, Robustness, Score
from harvest_hil.stack.perception.overlay import OTHER_BGR, TINTS_BGR
from harvest_models.runtime.tasks import TASKS

MAX_DOTS = 2000
MAX_GROUPS = 50


def write_score_report(path: Path, score: Score, target: str, worst: Sequence[Worst]) -> None:
    ours = TASKS[score.task].classes
    tints = {
        name: TINTS_BGR.get(name) if name in ours else OTHER_BGR
        for name, each in score.classes.items()
        if each.iou is not None
    }
    tints |= {f"{target} missed": MISSED_BGR, f"false {target}": FALSE_BGR}
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        agreement = _agreement(score) if score.error.photos else None
        curves = _curves(score.robustness, target) if score.robustness else None
    page = render(
        "score.html",
        score=score,
        summary=summary,
        model=Path(score.model).name,
        target=target,
        groups=_group_rows(score, target),
        agreement=agreement,
        curves=curves,
        worst=worst,
        legend={name: bytes(colour[::-1]).hex() for name, colour in tints.items() if colour},
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _group_rows(score: Score, target: str) -> list[list[str]]:
    groups: dict[str, list[PhotoScore]] = {}
    for photo in score.images:
        groups.setdefault(photo.group or "none", []).append(photo)
    if len(groups) < 2:
        return []
    label = list(score.classes).index(target)
    ious = {name: pooled(photos).iou[label] for name, photos in groups.items()}
    rows = [["Group, worst first", "Photos", f"IoU of {target}", "Mean error, points", "Bias"]]
    for name in sorted(groups, key=lambda name: np.nan_to_num(ious[name], nan=2))[:MAX_GROUPS]:
        found = errors(groups[name])
        points = [f"{found.mean_abs:.2f}", f"{found.bias:+.2f}"] if found.photos else ["-", "-"]
        rows.append(
            [name, str(len(groups[name])), "-" if np.isnan(ious[name]) else f"{ious[name]:.3f}", *points]
        )
    return rows


def _agreement(score: Score) -> bytes:
    pairs = np.array([(photo.true_pct, photo.predicted_pct) for photo in score.images], float)
    true, predicted = pairs[np.isfinite(pairs).all(axis=1)].T
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    dots, bars = figure.subplots(1, 2)
    every = slice(None, None, 1 + len(true) // MAX_DOTS)
    dots.plot([true.min(), true.max()], [true.min(), true.max()], linewidth=0.8)
    dots.plot(true[every], predicted[every], "o", markersize=4, alpha=0.6)
    dots.set(title=f"{summary.QUANTITY[score.task]} of each photo", xlabel="labels, %", ylabel="model, %")
    bars.hist(predicted - true, bins=min(max(len(true) // 3, 5), 30), color="C1")
    bars.axvline(0, linewidth=0.8)
    bars.set(title="Error", xlabel="model less labels, points", ylabel="photos", axisbelow=True)
    bars.yaxis.set_major_locator(MaxNLocator(integer=True))
    return svg(figure)


def _curves(found: Robustness, target: str) -> bytes:
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    grid = figure.subplots(2, len(found.effects), sharex="col", sharey="row")
    for (above, below), (name, steps) in zip(grid.T, found.effects.items(), strict=True):
        strength, iou, error, rejected = np.array(
            [(step.strength, step.iou, step.mean_abs_error, step.rejected_share) for step in steps], float
        ).T
        above.plot(strength, iou, "o-", color="C1", markersize=4, clip_on=False, label=f"IoU of {target}")
        above.plot(strength, rejected, ":", color=LIMIT, label="share of photos that the frame check rejects")
        above.set(title=EFFECTS[name].title, ylim=(-0.02, 1.02))
        below.plot(strength, error, "o-", color="C2", markersize=4, clip_on=False)
        below.set_xlabel(EFFECTS[name].unit)
    grid[1, 0].set(ylim=(0, None), ylabel="mean error, points")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper left", ncols=2)
    return svg(figure)
