"""The `sim` bench, and the stepping that it shares with `wire`: one thread, as fast as the CPU goes."""

from __future__ import annotations

from collections.abc import Generator, Mapping

from harvest_hil.errors import InputError
from harvest_hil.harness.benches.rig import Reach, Rig
from harvest_hil.harness.faults import LINK_MODES, Fault
from harvest_hil.harness.lockstep import LockstepWorker, WorldClock
from harvest_hil.harness.scenario import Scenario
from harvest_hil.stack.devices import COMPUTER, Devices
from harvest_hil.stack.drivers.protocols import Driver
from harvest_hil.stack.loop import Loop
from harvest_hil.stack.record import Record
from harvest_hil.stack.shutdown import make_safe

DEAD_STEP_S = 0.01


class SimBench:
    name = "sim"
    lockstep = True
    real = False

    def simulates(self, devices: Devices) -> bool:
        return True

    def refusal(self, device: str, mode: str) -> str | None:
        """Why it cannot apply such a fault, if it cannot."""
        if mode in LINK_MODES:
            return f"fault mode {mode} needs a link to act on: use --bench wire"
        if (device, mode) == (COMPUTER, "off"):
            return "a computer that is off needs the firmware's watchdogs: use --bench wire"
        return None

    def records(self, rig: Rig) -> Generator[Record, None, None]:
        for fault in rig.scenario.faults:
            if why := self.refusal(fault.device, fault.mode):
                raise InputError(why)
        return run_in_lockstep(rig, rig.plan.devices, rig.devices, lambda faults: {f.device for f in faults})


def run_in_lockstep(
    rig: Rig, devices: Devices, drivers: Mapping[str, Driver], reach: Reach
) -> Generator[Record, None, None]:
    clock, plan, end_s = WorldClock(rig.env), rig.plan, rig.scenario.duration_s
    program = plan.program(rig.controller)
    outages: list[Fault] = []
    slowdowns: list[Fault] = []
    worker = LockstepWorker(rig.perceiver or plan.perceiver(), clock, rig.scenario.latency_s, slowdowns)
    loop = Loop(devices, drivers, program, worker, clock)

    def follow(scenario: Scenario) -> None:
        loop.holds = scenario.manual
        for mode, faults in (("off", outages), ("slow", slowdowns)):
            faults[:] = [fault for fault in scenario.faults if (fault.device, fault.mode) == (COMPUTER, mode)]

    rig.follow(follow)
    try:
        while loop.wake_s < end_s:
            if outages and any(fault.active(loop.wake_s) for fault in outages):
                clock.sleep_until(loop.wake_s)
                loop.wake_s = round(loop.wake_s + DEAD_STEP_S, 9)
            else:
                yield loop.step()
        clock.sleep_until(end_s)
    finally:
        # The rig outlives the run, and a compiled controller stops only when nothing holds it.
        rig.unfollow(follow)
        rig.report_unsafe(make_safe(drivers, devices.actuators), reach)
