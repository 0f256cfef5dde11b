"""The harvest stack alone on a real machine: no world, no judge, and no end until it is stopped."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from harvest_hil.errors import InputError, RunError
from harvest_hil.harness.harvest.scenario import HarvestScenario
from harvest_hil.harness.recording import Recorder
from harvest_hil.outputs import new_folder
from harvest_hil.stack.devices import ESTOP, Devices
from harvest_hil.stack.drivers.bench import Bench
from harvest_hil.stack.harvest.log import ResultLog
from harvest_hil.stack.harvest.plan import HarvestPlan
from harvest_hil.stack.realtime.background import Background
from harvest_hil.stack.realtime.lock import hold
from harvest_hil.stack.realtime.remote import Show
from harvest_hil.stack.realtime.session import Ending, Session
from harvest_hil.stack.record import Record

NEEDED = ("camera", "gate", ESTOP)


def plan_for(scenario: HarvestScenario, bench: Bench) -> tuple[HarvestPlan, list[str]]:
    """The scenario's plan for a machine that may be no more than a sampler, and what that leaves out."""
    plan = scenario.plan()
    devices = plan.devices
    absent = [name for name in devices.names if name not in bench.devices and name not in NEEDED]
    present = Devices(
        {name: spec for name, spec in devices.actuators.items() if name not in absent},
        {name: spec for name, spec in devices.sensors.items() if name not in absent},
        devices.camera,
        None if devices.display in absent else devices.display,
    )
    return plan.model_copy(update={"devices": present}), absent


def run_alone(
    scenario: HarvestScenario,
    bench_file: Path,
    provider: str,
    out: Path,
    record: bool,
    duration_s: float | None,
    show: Callable[[str], None],
    say: Callable[[str], None],
    live: Show | None = None,
) -> Ending:
    bench = Bench.load(bench_file)
    plan, absent = plan_for(scenario, bench)
    if scenario.faults or scenario.manual:
        what = "faults" if scenario.faults else "manual settings"
        raise InputError(f"{what} cannot be applied to real devices; use a scenario without any")
    if stubs := [n for n in plan.devices.names if n in bench.devices and bench.link_of(n).is_stub]:
        raise InputError(
            f"{bench_file}: {stubs[0]} is on a stub, which needs `run`, or `serve` and --connect"
        )
    session = Session(plan, bench, provider)
    watch = live(plan) if live else None
    if absent:
        say(f"Not in the bench file, so neither read nor moved: {', '.join(absent)}")
    with hold(bench, bench_file), ExitStack() as files:
        folder = new_folder(out)
        say(f"Results: {folder / 'results.csv'}")
        table = files.enter_context((folder / "results.csv").open("x", encoding="utf-8", newline=""))
        log = ResultLog(table, show, plan.cost.limit_pct)
        recorder = files.enter_context(Recorder(folder / "recording.mcap", plan)) if record else None

        def keep(step: Record) -> None:
            log.add(step)
            if recorder:
                recorder.add(step)
            if watch:
                watch(step)

        keeper = Background("storing the results", keep)
        ending = session.run(keeper.put, end_s=duration_s or math.inf)
        try:
            keeper.close()
        except RunError as error:
            ending = replace(ending, error=ending.error or error)
    return ending
