"""Judges a finished run's properties, running the twins that they ask for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from harvest_hil.errors import RemoteError, RunError, account_for
from harvest_hil.harness.properties import Property
from harvest_hil.harness.requirements import Finding, overall
from harvest_hil.harness.runner import Outcome, Run
from harvest_hil.harness.scenario import Scenario
from harvest_hil.harness.trace import Trace

LOCKSTEP = ("sim", "wire")
IN_TWIN = "; this was in "


class _NoTwin(Exception):
    pass


def judge_properties(
    scenario: Scenario, outcome: Outcome, alive: Callable[[], None] = lambda: None
) -> Outcome:
    """`alive` is called at every step of a twin."""
    result, trace = outcome.result, outcome.trace
    if result.error or not trace or not any(isinstance(each, Property) for each in scenario.require):
        return outcome
    twins: dict[str, Trace] = {}

    def rerun(changes: Mapping[str, Any], words: str) -> Trace:
        if result.bench not in LOCKSTEP:
            raise _NoTwin
        if repr(changes) not in twins:
            twin = scenario.with_values({**changes, "require": []})
            again = Run(twin, result.bench, result.camera).complete(lambda record: alive())
            if again.result.error or not again.trace:
                account = {key: getattr(again.result, key) for key in ("cause", "traceback")}
                raise RemoteError({**account, "error": f"{again.result.error}{IN_TWIN}{words}"})
            twins[repr(changes)] = again.trace
        return twins[repr(changes)]

    def examine(asked: Property) -> Finding:
        try:
            return asked.examine(scenario, trace, rerun)
        except _NoTwin:
            return asked.unexercised("only benches sim and wire can run a twin")

    try:
        findings = [
            examine(asked) if isinstance(asked, Property) else found
            for asked, found in zip(scenario.require, result.requirements, strict=True)
        ]
    except (RunError, KeyboardInterrupt) as error:
        return replace(outcome, result=replace(result, verdict="error", **account_for(error)))
    return replace(outcome, result=replace(result, verdict=overall(findings), requirements=findings))
