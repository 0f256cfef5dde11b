"""The strip from above, with its plants, spray and hoe path: a picture for the report, and a table."""

from __future__ import annotations

import io
import math
from typing import TYPE_CHECKING

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from harvest_hil.harness.kind import Picture
from harvest_hil.harness.report.charts import LIMIT, STYLE
from harvest_models.runtime.tasks import WEEDS
from harvest_sim.field.rows import leaf_discs
from harvest_sim.weeding.robot import BROADLEAF, GRASS, HOE
from harvest_sim.weeding.strip import NEAR_M, Strip

if TYPE_CHECKING:
    from harvest_hil.harness.weeding.scorer import WeedingScorer

COLUMNS = "along_m,left_m,class,near_maize,grass_herbicide,broadleaf_herbicide,hoed"
PANEL_M, PANELS = 7.0, 4
LEAVES = ("#2a9461", "#b3620a", "#155a96")
TOOLS = {
    GRASS: ("#f8d9a8", "grass herbicide"),
    BROADLEAF: ("#c3ddf5", "broadleaf herbicide"),
    HOE: ("#a8927d", "hoed"),
}
FAULT = "#e6e8eb"
RINGS = (("X", LIMIT, "maize harmed"), ("o", LIMIT, "weed missed"), ("o", "#7a8791", "missed near maize"))


def map_picture(scorer: WeedingScorer) -> Picture:
    strip = scorer.world.strip
    counts, facts = strip.counts, [strip.facts(plant) for plant in range(strip.counted)]
    caption = (
        f"{counts['clear hit']} of {counts['clear']} weeds were hit, and {counts['near hit']} of the "
        f"{counts['near']} more within {100 * NEAR_M:g} cm of a maize leaf. Of {counts['maize']} maize "
        f"plants, {counts['struck']} were hoed and {counts['wetted']} touched by grass herbicide."
    )
    harmed = [i for i, each in enumerate(facts) if "harmed" in each]
    missed = [
        [i for i, each in enumerate(facts) if place in each and f"{place} hit" not in each]
        for place in ("clear", "near")
    ]
    # Of a long strip, the stretches with the most harm, and then with the most misses.
    stretches = math.ceil(scorer.scenario.field.length_m / PANEL_M)
    badness = np.zeros(stretches)
    for weight, plants in ((100, harmed), (1, missed[0])):
        np.add.at(
            badness,
            ((strip.plants.x_m[plants] - strip.box[0]) // PANEL_M).clip(0, stretches - 1).astype(int),
            weight,
        )
    shown = np.sort(np.argsort(-badness, kind="stable")[:PANELS])
    caption += " The map is in metres."
    caption += f" These are the worst {PANELS} of {stretches} stretches." if stretches > PANELS else ""
    figure = _draw(scorer, (shown * PANEL_M).tolist(), [harmed, *missed])
    return Picture(caption, (figure,), _table(strip, scorer.scenario.field.row_m, facts))


def _draw(scorer: WeedingScorer, starts_m: list[float], ringed: list[list[int]]) -> bytes:
    strip = scorer.world.strip
    half_m = (strip.box[3] - strip.box[1]) / 2 + 0.1
    origin = np.array([strip.box[0], scorer.scenario.field.row_m])
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        height = 0.6 + len(starts_m) * (0.3 + 10.4 * 2 * half_m / PANEL_M)
        figure = Figure(figsize=(11, height), dpi=130)
        figure.subplots_adjust(0.04, 0.55 / height, 0.985, 1 - 0.1 / height, hspace=0.2)
        for axes, start_m in zip(figure.subplots(len(starts_m), squeeze=False)[:, 0], starts_m, strict=True):
            axes.set(xlim=(start_m, start_m + PANEL_M), ylim=(-half_m, half_m), aspect="equal")
            axes.grid(False)
            _stretch(axes, scorer, origin, start_m)
            for plants, (marker, colour, _) in zip(ringed, RINGS, strict=True):
                stems = np.column_stack([strip.plants.x_m[plants], strip.plants.y_m[plants]]) - origin
                axes.plot(*stems.T, marker, color=colour, markerfacecolor="none", markersize=10)
        names = ("maize", "grass", "broadleaf")
        key = [
            *(Patch(color=colour, label=name) for colour, name in zip(LEAVES, names, strict=True)),
            *(Patch(color=colour, label=name) for colour, name in (*TOOLS.values(), (FAULT, "fault"))),
            *(Line2D([], [], c=c, marker=m, mfc="none", ls="", label=name) for m, c, name in RINGS),
        ]
        figure.legend(handles=key, loc="lower center", ncols=len(key), handlelength=1, columnspacing=1)
        file = io.BytesIO()
        figure.savefig(file, format="png")
    return file.getvalue()


def _stretch(axes: Axes, scorer: WeedingScorer, origin: np.ndarray, start_m: float) -> None:
    strip, scenario = scorer.world.strip, scorer.scenario
    middle_m, reach_m = origin[0] + start_m + PANEL_M / 2, PANEL_M / 2 + 0.5
    for faulty_m in scorer.faults_m:
        if faulty_m[0] < middle_m + 2 * reach_m and faulty_m[1] > middle_m - reach_m:
            axes.axvspan(
                *np.subtract(faulty_m, origin[0] + scenario.boom.behind_m), color=FAULT, lw=0, zorder=0
            )
    marks = [mark for mark in strip.marks if abs(mark.from_m - middle_m) < reach_m]
    for tool, (colour, _) in TOOLS.items():
        half_m = (scenario.hoe.width_m if tool == HOE else scenario.boom.footprint_m[0]) / 2
        bands = [
            np.array(
                [(from_m, y_m - half_m), (to_m, y_m - half_m), (to_m, y_m + half_m), (from_m, y_m + half_m)]
            )
            - origin
            for each, from_m, to_m, y_m in marks
            if each == tool
        ]
        axes.add_collection(PolyCollection(bands, color=colour, linewidths=0, antialiaseds=False, alpha=0.8))
    plants = strip.plants[np.abs(strip.plants.x_m - middle_m) < reach_m]
    owner, x_m, y_m, radius_m = leaf_discs(strip.rows, plants)
    sizes_m = 2 * np.maximum(radius_m, 0.003)
    discs = EllipseCollection(
        sizes_m,
        sizes_m,
        0,
        units="xy",
        offsets=np.column_stack([x_m, y_m]) - origin,
        offset_transform=axes.transData,
        facecolors=matplotlib.colors.to_rgba_array(LEAVES)[plants.label[owner]],
    )
    axes.add_collection(discs)


def _table(strip: Strip, row_m: float, facts: list[list[str]]) -> bytes:
    plants, lines = strip.plants, [COLUMNS]
    for i in (i for i, each in enumerate(facts) if each):
        place = f"{plants.x_m[i] - strip.box[0]:.3f},{plants.y_m[i] - row_m:.3f}"
        flags = ",".join(str(int(each[i])) for each in (strip.near, *strip.hit.values()))
        lines.append(f"{place},{WEEDS.classes[plants.label[i]]},{flags}")
    return "\n".join([*lines, ""]).encode()
