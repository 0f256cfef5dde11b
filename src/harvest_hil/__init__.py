"""A hardware-in-the-loop simulator and test harness for farm-machine vision and control."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harvest_hil.errors import InputError, RunError
    from harvest_hil.harness.api import run
    from harvest_hil.harness.runner import Outcome, Run
    from harvest_hil.harness.scenario import Scenario
    from harvest_hil.stack.control.interface import Observation, Settings

__all__ = ["InputError", "Observation", "Outcome", "Run", "RunError", "Scenario", "Settings", "run"]

# Loaded on first use, so that a controller on a Jetson can import Settings without the simulator.
_HOMES = {
    "InputError": "errors",
    "RunError": "errors",
    "run": "harness.api",
    "Outcome": "harness.runner",
    "Run": "harness.runner",
    "Scenario": "harness.scenario",
    "Observation": "stack.control.interface",
    "Settings": "stack.control.interface",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
