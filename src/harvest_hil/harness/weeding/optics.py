"""The three cameras: every pixel through the detector, a sample of its errors, or the true boxes."""

from __future__ import annotations

import cv2
import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.harness.kind import CAMERAS, Optics
from harvest_hil.harness.perfect import PerfectSight
from harvest_hil.stack.config import unknown
from harvest_hil.stack.weeding.plan import WeedingPlan
from harvest_hil.stack.weeding.sighting import GREEN_SHARE, Sighting
from harvest_models.runtime.detections import Detections
from harvest_sim.field.rows import leaf_discs, plants_near
from harvest_sim.imaging.rows import RowShot, boxes, render

_FINE = 4
"""True leaves are drawn with this many pixels to a cell."""
_SHIFT = 4


def choose_optics(camera: str, plan: WeedingPlan) -> Optics:
    if camera == "pixels":
        return Optics(lambda shot: render(shot).image)
    if camera == "perfect":
        return Optics(perceiver=PerfectPerceiver(plan))
    if camera == "surrogate":
        from harvest_hil.harness.weeding.surrogate import SurrogatePerceiver  # It imports this module.

        return Optics(perceiver=SurrogatePerceiver(plan))
    raise InputError(unknown("camera", camera, CAMERAS))


class PerfectPerceiver(PerfectSight[Sighting]):
    """Finds every plant that the paper's rule would box, with its stem, whenever a camera could see it."""

    def __init__(self, plan: WeedingPlan) -> None:
        super().__init__(Sighting)
        self.plan = plan

    def _truth(self, shot: RowShot) -> Sighting:
        true = boxes(shot)
        found = Detections(true.xyxy, np.ones(len(true), np.float32), true.labels, true.stems)
        return Sighting.of(found[true.counted], true_green(shot, self.plan.cells))


def true_green(shot: RowShot, cells: tuple[int, int]) -> np.ndarray:
    grid = shot.view.grid
    _, x_m, y_m, radius_m = leaf_discs(shot.rows, plants_near(shot.rows, *grid.box))
    canvas = np.zeros((_FINE * cells[1], _FINE * cells[0]), np.uint8)
    zoom = canvas.shape[1] / grid.width
    discs = np.column_stack([*(zoom * np.array(grid.to_px(x_m, y_m)) - 0.5), zoom * radius_m / grid.m_per_px])
    shown = ((discs[:, :2] > -_FINE) & (discs[:, :2] < np.add(canvas.shape[::-1], _FINE))).all(axis=1)
    for x, y, radius in (discs[shown] * 2**_SHIFT).round().astype(int).tolist():
        cv2.circle(canvas, (x, y), radius, 255, cv2.FILLED, cv2.LINE_8, _SHIFT)
    return cv2.resize(canvas, cells, interpolation=cv2.INTER_AREA) > 255 * GREEN_SHARE
