"""What a bench is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import simpy

from harvest_hil.harness.faults import Fault
from harvest_hil.harness.kind import World
from harvest_hil.harness.results import Event
from harvest_hil.harness.scenario import Scenario
from harvest_hil.stack.devices import Devices
from harvest_hil.stack.drivers.protocols import Driver
from harvest_hil.stack.program import Perceiver, Plan
from harvest_hil.stack.record import Record
from harvest_hil.stack.shutdown import explain_unsafe
from harvest_sim.ticks import TICKS_PER_S

LATELY_S = 5.0
"""How long the tries to make devices safe can last, so how far back a fault can explain a failure."""

Reach = Callable[[Iterable[Fault]], Collection[str]]
"""The devices that some faults can affect."""


@dataclass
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
    unsafe: list[str] = field(default_factory=list)
    """Failures to make a device safe that no injected fault explains. They make the run an error."""
    _followers: list[Callable[[Scenario], None]] = field(default_factory=list)

    def follow(self, follower: Callable[[Scenario], None]) -> None:
        """Gives it the scenario now, and again at each `amend`."""
        self._followers.append(follower)
        follower(self.scenario)

    def unfollow(self, follower: Callable[[Scenario], None]) -> None:
        self._followers.remove(follower)

    def amend(self, scenario: Scenario) -> None:
        """Between steps in lockstep. Only `faults` and `manual` may differ, and only in what is to come."""
        self.scenario = scenario
        for follower in self._followers:
            follower(scenario)

    def report_unsafe(self, failures: Mapping[str, str], reach: Reach) -> None:
        t_s = round(self.env.now / TICKS_PER_S, 3)
        self.events.extend(Event(t_s, n, f"could not be made safe: {why}") for n, why in failures.items())
        excused = reach(f for f in self.scenario.faults if f.at_s <= t_s < f.until_s + LATELY_S)
        if problem := explain_unsafe({n: why for n, why in failures.items() if n not in excused}):
            self.unsafe.append(problem)


class Bench(Protocol):
    name: str
    lockstep: bool
    real: bool
    """Whether any of its devices is."""

    def simulates(self, devices: Devices) -> bool:
        """Whether the world's truth is the truth of what the stack sees and moves."""

    def records(self, rig: Rig) -> Generator[Record, None, None]:
        """Runs the stack and the world to the scenario's end. However that ends, devices are left safe."""
