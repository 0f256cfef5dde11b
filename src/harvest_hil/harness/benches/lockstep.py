"""The `sim` bench, and the stepping that it shares with `wire`: one thread, as fast as the CPU goes."""

from __future__ import annotations

from collections.abc import Generator, Mapping

from harvest_hil.errors import InputError
from harvest_hil.harness.benches.rig import Reach, Rig
from harvest_hil.harness.faults import LINK_MODES
from harvest_hil.harness.lockstep import LockstepWorker, WorldClock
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

    def records(self, rig: Rig) -> Generator[Record, None, None]:
        for fault in rig.scenario.faults:
            if fault.mode in LINK_MODES:
                raise InputError(f"fault mode {fault.mode} needs a link to act on: use --bench wire")
            if (fault.device, fault.mode) == (COMPUTER, "off"):
                raise InputError("a computer that is off needs the firmware's watchdogs: use --bench wire")
        return run_in_lockstep(rig, rig.plan.devices, rig.devices, lambda faults: {f.device for f in faults})


def run_in_lockstep(
    rig: Rig, devices: Devices, drivers: Mapping[str, Driver], reach: Reach
) -> Generator[Record, None, None]:
    clock, plan, end_s = WorldClock(rig.env), rig.plan, rig.scenario.duration_s
    program = plan.program(rig.controller)
    outages, slowdowns = (
        [fault for fault in rig.scenario.faults if (fault.device, fault.mode) == (COMPUTER, mode)]
        for mode in ("off", "slow")
    )
    worker = LockstepWorker(rig.perceiver or plan.perceiver(), clock, rig.scenario.latency_s, slowdowns)
    loop = Loop(devices, drivers, program, worker, clock)
    try:
        while loop.wake_s < end_s:
            if outages and any(fault.active(loop.wake_s) for fault in outages):
                clock.sleep_until(loop.wake_s)
                loop.wake_s = round(loop.wake_s + DEAD_STEP_S, 9)
            else:
                yield loop.step()
        clock.sleep_until(end_s)
    finally:
        rig.report_unsafe(make_safe(drivers, devices.actuators), reach)
