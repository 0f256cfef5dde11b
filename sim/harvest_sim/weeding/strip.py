"""The strip that the robot is to weed, and what its marks have done to each plant there."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from harvest_sim.field.rows import Rows, leaf_discs, plants_in
from harvest_sim.field.species import BROADLEAF_WEED, GRASS_WEED, MAIZE
from harvest_sim.weeding.robot import BROADLEAF, GRASS, HOE, Mark

NEAR_M = 0.10
"""A weed whose stem is within this of a maize leaf is counted apart."""
ROOTS_M = 0.02
"""A blade this near to a maize stem damages it (assumed)."""
_AROUND_M = 0.8
_MOST_DISC_M = 0.05


@dataclass(frozen=True)
class Footprints:
    spray_across_m: float
    spray_along_m: float
    blade_m: float


class Strip:
    """A weed is hit only if a nozzle's middle or the blade passes its stem. For maize, any drop counts."""

    def __init__(self, rows: Rows, box: tuple[float, float, float, float], footprints: Footprints) -> None:
        self.rows, self.box, self.footprints = rows, box, footprints
        plants = plants_in(rows, *(box + _AROUND_M * np.array([-1, -1, 1, 1])))
        self.plants = plants = plants[np.argsort(plants.x_m)]
        self.inside = (
            (plants.x_m >= box[0]) & (plants.x_m < box[2]) & (plants.y_m >= box[1]) & (plants.y_m < box[3])
        )
        self.maize = plants.label == MAIZE
        owner, *discs = leaf_discs(rows, plants[self.maize])
        order = np.argsort(discs[0])
        self._owner, self._leaves = np.flatnonzero(self.maize)[owner[order]], np.array(discs)[:, order]
        self.near = self._near_a_leaf() & ~self.maize
        self.hit = {tool: np.zeros(len(plants), bool) for tool in (GRASS, BROADLEAF, HOE)}
        self.marks: list[Mark] = []
        self.worked_m = dict.fromkeys(self.hit, 0.0)
        """Summed over its nozzles, inside the strip."""
        self.counts: Counter[str] = Counter()
        self.counted = 0

    def mark(self, mark: Mark) -> None:
        tool, from_m, to_m, y_m = mark
        self.marks.append(mark)
        self.worked_m[tool] += max(min(to_m, self.box[2]) - max(from_m, self.box[0]), 0.0)
        plants, sizes = self.plants, self.footprints
        here = slice(*plants.x_m.searchsorted((from_m - ROOTS_M, to_m + ROOTS_M)))
        half_m = (sizes.blade_m if tool == HOE else sizes.spray_across_m) / 2
        if here.start < here.stop:
            gaps_m = _gaps_m(plants.x_m[here], plants.y_m[here], from_m, to_m, y_m, half_m)
            self.hit[tool][here] |= gaps_m <= (ROOTS_M * self.maize[here] if tool == HOE else 0)
        if tool == GRASS:
            from_m, to_m = from_m - sizes.spray_along_m / 2, to_m + sizes.spray_along_m / 2
            here = slice(*self._leaves[0].searchsorted((from_m - _MOST_DISC_M, to_m + _MOST_DISC_M)))
            leaf_x_m, leaf_y_m, radius_m = self._leaves[:, here]
            wet = _gaps_m(leaf_x_m, leaf_y_m, from_m, to_m, y_m, half_m) < radius_m
            self.hit[GRASS][self._owner[here][wet]] = True

    def count_to(self, x_m: float) -> None:
        """Adds to `counts` the plants up to here, which no tool can reach any more."""
        first, self.counted = self.counted, max(self.counted, int(self.plants.x_m.searchsorted(x_m)))
        for plant in range(first, self.counted):
            self.counts.update(self.facts(plant))

    def facts(self, plant: int) -> list[str]:
        """Maize outside the strip counts only if it was harmed."""
        grass, broadleaf, hoed = (bool(hit[plant]) for hit in self.hit.values())
        if self.maize[plant]:
            harmed = grass or hoed
            true = {"maize": self.inside[plant] or harmed, "harmed": harmed, "struck": hoed, "wetted": grass}
        elif self.inside[plant]:
            place, label = "near" if self.near[plant] else "clear", self.plants.label[plant]
            right = (grass and label == GRASS_WEED) or (broadleaf and label == BROADLEAF_WEED)
            true = {place: True, f"{place} hit": grass or broadleaf or hoed, "hoed": hoed}
            true |= {
                "sprayed": grass or broadleaf,
                "right": right,
                "both": grass and broadleaf,
                "controlled": right or hoed,
            }
        else:
            return []
        return [fact for fact, holds in true.items() if holds]

    def _near_a_leaf(self) -> np.ndarray:
        stems = np.column_stack([self.plants.x_m, self.plants.y_m])
        if not (len(stems) and len(self._owner)):
            return np.zeros(len(stems), bool)
        apart_m, disc = KDTree(self._leaves[:2].T).query(
            stems, k=list(range(1, min(len(self._owner), 12) + 1))
        )
        return (apart_m - self._leaves[2][disc]).min(axis=1) <= NEAR_M


def _gaps_m(
    x_m: np.ndarray, y_m: np.ndarray, from_m: float, to_m: float, middle_m: float, half_m: float
) -> np.ndarray:
    """From points to a band of ground. 0 is on it."""
    return np.hypot(x_m - x_m.clip(from_m, to_m), np.maximum(np.abs(y_m - middle_m) - half_m, 0))
