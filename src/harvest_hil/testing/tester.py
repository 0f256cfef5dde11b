"""Runs scenarios inside a test, and leaves a report and a scenario file for each that fails."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harvest_hil.errors import InputError
from harvest_hil.harness.envelope import look_up
from harvest_hil.harness.jobs import Done, Job, slug
from harvest_hil.harness.properties import fitting
from harvest_hil.harness.runner import Outcome, Run
from harvest_hil.harness.scenario import Scenario
from harvest_hil.harness.scenario_file import COUNTEREXAMPLE, run_command
from harvest_hil.harness.twins import judge_properties
from harvest_hil.outputs import OutputFolder, new_folder
from harvest_hil.stack.control.source_file import class_name, is_test

Controller = type | str | Mapping[str, Any] | None


class ScenarioFailed(AssertionError):
    """Its message has each margin and instant, and the report's path."""


@dataclass(frozen=True)
class Tester:
    """What pytest's `hil` fixture gives. A `controller` here replaces a scenario's, but not a call's."""

    bench: str = "sim"
    camera: str | None = None
    """By default, pixels; but the surrogate for `check`, which runs each scenario several times."""
    controller: Controller = None
    out: Path = Path("runs")

    __test__ = False

    def run(self, scenario: Scenario | str | Path, controller: Controller = None, **params: Any) -> Outcome:
        """Whatever the verdict. `params` go to the controller."""
        return self._run(self._prepare(scenario, controller, params), self.camera or "pixels")

    def passes(
        self, scenario: Scenario | str | Path, controller: Controller = None, **params: Any
    ) -> Outcome:
        """Fails the test unless the scenario meets its own requirements."""
        __tracebackhide__ = True
        return self._require(self._prepare(scenario, controller, params), self.camera or "pixels")

    def check(
        self,
        scenario: Scenario | str | Path,
        controller: Controller = None,
        properties: Sequence[str | Mapping[str, Any]] | None = None,
        **params: Any,
    ) -> Outcome:
        """As `passes`, and it must have these properties too: by default, all that it can exercise."""
        __tracebackhide__ = True
        ready = self._prepare(scenario, controller, params)
        if isinstance(properties, str):
            properties = [properties]
        required = [
            *ready.as_data().get("require", []),
            *(fitting(ready) if properties is None else properties),
        ]
        return self._require(ready.with_values({"require": required}), self.camera or "surrogate")

    def _prepare(
        self, scenario: Scenario | str | Path, controller: Controller, params: Mapping[str, Any]
    ) -> Scenario:
        loaded = scenario if isinstance(scenario, Scenario) else Scenario.load(scenario)
        chosen = controller or self.controller
        if chosen:
            loaded = loaded.with_values(
                {"controller": chosen if isinstance(chosen, str | Mapping) else _name(chosen)}
            )
        return loaded.with_values({f"controller.params.{key}": value for key, value in params.items()})

    def _run(self, scenario: Scenario, camera: str) -> Outcome:
        return judge_properties(scenario, Run(scenario, self.bench, camera).complete()).unless_stopped()

    def _require(self, scenario: Scenario, camera: str) -> Outcome:
        __tracebackhide__ = True
        outcome = self._run(scenario, camera)
        if outcome.passed:
            return outcome
        result = outcome.result
        lines = [f"{result.title} with {result.controller}: {result.verdict}", *result.problems()]
        raise ScenarioFailed("\n".join(lines + ([] if _still_shrinking() else self._keep(scenario, outcome))))

    def _keep(self, scenario: Scenario, outcome: Outcome) -> list[str]:
        """Each failure gets a new folder, so that nothing is replaced and parallel tests never meet."""
        from harvest_hil.harness.suite import write_summaries  # Deferred: it loads matplotlib.

        test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition("::")[2].removesuffix(" (call)")
        out = OutputFolder(new_folder(self.out / slug(test or scenario.name)))
        job = Job(scenario, self.bench, outcome.result.camera, slug(scenario.name))
        assert job.trace and outcome.trace
        outcome.trace.write(out.claim(job.trace))
        write_summaries(out, [job], [Done(replace(outcome.result, trace=job.trace))], [], 1.0)
        path, command = out.claim(COUNTEREXAMPLE), run_command(Path(COUNTEREXAMPLE), job.bench, job.camera)
        _portable(scenario).save(
            path, "\n".join(["To see it fail:", f"  {command}", *outcome.result.problems()])
        )
        return [
            f"Report: {out.root / 'report.html'}",
            f"To see it fail: {run_command(path, job.bench, job.camera)}",
        ]


def _still_shrinking() -> bool:
    """Hypothesis fails many examples on its way to the simplest, which it runs last."""
    hypothesis = sys.modules.get("hypothesis")
    if hypothesis is None or not hypothesis.currently_in_test_context():
        return False
    return not hypothesis.control.current_build_context().is_final


def _name(controller: Any) -> str:
    """The class as a scenario file names it, so that a failure can be run again outside the test."""
    if not (name := class_name(controller)):
        raise InputError(
            f"controller {controller!r} could not be named in a scenario file: "
            "give a class from the top level of a file, with its arguments as keywords"
        )
    module, _, attribute = name.partition(":")
    file = Path(getattr(sys.modules[module], "__file__", None) or "")
    # A controller's file is run anew for each scenario, which would break a test's or a package's.
    whole = not (is_test(file) or file.suffix != ".py" or file.with_name("__init__.py").exists())
    return f"{file}:{attribute}" if whole else name


def _portable(scenario: Scenario) -> Scenario:
    """Only pytest can import a test's module by its name, so a controller in one is saved by its path."""
    where, _, attribute = str(look_up(scenario.as_data(), "controller.name")).rpartition(":")
    file = getattr(sys.modules.get(where), "__file__", None)
    if file and is_test(Path(file)):
        return scenario.with_values({"controller.name": f"{file}:{attribute}"})
    return scenario
