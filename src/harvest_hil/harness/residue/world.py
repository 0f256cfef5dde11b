"""The drone over its field, as the runner sees it."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count
from typing import TYPE_CHECKING

import simpy

from harvest_hil.harness.kind import Servo, spoilt
from harvest_hil.stack.residue.mapper import cover_class
from harvest_sim.imaging.ground import Shot, View
from harvest_sim.survey.drone import Drone

if TYPE_CHECKING:
    from harvest_hil.harness.residue.scenario import ResidueScenario


class SurveyWorld:
    def __init__(self, scenario: ResidueScenario, env: simpy.Environment) -> None:
        self.servos: Mapping[str, Servo] = {}
        self._camera, self._sky, self._ground = scenario.camera, scenario.sky.sky, scenario.ground
        self._sensors = scenario.plan().devices.sensors
        self._class = cover_class(self._ground.cover_pct, scenario.map.tiers_pct)
        self._drone = Drone(env, scenario.route, scenario.flight.position_error_m, scenario.seed)
        self._numbers = count()

    def resolution(self, actuator: str) -> float:
        raise KeyError(actuator)

    def cut_power(self, actuator: str) -> None:
        raise KeyError(actuator)

    def sense(self, sensor: str) -> dict[str, float]:
        sensed = self._drone.sensed()
        return {name: getattr(sensed, name) for name in self._sensors[sensor].ranges}

    def expose(self) -> Shot:
        view = View(*self._drone.pose(), self._camera.size_px, self._camera.across_deg)
        motion_px = self._drone.speed_m_s * self._camera.exposure_s / view.m_per_px
        return Shot(self._ground.field, view, self._sky, next(self._numbers), motion_px)

    def spoil(self, shot: Shot, mode: str, by: float) -> Shot:
        return spoilt(shot, mode, by)

    def truth(self) -> dict[str, float]:
        return {
            "cover_pct": self._ground.cover_pct,
            "cover_class": self._class,
            **self._drone.pose()._asdict(),
        }

    def metrics(self) -> dict[str, float]:
        return {}
