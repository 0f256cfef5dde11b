"""The report of `score weeds`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from harvest_hil.harness.report.charts import STYLE, svg
from harvest_hil.harness.report.html import render
from harvest_hil.harness.report.score import MAX_GROUPS
from harvest_hil.harness.scoring.boxes import summary
from harvest_hil.harness.scoring.boxes.pictures import Worst
from harvest_hil.harness.scoring.boxes.record import BoxScore, Robustness
from harvest_hil.harness.scoring.effects import EFFECTS
from harvest_hil.stack.perception.overlay import BOXES_BGR

MAX_CURVES = 7


def write_box_report(path: Path, score: BoxScore, worst: Sequence[Worst]) -> None:
    commonest = sorted(score.scored, key=lambda name: -score.classes[name].true_boxes)[:MAX_CURVES]
    colours = {name: f"C{n}" for n, name in enumerate((n for n in score.scored if n in commonest), 1)}
    # A class's name is text, even with a $ in it.
    with matplotlib.rc_context(STYLE | {"text.parse_math": False}):  # type: ignore[arg-type]
        precision = _precision(score, colours) if score.precision_at_recall else None
        curves = _curves(score.robustness, colours) if score.robustness else None
    page = render(
        "box_score.html",
        score=score,
        summary=summary,
        model=Path(score.model).name,
        groups=_group_rows(score),
        precision=precision,
        curves=curves,
        worst=worst,
        legend={name: bytes(colour[::-1]).hex() for name, colour in BOXES_BGR.items()},
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _group_rows(score: BoxScore) -> list[list[str]]:
    groups: dict[str, np.ndarray] = {}
    for photo in score.images:
        sums = groups.setdefault(photo.group or "none", np.zeros(4, int))
        sums += 1, photo.right, photo.missed, photo.false
    if len(groups) < 2:
        return []
    f1 = {name: 2 * n[1] / (2 * n[1] + n[2] + n[3]) for name, n in groups.items() if n[1:].any()}
    return [["Group, worst first", "Photos", "Right", "Missed", "False", "F1"]] + [
        [name, *map(str, groups[name]), f"{f1[name]:.3f}" if name in f1 else "-"]
        for name in sorted(groups, key=lambda name: f1.get(name, 2))[:MAX_GROUPS]
    ]


def _precision(score: BoxScore, colours: dict[str, str]) -> bytes:
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, colour in colours.items():
        if curve := score.precision_at_recall.get(name):
            each = score.classes[name]
            axes.plot(np.linspace(0, 1, len(curve)), curve, color=colour, label=f"{name}, AP {each.ap50:.3f}")
            axes.plot(each.recall or 0, each.precision or 0, "o", color=colour, clip_on=False)
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.legend(loc="lower left")
    return svg(figure)


def _curves(found: Robustness, colours: dict[str, str]) -> bytes:
    figure = Figure(figsize=(11, 2.8), layout="constrained")
    row = figure.subplots(1, len(found.effects), sharey=True)
    for axes, (effect, steps) in zip(row, found.effects.items(), strict=True):
        strengths = [step.strength for step in steps]
        axes.plot(strengths, np.array([step.f1 for step in steps], float), "o-", markersize=4, label="all")
        for name, colour in colours.items() if len(colours) > 1 else ():
            f1 = np.array([step.class_f1.get(name) for step in steps], float)
            axes.plot(strengths, f1, color=colour, linewidth=0.9, label=name)
        axes.set(title=EFFECTS[effect].title, xlabel=EFFECTS[effect].unit, ylim=(-0.02, 1.02))
    row[0].set_ylabel("F1")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside upper left", ncols=MAX_CURVES + 1)
    return svg(figure)
