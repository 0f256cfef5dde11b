"""When to take a photo, what the photos so far say about the ground, and whether to trust them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from harvest_hil.stack.devices import COMPUTER
from harvest_hil.stack.record import Inputs, Result
from harvest_hil.stack.weeding.odometry import Odometry
from harvest_hil.stack.weeding.patches import green_at_stems, with_patches
from harvest_hil.stack.weeding.registration import register
from harvest_hil.stack.weeding.sighting import CELL_M
from harvest_hil.stack.weeding.tracks import Tracker
from harvest_hil.stack.weeding.treatment import EDGE_M, Stretch, Stroke, find_room, strokes

if TYPE_CHECKING:
    from harvest_hil.stack.weeding.plan import WeedingPlan

CAMERA = "camera"
JUMPED = "photos and odometer disagree, so the camera may be running late"
FROZEN_S = 0.3
"""A camera that is frozen for this long has explained the jump with which that began."""
WITHIN_M = 0.02
NEW_SLIP, KNOWN_SLIP = 0.3, 0.08
"""How far a photo may be from where the wheel says, as a share of the way, before and after slip is known."""
LEARNING = 0.4


class Lookout:
    def __init__(self, plan: WeedingPlan, odometry: Odometry) -> None:
        self._plan, self._odometry = plan, odometry
        self._tracker = Tracker(plan.view_m, plan.spacing_m, plan.hoe.behind_m + plan.view_m[1])
        self.strokes: list[Stroke] = []
        self.frames = self.rejected = 0
        self.scale = 1.0
        """Ground covered for each metre that the wheel turns."""
        self._matches = 0
        self._seen: list[Stretch] = []
        self._green: np.ndarray | None = None
        self._origin_m = 0.0
        """The wheel's reading at the newest photo that was used."""
        self._taken_s, self._taken_m = -math.inf, -math.inf
        self._waiting = False
        self._reason: str | None = None
        self._frozen_s = math.inf
        self._jumped = False

    def update(self, inputs: Inputs) -> None:
        if self._odometry.speed_m_s is None:
            self._taken_m = -math.inf
            self._forget()
        if CAMERA in inputs.faults:
            self._waiting = False
        for result in inputs.results:
            self._waiting = False
            self.frames += 1
            self._judge(result)
            self.rejected += bool(self._reason)
            if not self._reason and self._taken_m > -math.inf:
                self._use(result)

    def gone_m(self, t_s: float) -> float:
        """Since the photo from whose middle strokes are measured."""
        return self.scale * (self._odometry.at(t_s) - self._origin_m)

    def shoot(self, t_s: float) -> bool:
        """Photos go by distance, so that a plant gets as many at any speed that the computer can follow."""
        if self._waiting or self._odometry.speed_m_s is None or t_s - self._taken_s < 1 / self._plan.max_fps:
            return False
        wheel_m = self._odometry.at(t_s)
        if self.scale * (wheel_m - self._taken_m) < self._plan.photo_m:
            return False
        self._taken_s, self._taken_m, self._waiting = t_s, wheel_m, True
        return True

    def faults(self, t_s: float) -> dict[str, str]:
        faults, plan, speed_m_s = {}, self._plan, self._odometry.speed_m_s
        if self._jumped or self._reason:
            faults[CAMERA] = f"photos are rejected as {self._reason}" if self._reason else JUMPED
        if self._waiting and speed_m_s is not None:
            # After a blind spell the tools are on unseen ground anyway, and only the new photo can be late.
            unbroken = self._seen and self.scale * (self._taken_m - self._origin_m) < plan.view_m[1]
            gone_m = self.scale * (self._odometry.at(t_s) - (self._origin_m if unbroken else self._taken_m))
            if gone_m + speed_m_s * plan.boom.delay_s - plan.boom.behind_m > plan.view_m[1] / 2 - EDGE_M:
                faults[COMPUTER] = "results come too late for this speed"
        return faults

    def _judge(self, result: Result) -> None:
        self._reason = result.value.reason
        self._frozen_s = min(self._frozen_s, result.frame_t_s) if self._reason == "frozen" else math.inf
        if result.frame_t_s - self._frozen_s >= FROZEN_S:
            self._jumped = False

    def _use(self, result: Result) -> None:
        plan, green, speed_m_s = self._plan, result.value.green, self._odometry.speed_m_s or 0.0
        wheel_m = self._taken_m + speed_m_s * (result.frame_t_s - self._taken_s)
        if self._green is not None:
            self._follow(self._green, green, wheel_m - self._origin_m)
        if self._jumped:
            return
        self._origin_m, self._green = wheel_m, green
        half_m = plan.view_m[1] / 2 - EDGE_M
        joins = self._seen and self._seen[-1][1] >= -half_m
        self._seen.append((self._seen.pop()[0] if joins else -half_m, half_m))
        found = result.value.found.moved(np.divide(plan.cells, plan.size_px))
        witness = green * plan.controller.params.green
        found, cell_m = with_patches(found, witness), np.divide(plan.view_m, plan.cells) * (1, -1)
        self._tracker.add(found.moved(cell_m, -cell_m * plan.cells / 2), green_at_stems(found, witness))
        speed_m_s *= self.scale
        find_room(plan, self._tracker, green, speed_m_s)
        self.strokes = list(strokes(plan, self._tracker.tracks, self._seen, speed_m_s))

    def _follow(self, before: np.ndarray, after: np.ndarray, turned_m: float) -> None:
        """Moves what is known to the new photo."""
        right_m, ahead_m = 0.0, self.scale * turned_m
        within_m = WITHIN_M + ahead_m * (KNOWN_SLIP if self._matches > 1 else NEW_SLIP)
        if shift := register(before, after, ahead_m / CELL_M, within_m / CELL_M):
            if not shift.found:
                # Later photos would agree with each other, and still show ground that has long gone by.
                self._jumped = True
                self._forget()
                return
            right_m, ahead_m = shift.right * CELL_M, shift.ahead * CELL_M
            self._matches += 1
            self.scale += max(LEARNING, 1 / self._matches) * (ahead_m / turned_m - self.scale)
        self._tracker.move(right_m, ahead_m)
        self._seen = [(from_m - ahead_m, to_m - ahead_m) for from_m, to_m in self._seen[-8:]]

    def _forget(self) -> None:
        self._tracker.tracks, self.strokes, self._seen, self._green = [], [], [], None
