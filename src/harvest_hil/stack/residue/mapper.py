"""Puts each photo on the map where the sensors said that it was taken."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from harvest_hil.stack.record import Inputs, Result
from harvest_hil.stack.residue.cover_map import CoverMap, photo_to_ground, pooled_cover_pct

if TYPE_CHECKING:
    from harvest_hil.stack.residue.plan import ResiduePlan

POSE = ("east_m", "north_m", "height_m", "heading_deg")
FRESH_S = 0.25
"""A photo with no pose this near its own time cannot be placed."""
POSES_KEPT = 10_000
"""Enough for the slowest compute profile that a scenario may state."""
WHOLE_PCT = 98.0
"""With less of the field than this on the map, the field has no class."""


def cover_class(cover_pct: float, tiers_pct: Sequence[float]) -> float:
    """The highest tier that the cover reaches, or 0."""
    return max((tier for tier in tiers_pct if cover_pct >= tier), default=0.0)


class Mapper:
    def __init__(self, plan: ResiduePlan) -> None:
        self.map = CoverMap(plan.grid)
        self.frames = self.rejected = self.unplaced = 0
        self.reason: str | None = None
        """Why the newest photo was rejected, if it was."""
        self.cover_pct: float | None = None
        self.surveyed_pct = 0.0
        self._view, self._tiers_pct = plan.view, plan.tiers_pct
        self._counted = plan.grid.inside(plan.border_m)
        self._poses: deque[tuple[float, list[float]]] = deque(maxlen=POSES_KEPT)

    @property
    def cover_class(self) -> float | None:
        if self.cover_pct is None or self.surveyed_pct < WHOLE_PCT:
            return None
        return cover_class(self.cover_pct, self._tiers_pct)

    def add(self, inputs: Inputs) -> list[Result]:
        """Takes every step's inputs, and gives the results that went on the map."""
        pose = [value for name in POSE if (value := inputs.readings[name]) is not None]
        if len(pose) == len(POSE):
            self._poses.append((inputs.t_s, pose))
        placed = [result for result in inputs.results if self._place(result)]
        if placed:
            seen = self.map.seen
            self.surveyed_pct = 100 * float(seen.mean())
            self.cover_pct = pooled_cover_pct(self.map.cells[seen & self._counted])
        return placed

    def _place(self, result: Result) -> bool:
        self.frames += 1
        self.reason = result.value.reason
        if self.reason:
            self.rejected += 1
            return False
        while self._poses and self._poses[0][0] < result.frame_t_s - FRESH_S:
            self._poses.popleft()
        nearest = min(self._poses, key=lambda each: abs(each[0] - result.frame_t_s), default=None)
        if nearest is None or nearest[0] > result.frame_t_s + FRESH_S:
            self.unplaced += 1
            return False
        self.map.add(result.value.cells, photo_to_ground(nearest[1], self._view))
        return True
