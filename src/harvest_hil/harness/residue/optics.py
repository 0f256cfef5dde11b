"""The three cameras: every pixel through the network, a sample of windows through it, or the truth."""

from __future__ import annotations

import math
from dataclasses import replace

import cv2
import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.harness.kind import CAMERAS, Optics
from harvest_hil.harness.perfect import PerfectSight
from harvest_hil.harness.residue.ground import SHADED
from harvest_hil.stack.config import unknown
from harvest_hil.stack.perception.cover import ground_fault
from harvest_hil.stack.residue.plan import ResiduePlan
from harvest_hil.stack.residue.sighting import Sighting, straw_and_field
from harvest_models.runtime.segmenter import Segmenter
from harvest_sim.field import in_field
from harvest_sim.imaging.ground import Shot, render, truth

WINDOW_PX, WINDOW_CELLS = 192, 5
WINDOWS = 20
"""The least in a survey, in sun and again in shadow. Every photo gets one at least."""
METERED_PX = 96
GAMMA = 2.2


def choose_optics(camera: str, plan: ResiduePlan) -> Optics:
    if camera == "surrogate":
        reader = plan.reader()
        # Windows say nothing about a reader that takes a photo whole: it gets every pixel.
        if isinstance(reader, Segmenter) and reader.spec.fit != "resize":
            return Optics(perceiver=SamplingPerceiver(plan, reader))
    if camera in ("pixels", "surrogate"):
        return Optics(lambda shot: render(shot).image)
    if camera == "perfect":
        return Optics(perceiver=PerfectPerceiver(plan))
    raise InputError(unknown("camera", camera, CAMERAS))


class PerfectPerceiver(PerfectSight[Sighting]):
    """Reads the true area of whatever is in view, whenever a camera could see it."""

    def __init__(self, plan: ResiduePlan) -> None:
        super().__init__(Sighting)
        self._grid = plan.photo_grid

    def _truth(self, shot: Shot) -> Sighting:
        return Sighting.of(straw_and_field(truth(shot, *self._grid)[0]))


class SamplingPerceiver(PerfectPerceiver):
    """Adds to the truth the error that the real network makes on small windows of the photo.

    Sun and shadow are sampled apart, at random over the field, so that the mean error of each is unbiased.
    """

    def __init__(self, plan: ResiduePlan, reader: Segmenter) -> None:
        super().__init__(plan)
        self._reader = reader
        self._windows = math.ceil(WINDOWS / plan.photos)

    def _read(self, shot: Shot) -> Sighting:
        cells, places, strata = _truth(shot, *self._grid)
        exposures = _exposures(shot, *self._grid)
        rng = np.random.default_rng([shot.field.seed, shot.number, *b"windows"])
        faults = []
        for number, stratum in enumerate(strata):
            errors = []
            for cell in rng.choice(np.flatnonzero(stratum), self._windows) if stratum.any() else ():
                window = _window(shot, places[0].flat[cell], places[1].flat[cell], exposures.flat[cell])
                image = render(window).image
                faults.append(ground_fault(image))
                true, _, parts = _truth(window, WINDOW_CELLS, WINDOW_CELLS)
                read = straw_and_field(self._reader.read(image).shares(WINDOW_CELLS, WINDOW_CELLS))
                errors.extend((read - true)[parts[number]])
            if errors:
                cells[stratum] += np.mean(errors, axis=0)
        return Sighting(reason=faults[0]) if faults and all(faults) else Sighting.of(cells)


def _truth(shot: Shot, columns: int, rows: int) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, ...]]:
    """A photo's true cells, their east and north, and which are field in sun and field in shadow."""
    shares, shadow = truth(shot, columns, rows)
    row, column = np.indices((rows, columns)) + 0.5
    width, height = shot.view.size_px
    places = np.array(shot.view.to_ground(column * width / columns, row * height / rows))
    field, shaded = in_field(shot.field, *places), shadow >= SHADED
    return straw_and_field(shares), places, (field & ~shaded, field & shaded)


def _window(shot: Shot, x_m: float, y_m: float, exposure: float) -> Shot:
    view = shot.view
    fov_deg = 2 * math.degrees(math.atan(WINDOW_PX * view.m_per_px / 2 / view.height_m))
    small = replace(view, x_m=float(x_m), y_m=float(y_m), size_px=(WINDOW_PX, WINDOW_PX), fov_deg=fov_deg)
    return replace(shot, view=small, light=shot.light * float(exposure))


def _exposures(shot: Shot, columns: int, rows: int) -> np.ndarray:
    """The light around each cell over the photo's. Alone, a window in shadow would be brightened."""
    width, height = shot.view.size_px
    view = replace(shot.view, size_px=(METERED_PX, max(1, round(METERED_PX * height / width))))
    # Underexposed, to stay below the shoulder of the tone curve.
    green = render(Shot(shot.field, view, shot.sky, light=0.3)).image[..., 1] / np.float32(255)
    light = green ** (GAMMA / shot.camera.contrast)
    light = cv2.blur(light, (max(1, round(METERED_PX * WINDOW_PX / width)),) * 2)
    return cv2.resize(light, (columns, rows), interpolation=cv2.INTER_AREA) / light.mean()
