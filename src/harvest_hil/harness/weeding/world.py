"""The robot on its strip, as the runner sees it."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count
from typing import TYPE_CHECKING

import simpy

from harvest_hil.harness.kind import Servo, spoilt
from harvest_hil.stack.weeding.odometry import BEAT, DISTANCE
from harvest_sim.imaging.ground import Camera, View
from harvest_sim.imaging.rows import RowShot
from harvest_sim.ticks import TICKS_PER_S
from harvest_sim.weeding.robot import BROADLEAF, DRIVE, GRASS, HOE, SUPPLY, Robot
from harvest_sim.weeding.strip import Strip

if TYPE_CHECKING:
    from harvest_hil.harness.weeding.scenario import WeedingScenario

CAMERA = Camera(grey=0.12)
"""Set dark, or leaves in sun over black soil would burn out and lose their green."""
SETTLED_M = 0.6
"""A plant this far behind the last tool is out of reach, leaves and all."""
SHARES = {
    "weeds_hit_pct": ("clear hit", "clear"),
    "near_weeds_hit_pct": ("near hit", "near"),
    "right_herbicide_pct": ("right", "sprayed"),
    "both_herbicides_pct": ("both", "sprayed"),
    "weeds_controlled_pct": ("controlled", "clear", "near"),
    "weeds_hoed_pct": ("hoed", "clear", "near"),
    "maize_harmed_pct": ("harmed", "maize"),
    "maize_hoed_pct": ("struck", "maize"),
    "maize_sprayed_pct": ("wetted", "maize"),
}
"""Each is one of the strip's counts, over the sum of some others."""
STATE = ("herbicide_saved_pct", "driven_pct", "speed_kmh", "slip_pct", "nozzles_open", "hoe_mm")


class WeedingWorld:
    def __init__(self, scenario: WeedingScenario, env: simpy.Environment) -> None:
        self._env, self._scenario = env, scenario
        self._rows, self._sky = scenario.field.rows(scenario.seed), scenario.sky.sky
        self.strip = Strip(self._rows, scenario.strip_m, scenario.footprints)
        speed = scenario.robot.speed
        self.robot = robot = Robot(
            env,
            scenario.build,
            lambda t_s: speed(t_s) / 3.6,
            scenario.path_m[0],
            scenario.field.row_m,
            scenario.seed,
            self.strip.mark,
        )
        self.servos: Mapping[str, Servo] = {
            **robot.valves,
            HOE: robot.hoe,
            SUPPLY: robot.supply,
            DRIVE: robot.drive,
        }
        self._numbers = count()

    @property
    def t_s(self) -> float:
        return self._env.now / TICKS_PER_S

    def resolution(self, actuator: str) -> float:
        return 1.0

    def cut_power(self, actuator: str) -> None:
        """Springs shut the valves and lift the hoe."""
        self.servos[actuator].command(0)

    def sense(self, sensor: str) -> dict[str, float]:
        return {DISTANCE: self.robot.odometer_m(), BEAT: round(self.t_s, 3)}

    def expose(self) -> RowShot:
        camera, robot = self._scenario.camera, self.robot
        view = View(robot.x_m, robot.y_m, camera.height_m, 90.0, camera.size_px, camera.fov_deg)
        motion_px = robot.speed_m_s * camera.exposure_s / view.m_per_px
        rain = self._scenario.sky.rain
        return RowShot(
            self._rows, view, self._sky, CAMERA, number=next(self._numbers), motion_px=motion_px, rain=rain
        )

    def spoil(self, shot: RowShot, mode: str, by: float) -> RowShot:
        return spoilt(shot, mode, by)

    def truth(self) -> dict[str, float]:
        robot = self.robot
        return {
            **self._results(),
            "speed_kmh": 3.6 * robot.speed_m_s,
            "slip_pct": 100 * robot.slip,
            "nozzles_open": sum(bits.bit_count() for bits in robot.flowing.values()),
            "hoe_mm": robot.hoe.position(),
        }

    def metrics(self) -> dict[str, float]:
        results, counts = self._results(), self.strip.counts
        if "weeds_hit_pct" in results:
            results["weeds_missed_pct"] = 100 - results["weeds_hit_pct"]
        if "herbicide_saved_pct" in results:
            results["herbicide_used_pct"] = 100 - results["herbicide_saved_pct"]
        return {**results, "maize": counts["maize"], "weeds": counts["clear"], "near_weeds": counts["near"]}

    def _results(self) -> dict[str, float]:
        """A share of no plants is left out."""
        strip, robot, scenario = self.strip, self.robot, self._scenario
        strip.count_to(robot.x_m - scenario.last_tool_m - SETTLED_M)
        results = {
            name: 100 * strip.counts[part] / total
            for name, (part, *whole) in SHARES.items()
            if (total := sum(strip.counts[each] for each in whole))
        }
        if (sprayable_m := min(robot.sprayed_to_m, strip.box[2]) - strip.box[0]) > 0:
            blanket_m = len(robot.valves) * scenario.boom.nozzles * sprayable_m
            used_m = strip.worked_m[GRASS] + strip.worked_m[BROADLEAF]
            results["herbicide_saved_pct"] = round(100 * (1 - used_m / blanket_m), 6)
        driven = (robot.x_m - scenario.last_tool_m - SETTLED_M - strip.box[0]) / scenario.field.length_m
        return {**results, "driven_pct": 100 * min(max(driven, 0.0), 1.0)}
