"""A survey on the live page: the map as it grows, under the drone."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np

from harvest_hil.harness.residue.gallery import mask_of
from harvest_hil.harness.residue.scorer import SurveyScorer
from harvest_hil.stack.live.view import View
from harvest_hil.stack.perception.overlay import TINTS_BGR, overlay
from harvest_hil.stack.residue.cover_map import cell_cover_pct, pooled_cover_pct
from harvest_hil.stack.residue.sighting import Sighting
from harvest_models.runtime.tasks import RESIDUE

MAP_CELLS = 96
"""The most along a side. A larger map is thinned."""
PHOTOS = 300


def survey_view(scorer: SurveyScorer) -> View:
    scenario = scorer.scenario
    plan = scenario.plan()
    every = math.ceil(max(plan.grid.shape) / MAP_CELLS)

    def scene() -> dict[str, Any]:
        cover_pct = cell_cover_pct(scorer.mapper.map.cells[::every, ::every])
        return {"cover_pct": np.round(cover_pct), "photos": scorer.photos[-PHOTOS:]}

    return View(
        scenario.PANELS,
        scenario.HEADLINE,
        _caption,
        lambda: lambda image, seen: overlay(image, mask_of(image, seen), RESIDUE),
        {name: TINTS_BGR[name] for name in RESIDUE.classes if name in TINTS_BGR},
        drawing=Path(__file__).with_name("field.js"),
        layout={
            "size_m": plan.grid.size_m,
            "view": plan.view,
            "route": [(east_m, north_m) for _, east_m, north_m in scenario.route.waypoints],
        },
        scene=scene,
    )


def _caption(seen: Sighting) -> str:
    if seen.reason:
        return f"rejected as {seen.reason}"
    cover_pct = pooled_cover_pct(seen.cells)
    return "no field in view" if cover_pct is None else f"{cover_pct:.1f} % cover"
