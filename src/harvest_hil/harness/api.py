"""`harvest_hil.run`"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harvest_hil.errors import InputError, describe
from harvest_hil.harness.properties import Property
from harvest_hil.harness.runner import Outcome, Run
from harvest_hil.harness.scenario import Scenario
from harvest_hil.harness.twins import judge_properties
from harvest_hil.stack.control.source_file import class_name


def run(
    scenario: Scenario | str | Path,
    controller: Any = None,
    *,
    bench: str | Path = "sim",
    camera: str = "pixels",
    seed: int | None = None,
) -> Outcome:
    """Runs one scenario and judges it. Nothing is written to disk.

    `controller` is an object with `step`, a class of one, or whatever a scenario's `controller` key takes.
    A property's twin run builds another, so it needs a name, or a class from the top level of a file.
    Bad input raises `InputError`; a controller that raises gives the verdict `error`.
    """
    scenario = scenario if isinstance(scenario, Scenario) else Scenario.load(scenario)
    changes: dict[str, Any] = {} if seed is None else {"seed": seed}
    name = class_name(controller)
    if isinstance(controller, str | Mapping):
        changes["controller"], controller = controller, None
    elif isinstance(controller, type):
        try:
            controller = controller()
        except Exception as error:
            raise InputError(f"cannot build controller {controller.__name__}: {describe(error)}") from error
    if controller is not None and not callable(getattr(controller, "step", None)):
        raise InputError(f"controller {controller!r} has no step(self, obs) method")
    scenario = scenario.with_values(changes) if changes else scenario
    outcome = Run(scenario, bench, camera, controller).complete()
    if controller is None:
        outcome = judge_properties(scenario, outcome)
    elif name and any(isinstance(each, Property) for each in scenario.require):
        outcome = judge_properties(scenario.with_values({"controller": name}), outcome)
    return outcome.unless_stopped()
