"""The robot on the live page: the row from above, with what its tools have done."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from harvest_hil.harness.weeding.gallery import boxed, census
from harvest_hil.harness.weeding.scorer import WeedingScorer
from harvest_hil.stack.live.view import View
from harvest_hil.stack.perception.overlay import BOXES_BGR

MARGIN_M = 0.9
MARKS = 1500
"""The newest. Every nozzle of both booms, open all the way across the drawing, makes about as many."""


def weeding_view(scorer: WeedingScorer) -> View:
    scenario, robot, strip = scorer.scenario, scorer.world.robot, scorer.world.strip
    plan, row_m = scenario.plan(), scenario.field.row_m
    behind_m, ahead_m = scenario.last_tool_m + MARGIN_M, plan.view_m[1] / 2 + MARGIN_M / 3

    def scene() -> dict[str, Any]:
        """In metres ahead of the camera, and left of the row."""
        x_m = robot.x_m
        near = slice(*strip.plants.x_m.searchsorted((x_m - behind_m, x_m + ahead_m)))
        plants, hit = strip.plants[near], np.any([each[near] for each in strip.hit.values()], axis=0)
        table = np.column_stack([plants.x_m - x_m, plants.y_m - row_m, plants.radius_m, plants.label, hit])
        return {
            "left_m": robot.y_m - row_m,
            "plants": np.column_stack([table.round(3), np.arange(near.start, near.stop)]),
            "marks": [
                (tool, round(from_m - x_m, 3), round(to_m - x_m, 3), round(y_m - row_m, 3))
                for tool, from_m, to_m, y_m in strip.marks[-MARKS:]
                if to_m > x_m - behind_m
            ],
            "flowing": dict(robot.flowing),
        }

    return View(
        scenario.PANELS,
        scenario.HEADLINE,
        lambda seen: f"rejected as {seen.reason}" if seen.reason else census(seen),
        lambda: boxed,
        {name.removesuffix("_weed"): colour for name, colour in BOXES_BGR.items()},
        drawing=Path(__file__).with_name("row.js"),
        layout={"span_m": (-behind_m, ahead_m), "view_m": plan.view_m, "boom": plan.boom, "hoe": plan.hoe},
        scene=scene,
    )
