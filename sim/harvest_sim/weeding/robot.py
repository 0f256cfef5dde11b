"""A robot that straddles one row and drives east, as a SimPy process. Its tools leave marks on the ground."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import NamedTuple

import simpy

from harvest_sim.combine.machine import ServoSpec
from harvest_sim.noise import Noise
from harvest_sim.ticks import TICKS_PER_S, ticks
from harvest_sim.weeding.tools import Hoe, Switches

GRASS, BROADLEAF, HOE = "grass_valves", "broadleaf_valves", "hoe"
SUPPLY, DRIVE = "supply", "drive"
STEP_S = 0.05

# All assumed.
ACCELERATION_M_S2, BRAKING_M_S2 = 1.5, 3.0
RELAY_S = 0.02
READING_S = 0.004
"""An odometer's reading is up to this old."""
SLIP_WAVES_M = (2.3, 5.9, 17.0)
WANDER_WAVES_M = (7.0, 13.0, 29.0)


@dataclass(frozen=True)
class Build:
    nozzles: int
    nozzle_m: float
    """Between neighbours. The first is on the left."""
    boom_behind_m: float
    """From the middle of the camera's view, as is the hoe."""
    hoe_behind_m: float
    valve_s: float
    valve_jitter_s: float
    fall_s: float
    """From a nozzle to the ground. Drops keep the robot's speed."""
    hoe: ServoSpec
    soil_mm: float
    """How far down the blade meets the soil."""
    count_m: float
    slip: float
    """The mean share by which the wheel turns further than the robot goes."""
    slip_spread: float
    wander_m: float
    """One standard deviation from the row, as is `slip_spread` from the mean."""


class Mark(NamedTuple):
    """A stretch along which the middle of a nozzle's spray, or of the blade, met the ground."""

    tool: str
    from_m: float
    to_m: float
    y_m: float


class Robot:
    """It starts at speed, with the middle of its camera's view at `x_m`."""

    def __init__(
        self,
        env: simpy.Environment,
        build: Build,
        speed_m_s: Callable[[float], float],
        x_m: float,
        row_m: float,
        seed: int,
        mark: Callable[[Mark], None],
    ) -> None:
        self._env, self._build, self._wanted_m_s, self._mark = env, build, speed_m_s, mark
        self._start_m, self._row_m = x_m, row_m
        self._stepped_s, self._stepped_m, self.speed_m_s = 0.0, x_m, speed_m_s(0.0)
        self._slip = _Waves(Noise(seed, "slip"), SLIP_WAVES_M, build.slip_spread)
        self._wander = _Waves(Noise(seed, "wander"), WANDER_WAVES_M, build.wander_m)
        self._reading = Noise(seed, "odometer")
        self.valves = {
            name: Switches(env, build.valve_s, build.valve_jitter_s, Noise(seed, name), self._spray)
            for name in (GRASS, BROADLEAF)
        }
        self.hoe = Hoe(env, build.hoe, Noise(seed, HOE))
        self.hoe.watch(build.soil_mm, self._cut)
        self.supply = Switches(env, RELAY_S, 0.0, Noise(seed, SUPPLY), self._resupply)
        """Feeds the nozzles and the hoe's cylinder."""
        self.drive = Switches(env, RELAY_S, 0.0, Noise(seed, DRIVE), lambda: None, start=1)
        self.flowing = dict.fromkeys(self.valves, 0)
        self.sprayed_to_m = x_m - build.boom_behind_m
        self._cut_from_m: float | None = None
        env.process(self._go())

    @property
    def x_m(self) -> float:
        return self._x_at(self._env.now / TICKS_PER_S)

    @property
    def y_m(self) -> float:
        return self._row_m + self._wander.at(self.x_m)

    @property
    def slip(self) -> float:
        return self._build.slip + self._slip.at(self.x_m)

    @property
    def working(self) -> bool:
        return self.hoe.position() > self._build.soil_mm or any(self.flowing.values())

    def odometer_m(self) -> float:
        now, build = int(self._env.now), self._build
        x_m = max(self.x_m - self.speed_m_s * READING_S * self._reading.uniform(now), self._start_m)
        turned_m = (1 + build.slip) * (x_m - self._start_m) + self._slip.sum(self._start_m, x_m)
        return math.floor(turned_m / build.count_m) * build.count_m

    def settle(self) -> None:
        """Marks all that the tools have done up to now."""
        self._spray()
        self.hoe.position()
        if self._cut_from_m is not None:
            self._cut(self._env.now / TICKS_PER_S, True)

    def _x_at(self, t_s: float) -> float:
        return self._stepped_m + self.speed_m_s * (t_s - self._stepped_s)

    def _go(self) -> Generator[simpy.Event, None, None]:
        while True:
            yield self._env.timeout(ticks(STEP_S))
            self.settle()
            self._stepped_m, self._stepped_s = self.x_m, self._env.now / TICKS_PER_S
            change_m_s = self.drive.bits * self._wanted_m_s(self._stepped_s) - self.speed_m_s
            self.speed_m_s += min(max(change_m_s, -BRAKING_M_S2 * STEP_S), ACCELERATION_M_S2 * STEP_S)

    def _resupply(self) -> None:
        self._spray()
        self.hoe.supply(bool(self.supply.bits))

    def _spray(self) -> None:
        build = self._build
        from_m = self.sprayed_to_m
        to_m = self.sprayed_to_m = self.x_m - build.boom_behind_m + self.speed_m_s * build.fall_s
        for name, bits in self.flowing.items():
            if bits:
                left_m = self.y_m + (build.nozzles - 1) / 2 * build.nozzle_m
                for nozzle in range(build.nozzles):
                    if bits >> nozzle & 1:
                        self._mark(Mark(name, from_m, to_m, left_m - nozzle * build.nozzle_m))
            self.flowing[name] = self.valves[name].bits if self.supply.bits else 0

    def _cut(self, t_s: float, down: bool) -> None:
        x_m = self._x_at(t_s) - self._build.hoe_behind_m
        if self._cut_from_m is not None:
            self._mark(Mark(HOE, self._cut_from_m, x_m, self.y_m))
        self._cut_from_m = x_m if down else None


class _Waves:
    """Smooth noise along the row. It depends on the place, so every speed meets the same ground."""

    def __init__(self, noise: Noise, lengths_m: tuple[float, ...], sigma: float) -> None:
        self._height = sigma * math.sqrt(2 / len(lengths_m))
        self._waves = [(math.tau / each, math.tau * noise.uniform(i)) for i, each in enumerate(lengths_m)]

    def at(self, x_m: float) -> float:
        return self._height * sum(math.sin(k * x_m + phase) for k, phase in self._waves)

    def sum(self, from_m: float, to_m: float) -> float:
        return self._height * sum(
            (math.cos(k * from_m + phase) - math.cos(k * to_m + phase)) / k for k, phase in self._waves
        )
