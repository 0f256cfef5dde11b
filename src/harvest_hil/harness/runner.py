"""One run: a world, a stack on a bench, and the judge."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import simpy

from harvest_hil.errors import InputError, RunError, account_for
from harvest_hil.harness.benches.choose import choose_bench
from harvest_hil.harness.benches.rig import Bench, Rig
from harvest_hil.harness.injection import Injector
from harvest_hil.harness.kind import Picture
from harvest_hil.harness.requirements import Finding, Source, overall
from harvest_hil.harness.results import Event, Result
from harvest_hil.harness.scenario import Scenario
from harvest_hil.harness.trace import Trace, TraceBuilder
from harvest_hil.stack.record import Record
from harvest_sim.ticks import ticks

MAX_EVENTS = 200


@dataclass(frozen=True)
class Outcome:
    result: Result
    trace: Trace | None = None
    pictures: list[Picture] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        return self.result.verdict

    @property
    def passed(self) -> bool:
        return self.result.verdict == "pass"

    @property
    def metrics(self) -> Mapping[str, float | None]:
        return self.result.metrics

    @property
    def requirements(self) -> list[Finding]:
        return list(self.result.requirements)

    def unless_stopped(self) -> Outcome:
        """Itself, for a caller in Python, to whom bad input and an interrupt are exceptions, not verdicts."""
        if self.result.cause == "input":
            raise InputError(self.result.error)
        if self.result.cause == "interrupt":
            raise KeyboardInterrupt
        return self

    def __repr__(self) -> str:
        return f"<{'; '.join([f'{self.result.title}: {self.verdict}', *self.result.problems()])}>"


class Run:
    """Iterate over `steps()` to step it, or call `complete()`."""

    def __init__(
        self,
        scenario: Scenario,
        bench: str | Path | Bench = "sim",
        camera: str = "pixels",
        controller: Any = None,
        illustrate: bool = False,
        amendable: bool = False,
    ) -> None:
        """`controller` is an object to use in place of the one that the scenario names.

        An `amendable` run is ready for `rig.amend` to bring a fault to any device.
        """
        self._bench = choose_bench(str(bench)) if isinstance(bench, str | Path) else bench
        optics = scenario.optics(camera)
        label = scenario.controller_label if controller is None else type(controller).__name__
        self._labels = (scenario.name, scenario.seed, label, self._bench.name, camera)
        self._camera_errors = optics.errors_from
        env, plan = simpy.Environment(), scenario.plan()
        self.simulated = self._bench.simulates(plan.devices)
        world = scenario.world(env)
        self.scorer = scenario.scorer(illustrate)
        self.scorer.watch(world)

        def develop(exposure: Any) -> Any:
            self.scorer.witness(exposure)
            return optics.develop(exposure)

        injector = Injector(env, world, scenario.seed)
        may_fail = plan.devices.actuators if amendable else {fault.device for fault in scenario.faults}
        devices = injector.drivers(plan.devices, develop, may_fail)
        controller = scenario.yardstick(world) if controller is None else controller
        self.rig = Rig(scenario, plan, env, world, devices, optics.perceiver, controller)
        self.rig.follow(lambda amended: injector.follow(amended.faults))
        self.rig.follow(self.scorer.amend)
        self._rows = ticks(scenario.duration_s) // ticks(scenario.ROW_S) + 1
        self.trace = TraceBuilder(scenario.TRUTH, plan, self._rows)
        self._events = self.rig.events
        self._faults: Mapping[str, str] = {}
        self._wall_s = 0.0
        self._sample(0)
        env.process(self._keep_sampling())

    def steps(self) -> Generator[Record, None, None]:
        started_s = None
        try:
            with closing(self._bench.records(self.rig)) as records:
                for record in records:
                    # The first step is the self-test, in which compiled code is loaded.
                    started_s = started_s or time.perf_counter()
                    self.trace.add(record)
                    self.scorer.add(record)
                    if record.inputs.faults or record.outputs.faults or self._faults:
                        self._log_faults(record)
                    yield record
        finally:
            self._wall_s = time.perf_counter() - started_s if started_s else 0.0

    def complete(self, watch: Callable[[Record], None] | None = None) -> Outcome:
        """Runs to the end. Whatever stops it early becomes the outcome's error, with the trace so far."""
        try:
            with closing(self.steps()) as steps:
                for record in steps:
                    if watch:
                        watch(record)
        except (Exception, KeyboardInterrupt) as error:
            return self.outcome(error)
        return self.outcome()

    def outcome(self, error: BaseException | None = None) -> Outcome:
        trace = self.trace.build()
        judged = self.rig.scenario.meaningful(trace)
        findings = judge(self.rig.scenario, judged, self.simulated)
        account = account_for(error) if error else {}
        if unsafe := self.rig.unsafe:
            account = account or account_for(RunError())
            account["error"] = "; ".join([account["error"], *unsafe] if error else unsafe)
        truth = self.rig.world.metrics() if self.simulated else {}
        result = Result(
            *self._labels,
            verdict="error" if account else overall(findings),
            sim_s=float(trace["t_s"][-1]),
            wall_s=round(self._wall_s, 4),
            camera_errors=self._camera_errors,
            metrics={**self.scorer.metrics(judged), **truth},
            requirements=findings,
            events=self._events,
            terms=None if self.simulated else self.rig.scenario.terms(),
            **account,
        )
        return Outcome(result, trace, self.scorer.pictures())

    def _keep_sampling(self) -> Generator[simpy.Event, None, None]:
        period = ticks(self.rig.scenario.ROW_S)
        for row in range(1, self._rows):
            yield self.rig.env.timeout(period)
            self._sample(row)

    def _sample(self, row: int) -> None:
        truth = {**self.rig.world.truth(), **self.scorer.truth()} if self.simulated else {}
        self.trace.sample(round(row * self.rig.scenario.ROW_S, 6), truth)

    def _log_faults(self, record: Record) -> None:
        faults = record.faults
        if faults.keys() != self._faults.keys() and len(self._events) < MAX_EVENTS:
            t_s = round(record.inputs.t_s, 3)
            self._events += [
                Event(t_s, name, text) for name, text in faults.items() if name not in self._faults
            ]
            self._events += [Event(t_s, name, "healthy again") for name in self._faults if name not in faults]
        self._faults = faults


def judge(scenario: Scenario, trace: Trace, simulated: bool = True) -> list[Finding]:
    findings = []
    for requirement in scenario.require:
        signal = requirement.signal
        source: Source = "sensed" if signal not in scenario.TRUTH else "simulated" if simulated else "weighed"
        finding = requirement.judge(trace["t_s"], trace[signal], scenario.faults, scenario.duration_s, source)
        if source == "weighed":
            finding = replace(finding, note="real devices give no truth: see harvest-hil judge")
        findings.append(finding)
    return findings
