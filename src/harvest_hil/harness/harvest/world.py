"""The combine, as the runner sees it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import simpy

from harvest_hil.harness.harvest.devices import MOTORS
from harvest_hil.harness.harvest.yield_log import read_yield_log
from harvest_hil.harness.kind import spoilt
from harvest_sim.combine.combine import Combine
from harvest_sim.combine.machine import Machine
from harvest_sim.combine.supply import Batch, BenchFeed, Crop, Profile
from harvest_sim.imaging.exposure import Exposure

if TYPE_CHECKING:
    from harvest_hil.harness.harvest.scenario import HarvestScenario


class HarvestWorld:
    def __init__(self, combine: Combine, machine: Machine) -> None:
        self.combine = combine
        self.machine = machine
        self.servos = combine.servos
        self.sense = combine.sense
        self.expose = combine.expose
        self.truth = combine.truth

    def resolution(self, actuator: str) -> float:
        return self.machine.actuators[actuator].resolution

    def cut_power(self, actuator: str) -> None:
        if actuator in MOTORS:
            self.servos[actuator].command(0.0)
        else:
            self.servos[actuator].halt()

    def spoil(self, exposure: Exposure, mode: str, by: float) -> Exposure:
        return spoilt(exposure, mode, by)

    def metrics(self) -> dict[str, float]:
        return {"mass_balance_error": float(self.combine.mass_balance_error())}


def build_world(scenario: HarvestScenario, env: simpy.Environment) -> HarvestWorld:
    section = scenario.machine
    machine = scenario.nominal_machine.spread(section.spread_pct, scenario.seed)
    settings = {name: value for name, value in vars(scenario.start).items() if name != "speed_kmh"}
    supply = _supply(scenario)
    combine = Combine(
        env, machine, supply, settings, scenario.seed, noise=section.noise, driven=section.driven
    )
    return HarvestWorld(combine, machine)


def _supply(scenario: HarvestScenario) -> Crop | BenchFeed | Batch:
    if scenario.batch:
        return Batch(Profile(scenario.batch.impurity_pct))
    terrain = {name: Profile(value) for name, value in scenario.terrain}
    if scenario.feed:
        return BenchFeed(**{name: Profile(value) for name, value in scenario.feed}, **terrain)
    crop = scenario.crop
    return Crop(
        yield_t_ha=Profile(crop.yield_t_ha),
        moisture_pct=None if crop.moisture_pct is None else Profile(crop.moisture_pct),
        straw_grain_ratio=Profile(crop.straw_grain_ratio),
        weed_pct=Profile(crop.weed_pct),
        speed_kmh=Profile(scenario.machine.speed_kmh),
        patchiness=crop.patchiness,
        yield_log=read_yield_log(crop.yield_log) if crop.yield_log else None,
        **terrain,
    )
