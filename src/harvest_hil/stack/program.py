"""What a kind gives the loop to run."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from harvest_hil.errors import InputError
from harvest_hil.stack.config import unknown, validate
from harvest_hil.stack.devices import Devices
from harvest_hil.stack.record import Inputs

PLANS = {
    "harvest": "harvest_hil.stack.harvest.plan:HarvestPlan",
    "residue": "harvest_hil.stack.residue.plan:ResiduePlan",
    "weeding": "harvest_hil.stack.weeding.plan:WeedingPlan",
}

Perceiver = Callable[[Any], Any]
"""From a frame's image to whatever the kind's program wants to know about it."""


class Decision(NamedTuple):
    wanted: Mapping[str, float]
    """New targets, by actuator. They have yet to pass the safety gate."""
    capture: bool
    signals: Mapping[str, float | None]
    faults: Mapping[str, str]
    wake_s: float


class Program(Protocol):
    def step(self, inputs: Inputs, ready: Mapping[str, float]) -> Decision:
        """`ready` is the standing command of each actuator that can be moved now.

        A program reads no clock and touches no device, so the same inputs give the same decisions.
        """


class Plan(Protocol):
    """All that is needed to build a stack. It is a pydantic model, so it can be sent and stored."""

    def model_dump(self, *, mode: str) -> dict[str, Any]: ...

    @property
    def result_type(self) -> type:
        """What its perceiver gives."""

    @property
    def devices(self) -> Devices: ...

    @property
    def signals(self) -> tuple[str, ...]:
        """The names in its program's `Decision.signals`."""

    def program(self, controller: Any = None) -> Program:
        """A fresh program; `controller` is an object to use in place of the one that the plan names."""

    def perceiver(self, provider: str = "cpu") -> Perceiver: ...


def load_plan(data: Mapping[str, Any], source: str) -> Plan:
    """From what `model_dump(mode="json")` gave."""
    if data.get("kind") not in PLANS:
        raise InputError(f"{source}: {unknown('kind', data.get('kind'), PLANS)}")
    return validate(data, pkgutil.resolve_name(PLANS[data["kind"]]), source)
