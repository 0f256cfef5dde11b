"""Holds the stack's map against the true field."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from harvest_hil.harness.kind import Picture, Scorer
from harvest_hil.harness.residue.gallery import Gallery
from harvest_hil.harness.residue.ground import plain
from harvest_hil.harness.trace import Trace
from harvest_hil.stack.record import Record
from harvest_hil.stack.residue.cover_map import CoverMap, cell_cover_pct, photo_to_ground, pooled_cover_pct
from harvest_hil.stack.residue.mapper import Mapper, cover_class
from harvest_sim.imaging.ground import Shot
from harvest_sim.survey.transect import transect_cover_pct

if TYPE_CHECKING:
    from harvest_hil.harness.residue.scenario import ResidueScenario

ERRORS = ("cover_error_pct", "sun_error_pct", "shadow_error_pct", "map_error_pct", "class_wrong")
LEAST_M2 = 10.0
"""Sun or shadow on less of the field than this has no error of its own."""


class SurveyScorer(Scorer):
    """The records give the stack's map again. A second map has the same photos where they truly were."""

    def __init__(self, scenario: ResidueScenario, illustrate: bool) -> None:
        self.scenario, self.ground, plan = scenario, scenario.ground, scenario.plan()
        self.mapper, self.placed_truly = Mapper(plan), CoverMap(plan.grid)
        self.photos: list[tuple[float, float, bool]] = []
        """Where each was taken, and whether it is on the map."""
        self._view = plan.view
        self._true_class = cover_class(self.ground.cover_pct, plan.tiers_pct)
        self._gallery = Gallery(plan.grid, self.ground) if illustrate else None
        self._shot: Shot | None = None
        self._waiting: dict[int, tuple[int, Shot]] = {}
        self._signals: dict[str, float | None] = {"surveyed_pct": 0.0, **dict.fromkeys(ERRORS)}

    def witness(self, exposure: Shot) -> None:
        self._shot = exposure

    def add(self, record: Record) -> None:
        placed = {result.frame_number for result in self.mapper.add(record.inputs)}
        for result in record.inputs.results:
            index, shot = self._waiting.pop(result.frame_number)
            view = shot.view
            to_ground = photo_to_ground((view.x_m, view.y_m, view.height_m, view.yaw_deg), self._view)
            if result.frame_number in placed:
                self.photos[index] = (view.x_m, view.y_m, True)
                self.placed_truly.add(result.value.cells, to_ground)
            if self._gallery:
                self._gallery.consider(result, to_ground)
        if placed:
            self._signals = self._compare()
        if record.frame and self._shot:
            self._waiting[record.frame.number] = len(self.photos), self._shot
            self.photos.append((self._shot.view.x_m, self._shot.view.y_m, False))
        if self._gallery:
            self._gallery.hold(record)

    def truth(self) -> dict[str, float | None]:
        return self._signals

    def metrics(self, trace: Trace) -> dict[str, float | None]:
        ground, mapper = self.ground, self.mapper
        return {
            "cover_pct": ground.cover_pct,
            "measured_cover_pct": mapper.cover_pct,
            "cover_class": self._true_class,
            "measured_cover_class": self.mapper.cover_class,
            **self._signals,
            "shadow_pct": 100 * float(np.average(ground.shaded, weights=ground.cells[..., 1] + 1e-9)),
            **self.transects,
            "frames": mapper.frames,
            "frames_rejected": mapper.rejected,
            "frames_unplaced": mapper.unplaced,
        }

    @cached_property
    def transects(self) -> dict[str, float]:
        """Empty if no tape met the field, between its roads and buildings."""
        tapes = transect_cover_pct(plain(self.ground.field), **dict(self.scenario.transect))
        if not len(tapes):
            return {}
        wrong = [cover_class(each, self.scenario.map.tiers_pct) != self._true_class for each in tapes]
        return {
            "transect_cover_pct": float(tapes[0]),
            "transect_error_pct": float(np.abs(tapes - self.ground.cover_pct).mean()),
            "transect_class_wrong_pct": 100 * float(np.mean(wrong)),
        }

    def pictures(self) -> list[Picture]:
        if not self._gallery:
            return []
        from harvest_hil.harness.residue.maps import map_picture  # Deferred: it loads matplotlib.

        return [map_picture(self), *self._gallery.pictures()]

    def _compare(self) -> dict[str, float | None]:
        ground, cover_pct, seen = self.ground, self.mapper.cover_pct, self.placed_truly.seen
        apart = np.abs(cell_cover_pct(self.mapper.map.cells) - cell_cover_pct(ground.cells))
        apart = apart[np.isfinite(apart)]
        found = self.mapper.cover_class
        return {
            "surveyed_pct": 100 * float((seen & self.mapper.map.seen).mean()),
            "cover_error_pct": None if cover_pct is None else cover_pct - ground.cover_pct,
            "sun_error_pct": self._error_pct(seen & ~ground.shaded),
            "shadow_error_pct": self._error_pct(seen & ground.shaded),
            "map_error_pct": float(apart.mean()) if len(apart) else None,
            "class_wrong": None if found is None else float(found != self._true_class),
        }

    def _error_pct(self, where: np.ndarray) -> float | None:
        """With the photos where they truly were, so that a shadow's edge is not blurred by position error."""
        true = self.ground.cells[where]
        if true[:, 1].sum() * self.placed_truly.grid.step_m.prod() < LEAST_M2:
            return None
        # A reader that finds no field where there is one has found no straw there.
        return (pooled_cover_pct(self.placed_truly.cells[where]) or 0.0) - (pooled_cover_pct(true) or 0.0)
