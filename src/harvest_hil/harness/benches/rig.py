"""What a bench is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, Protocol

import simpy

from harvest_hil.harness.kind import World
from harvest_hil.harness.scenario import Scenario
from harvest_hil.stack.drivers.protocols import Driver
from harvest_hil.stack.program import Perceiver, Plan
from harvest_hil.stack.record import Record


@dataclass(frozen=True)
class Rig:
    scenario: Scenario
    plan: Plan
    env: simpy.Environment
    world: World
    devices: dict[str, Driver]
    """Simulated, with the scenario's device faults around them."""
    perceiver: Perceiver | None
    """In place of the stack's own, when the camera gives no pixels."""
    controller: Any
    """An object in place of the one that the plan names, or None."""


class Bench(Protocol):
    @property
    def simulated(self) -> bool:
        """Whether the world's truth is the truth of what the stack sees and moves."""

    def records(self, rig: Rig) -> Generator[Record, None, None]:
        """Runs the stack and the world to the scenario's end. However that ends, devices are left safe."""
