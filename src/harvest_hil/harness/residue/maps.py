"""A survey's maps, as a picture for the report and as a table."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harvest_hil.harness.kind import Picture
from harvest_hil.harness.report.charts import LIMIT, STYLE
from harvest_hil.stack.residue.cover_map import cell_cover_pct
from harvest_hil.stack.residue.mapper import cover_class

if TYPE_CHECKING:
    from harvest_hil.harness.residue.scorer import SurveyScorer

COLUMNS = "east_m,north_m,latitude_deg,longitude_deg,measured_cover_pct,photos,cover_pct,in_shadow"
WGS84_RADIUS_M, WGS84_ECCENTRICITY2 = 6378137.0, 0.00669438
ERROR_PCT = 20
"""The end of the error map's scale."""


def map_picture(scorer: SurveyScorer) -> Picture:
    true_pct, measured_pct = cell_cover_pct(scorer.ground.cells), cell_cover_pct(scorer.mapper.map.cells)
    figure = _draw(scorer, true_pct, measured_pct)
    return Picture(_caption(scorer), (figure,), _table(scorer, true_pct, measured_pct))


def class_name(tier_pct: float, tiers_pct: Sequence[float]) -> str:
    above = [each for each in tiers_pct if each > tier_pct]
    if not above:
        return f"{tier_pct:g} % or more"
    return f"{tier_pct:g} to {above[0]:g} %" if tier_pct else f"under {above[0]:g} %"


def _caption(scorer: SurveyScorer) -> str:
    mapper, true_pct, tiers = scorer.mapper, scorer.ground.cover_pct, scorer.scenario.map.tiers_pct
    words = [
        f"The true cover is {true_pct:.1f} %, in the class {class_name(cover_class(true_pct, tiers), tiers)}."
    ]
    if mapper.cover_pct is None:
        words.append("The survey found no field to measure.")
    elif mapper.cover_class is None:
        words.append(
            f"The survey mapped only {mapper.surveyed_pct:.0f} % of the field, so it gives no class; "
            f"that part reads {mapper.cover_pct:.1f} %."
        )
    else:
        named = class_name(mapper.cover_class, tiers)
        words.append(f"The survey reads {mapper.cover_pct:.1f} %, in the class {named}.")
    if tapes := scorer.transects:
        words.append(
            "One visit with a tape reads {transect_cover_pct:.1f} %; such visits are out by "
            "{transect_error_pct:.1f} points on average, and {transect_class_wrong_pct:.0f} % of them give "
            "the wrong class.".format(**tapes)
        )
    return " ".join(words)


def _draw(scorer: SurveyScorer, true_pct: np.ndarray, measured_pct: np.ndarray) -> bytes:
    east_m, north_m = scorer.scenario.field.size_m
    photos = scorer.mapper.map.photos
    panels = (
        ("True cover, %", true_pct, "YlOrBr_r", 0, 100),
        ("Measured cover, %", measured_pct, "YlOrBr_r", 0, 100),
        ("Measured less true, points", measured_pct - true_pct, "RdBu_r", -ERROR_PCT, ERROR_PCT),
        ("Photos of each place, and the flight", photos, "Greens", 0, max(1.5 * photos.max(), 1)),
    )
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        height = 2 * (0.6 + 4.2 * min(max(north_m / east_m, 0.3), 0.9)) + 0.4
        figure = Figure(figsize=(11, height), dpi=100)
        figure.subplots_adjust(0.04, 0.7 / height, 0.95, 1 - 0.3 / height, 0.2, 0.2)
        for axes, (title, values, colours, low, high) in zip(figure.subplots(2, 2).flat, panels, strict=True):
            scale = matplotlib.colormaps[colours].with_extremes(bad="#c9ced4")
            shown = axes.imshow(
                values, scale, vmin=low, vmax=high, origin="lower", extent=(0, east_m, 0, north_m)
            )
            figure.colorbar(shown, ax=axes, fraction=0.04, pad=0.02)
            axes.set_title(title)
            axes.grid(False)
            if values is photos:
                _draw_flight(axes, scorer)
            elif scorer.ground.shaded.any() and min(values.shape) > 1:
                centres = scorer.mapper.map.grid.centres()
                axes.contour(*centres, scorer.ground.shaded, [0.5], colors="#1f2933", linewidths=1)
        key = (
            "Metres east and north. The outline is tree shadow. Grey is not field, or not seen. "
            "A dot is a photo on the map, and a red cross one that is not."
        )
        figure.supxlabel(key, fontsize=9, y=0.1 / height)
        file = io.BytesIO()
        figure.savefig(file, format="png")
    return file.getvalue()


def _draw_flight(axes: Axes, scorer: SurveyScorer) -> None:
    axes.plot(*np.array(scorer.scenario.route.waypoints).T[1:], color="#52606d", linewidth=0.8)
    east_m, north_m, used = np.reshape(scorer.photos, (-1, 3)).T
    size = min(6, 60 / math.sqrt(len(used) + 1))
    axes.plot(east_m[used > 0], north_m[used > 0], ".", color="#1f2933", markersize=size)
    axes.plot(east_m[used == 0], north_m[used == 0], "x", color=LIMIT)


def _table(scorer: SurveyScorer, true_pct: np.ndarray, measured_pct: np.ndarray) -> bytes:
    """The field's south-west corner is at the scenario's latitude and longitude."""
    sky, (east_m, north_m) = scorer.scenario.sky, scorer.mapper.map.grid.centres()
    latitude = math.radians(sky.latitude_deg)
    flatter = 1 - WGS84_ECCENTRICITY2 * math.sin(latitude) ** 2
    parallel_m = WGS84_RADIUS_M * math.cos(latitude) / flatter**0.5
    meridian_m = WGS84_RADIUS_M * (1 - WGS84_ECCENTRICITY2) / flatter**1.5
    columns = (
        *(east_m, north_m),
        sky.latitude_deg + np.degrees(north_m / meridian_m),
        sky.longitude_deg + np.degrees(east_m / parallel_m),
        *(measured_pct, scorer.mapper.map.photos, true_pct, scorer.ground.shaded),
    )
    file = io.BytesIO()
    table = np.column_stack([each.ravel() for each in columns])
    np.savetxt(file, table, "%.2f,%.2f,%.7f,%.7f,%.1f,%.1f,%.1f,%d", header=COLUMNS, comments="")
    return file.getvalue().replace(b"nan", b"")
