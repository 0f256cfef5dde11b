"""What a bench is given, and what it gives back."""

from __future__ import annotations

import logging
from collections.abc import Collection, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import simpy

from harvest_hil.errors import RunError
from harvest_hil.harness.kind import World
from harvest_hil.harness.results import Event
from harvest_hil.harness.scenario import Scenario
from harvest_hil.stack.drivers.protocols import Driver
from harvest_hil.stack.program import Perceiver, Plan
from harvest_hil.stack.record import Record
from harvest_hil.stack.shutdown import explain_unsafe
from harvest_sim.ticks import TICKS_PER_S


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
    events: list[Event] = field(default_factory=list)

    def report_unsafe(self, failures: Mapping[str, str], excused: Collection[str], broke: bool) -> None:
        """Each is an event. One that no injected fault explains is an error, unless the run has one."""
        t_s = round(self.env.now / TICKS_PER_S, 3)
        self.events.extend(Event(t_s, n, f"could not be made safe: {why}") for n, why in failures.items())
        if problem := explain_unsafe({n: why for n, why in failures.items() if n not in excused}):
            if not broke:
                raise RunError(problem)
            logging.getLogger(__name__).error(problem)


class Bench(Protocol):
    @property
    def simulated(self) -> bool:
        """Whether the world's truth is the truth of what the stack sees and moves."""

    def records(self, rig: Rig) -> Generator[Record, None, None]:
        """Runs the stack and the world to the scenario's end. However that ends, devices are left safe."""
