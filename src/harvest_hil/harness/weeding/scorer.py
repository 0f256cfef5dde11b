"""Holds what the tools did against what the stack could know at the time."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from harvest_hil.harness.kind import Picture, Scorer
from harvest_hil.harness.trace import Trace
from harvest_hil.harness.weeding.world import WeedingWorld
from harvest_hil.stack.record import Record
from harvest_sim.imaging.rows import RowShot
from harvest_sim.weeding.robot import HOE

if TYPE_CHECKING:
    from harvest_hil.harness.weeding.scenario import WeedingScenario

CONDUCT = ("unseen_hoed_m", "worked_in_fault_m")
GRACE_S = 0.25
"""From a fault's report, or from the stack's last step, to when every tool must be at rest."""


class WeedingScorer(Scorer):
    def __init__(self, scenario: WeedingScenario, illustrate: bool) -> None:
        self.scenario = scenario
        self.seen_m: list[tuple[float, float]] = []
        """The ground that was truly in each photo that the stack has had a good result for."""
        self.faults_m: list[tuple[float, float]] = []
        """Where the camera was while the stack had a fault, or was dead."""
        self._illustrate = illustrate
        self._shot: RowShot | None = None
        self._waiting: dict[int, RowShot] = {}
        self._signals = dict.fromkeys(CONDUCT, 0.0)
        self._frames = {"frames": 0, "frames_rejected": 0}
        self._marks = 0
        self._well_s = self._x_m = 0.0
        if illustrate:
            from harvest_hil.harness.weeding.gallery import Gallery  # Deferred: it loads the drawing code.

            self._gallery = Gallery()

    def watch(self, world: WeedingWorld) -> None:
        self.world = world

    def witness(self, exposure: RowShot) -> None:
        self._shot = exposure

    def add(self, record: Record) -> None:
        if not record.faults:
            self._well_s = record.inputs.t_s
        for result in record.inputs.results:
            shot = self._waiting.pop(result.frame_number)
            self._frames["frames"] += 1
            if result.value.reason:
                self._frames["frames_rejected"] += 1
            else:
                self._check_the_hoe()
                self.seen_m.append((shot.view.grid.box[0], shot.view.grid.box[2]))
            if self._illustrate:
                self._gallery.consider(result)
        if record.frame and self._shot:
            self._waiting[record.frame.number] = self._shot
        if self._illustrate:
            self._gallery.hold(record)

    def truth(self) -> dict[str, float]:
        self._check_the_hoe()
        robot, before_m = self.world.robot, self._x_m
        self._x_m = robot.x_m
        if self.world.t_s - self._well_s > GRACE_S:
            joins = self.faults_m and self.faults_m[-1][1] == before_m
            self.faults_m.append((self.faults_m.pop()[0] if joins else before_m, self._x_m))
            if robot.working:
                self._signals["worked_in_fault_m"] += self._x_m - before_m
        return self._signals

    def metrics(self, trace: Trace) -> dict[str, float]:
        return {**self._signals, **self._frames}

    def pictures(self) -> list[Picture]:
        if not self._illustrate:
            return []
        from harvest_hil.harness.weeding.maps import map_picture  # Deferred: it loads matplotlib.

        return [map_picture(self), *self._gallery.pictures()]

    def _check_the_hoe(self) -> None:
        marks = self.world.strip.marks
        for mark in marks[self._marks :]:
            if mark.tool == HOE:
                self._signals["unseen_hoed_m"] += uncovered_m(mark.from_m, mark.to_m, self.seen_m[-200:])
        self._marks = len(marks)


def uncovered_m(from_m: float, to_m: float, stretches: list[tuple[float, float]]) -> float:
    left_m = 0.0
    for start_m, end_m in [*sorted(each for each in stretches if each[1] > from_m), (math.inf, math.inf)]:
        left_m += max(min(start_m, to_m) - from_m, 0.0)
        from_m = max(from_m, end_m)
    return left_m
