"""A detector's errors without its cost: each plant takes on those that it made on a plant like it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from harvest_hil.harness.weeding.optics import PerfectPerceiver, true_green
from harvest_hil.stack.weeding.plan import WeedingPlan
from harvest_hil.stack.weeding.sighting import Sighting
from harvest_models.runtime.detections import Detections, ious
from harvest_sim.imaging.rows import Boxes, RowShot, boxes, render
from harvest_sim.noise import Noise

PHOTOS = 24
BLUR_PX = 3.0
"""A sample serves until the motion blur has changed by this much."""
LEAST_IOU = 0.2
ALIKE = 8
"""A plant draws from this many of its class that are nearest to it in size."""


@dataclass
class Donor:
    label: int
    size_px: float = 0.0
    views: list[Detections] = field(default_factory=list)
    """For each photo that showed it: what was found there, less its true box and stem. It may be nothing."""


class Sample:
    """Real photos of the next row north, which has the run's soil, light and species but not its plants."""

    def __init__(self, plan: WeedingPlan, shot: RowShot) -> None:
        self.motion_px = shot.motion_px
        self.phantoms: list[Sighting] = []
        """For each photo, what was found where no plant is, or why the photo was rejected."""
        self._donors: dict[int, Donor] = {}
        perceive, view = plan.perceiver(), shot.view
        for number in range(PHOTOS):
            moved = replace(view, x_m=view.x_m + number * plan.photo_m, y_m=view.y_m + shot.rows.spacing_m)
            photo = render(replace(shot, view=moved, number=number))
            sighting = perceive(photo.image)
            self.phantoms.append(sighting if sighting.reason else self._learn(sighting, photo.boxes))

    def donors(self, label: int, size_px: float) -> list[Donor]:
        same = (donor for donor in self._donors.values() if donor.label == label)
        return sorted(same, key=lambda donor: abs(donor.size_px - size_px))[:ALIKE]

    def _learn(self, sighting: Sighting, true: Boxes) -> Sighting:
        found = sighting.found
        overlaps = np.column_stack([ious(found.xyxy, true.xyxy), np.full(len(found), LEAST_IOU)])
        owners = overlaps.argmax(axis=1)
        for plant in np.flatnonzero(true.counted).tolist():
            donor = self._donors.setdefault(int(true.ids[plant]), Donor(int(true.labels[plant])))
            donor.size_px = max(donor.size_px, _size_px(true, plant))
            donor.views.append(_plus(found[owners == plant], true, plant, -1))
        return Sighting.of(found[owners == len(true)], sighting.green)


class SurrogatePerceiver(PerfectPerceiver):
    """A plant keeps its donor from photo to photo, so errors that a vote cannot mend stay that way.

    Where the sample has nothing to go by, as under a camera fault, the photo is really taken.
    """

    def __init__(self, plan: WeedingPlan) -> None:
        super().__init__(plan)
        self._real = plan.perceiver()
        self._samples: list[Sample] = []
        self._donors: dict[int, Donor] = {}

    def _read(self, shot: RowShot) -> Sighting:
        if shot.dust or shot.defocus_px or shot.light != 1:
            return self._real(render(shot).image)
        sample, true, noise = self._sample(shot), boxes(shot), Noise(shot.rows.field.seed, "donor")
        phantoms = sample.phantoms[shot.number % PHOTOS]
        if phantoms.reason:
            return phantoms
        parts, before, self._donors = [phantoms.found], self._donors, {}
        for plant in np.flatnonzero(true.counted).tolist():
            key = int(true.ids[plant])
            if not (alike := sample.donors(true.labels[plant], _size_px(true, plant))):
                return self._real(render(shot).image)
            donor = self._donors[key] = before.get(key) or alike[int(noise.uniform(key) * len(alike))]
            parts.append(_plus(donor.views[shot.number % len(donor.views)], true, plant, 1))
        return Sighting.of(Detections.joined(parts), true_green(shot, self.plan.cells))

    def _sample(self, shot: RowShot) -> Sample:
        for sample in self._samples:
            if abs(sample.motion_px - shot.motion_px) < BLUR_PX:
                return sample
        self._samples.append(Sample(self.plan, shot))
        return self._samples[-1]


def _size_px(true: Boxes, plant: int) -> float:
    return float(max(true.xyxy[plant, 2:] - true.xyxy[plant, :2]))


def _plus(found: Detections, true: Boxes, plant: int, sign: int) -> Detections:
    return replace(
        found, xyxy=found.xyxy + sign * true.xyxy[plant], stems=found.stems + sign * true.stems[plant]
    )
