"""The `wire` bench: the real drivers, talking bytes to the firmware stubs in memory."""

from __future__ import annotations

from collections.abc import Collection, Generator
from dataclasses import replace
from functools import partial

import simpy

from harvest_hil.harness.benches import link_faults
from harvest_hil.harness.benches.lockstep import SimBench, run_in_lockstep
from harvest_hil.harness.benches.rig import Rig
from harvest_hil.harness.lockstep import WorldClock
from harvest_hil.harness.wiring import MemoryPort, StubLink, wire_stubs
from harvest_hil.stack.drivers.bench import open_drivers
from harvest_hil.stack.drivers.fit import fit
from harvest_hil.stack.record import Record
from harvest_sim.ticks import ticks

TICK_S = 0.1
"""How finely the stubs' watchdogs keep time when there is no traffic, unless a device is polled faster."""


class WireBench(SimBench):
    name = "wire"

    def refusal(self, device: str, mode: str) -> None:
        """It has links and firmware, so it takes every fault."""

    def records(self, rig: Rig) -> Generator[Record, None, None]:
        scenario, clock = rig.scenario, WorldClock(rig.env)
        bench = scenario.stub_bench()
        devices = fit(bench, rig.plan.devices)
        links = wire_stubs(bench, rig.devices, clock, scenario.seed)
        rig.follow(lambda amended: link_faults.schedule(bench, links, amended.faults, 0.0))
        rig.env.process(_keep_ticking(rig.env, links.values(), min([TICK_S, *devices.poll_s.values()])))
        ports = {name: MemoryPort(link, clock) for name, link in links.items()}
        # A stream needs threads and the wall clock, so the camera stays on the world.
        with open_drivers(bench, replace(devices, camera=None).names, clock, ports) as drivers:
            yield from run_in_lockstep(
                rig, devices, {**rig.devices, **drivers}, partial(link_faults.touched, bench)
            )


def _keep_ticking(
    env: simpy.Environment, links: Collection[StubLink], period_s: float
) -> Generator[simpy.Event, None, None]:
    while True:
        yield env.timeout(ticks(period_s))
        for link in links:
            link.tick()
