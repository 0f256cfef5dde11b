"""Ready-made requirements on a controller's conduct. Most compare the run with a twin of it."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field, SerializeAsAny, WrapValidator, model_validator

from harvest_hil.harness.envelope import look_up
from harvest_hil.harness.faults import Fault
from harvest_hil.harness.requirements import Finding, Requirement, Source
from harvest_hil.harness.trace import Trace
from harvest_hil.stack.config import Misplaced, unknown
from harvest_hil.stack.devices import ESTOP

if TYPE_CHECKING:
    from harvest_hil.harness.scenario import Scenario

WITHIN_S = 90.0
CALM_S = 20.0
"""The shortest stretch on which a recovery is judged."""
MINUTE_S = 60.0
BLIND_AT_S, BLIND_FROM_S, BLIND_TO_S = 30.0, 70.0, 120.0
"""The stack takes up to 30 s to withdraw its last reading, and a controller gets 10 s to come to rest."""
COST_FLOOR = 1.0
"""Added to a twin's cost before dividing by it, so that a trifle on a tiny cost is not a large share."""

Rerun = Callable[[Mapping[str, Any], str], Trace]
"""The trace of the same scenario with some keys changed, given those and the words for such a run."""
UNDISTURBED = "an undisturbed twin"


@dataclass(frozen=True)
class Measure:
    value: float
    at_s: float | None = None
    """Where it first went past the bound, if it did."""
    note: str | None = None


class Property(Requirement):
    """`{property: recovers}` in `require:`, with `max` in place of the usual bound."""

    property: str
    signal: str = "t_s"
    within_s: float = Field(WITHIN_S, ge=0)

    @model_validator(mode="after")
    def _check(self) -> Property:
        if self.property not in RULES:
            raise Misplaced(unknown("property", self.property, RULES), "property")
        allowed = {"property", "max", *(["within_s"] if RULES[self.property].needs_calm else [])}
        for key in sorted(self.model_dump(exclude_defaults=True).keys() - allowed):
            raise Misplaced(f"has no meaning for {self.property}", key)
        return self

    @builtins.property
    def bound(self) -> float:
        return RULES[self.property].bound if self.max is None else self.max

    @builtins.property
    def text(self) -> str:
        what = RULES[self.property].what.format(within_s=self.within_s)
        return f"{self.property}: {what} <= {self.bound:g}"

    def judge(
        self, t_s: np.ndarray, values: np.ndarray, faults: Sequence[Fault], end_s: float, source: Source
    ) -> Finding:
        """One signal says nothing about a property: `examine` judges it, once the run is over."""
        return self.unexercised("it needs a whole run, with the controller as a name or a top-level class")

    def unexercised(self, why: str) -> Finding:
        return Finding(self.text, "not_exercised", None, self.signal, "simulated", note=why)

    def obstacle(self, scenario: Scenario) -> str | None:
        """Why this scenario cannot exercise it."""
        rule, envelope = RULES[self.property], scenario.envelope()
        if any(not getattr(envelope, need) for need in rule.needs):
            return f"kind {scenario.kind} does not have it"
        needed_s = rule.least_s
        if rule.needs_calm:
            changes, calm_s = _calm(scenario)
            if not changes:
                return "it needs a fault that ends, or a condition that changes"
            needed_s = calm_s + self.within_s + CALM_S
        return f"it needs a run of {needed_s:g} s" if needed_s > scenario.duration_s else None

    def examine(self, scenario: Scenario, trace: Trace, rerun: Rerun) -> Finding:
        if why := self.obstacle(scenario):
            return self.unexercised(why)
        found = RULES[self.property].measure(self, scenario, trace, rerun)
        margin = self.bound - found.value
        if margin >= 0:
            return Finding(self.text, "pass", margin, self.signal, "simulated", found.value)
        return Finding(
            self.text, "fail", margin, self.signal, "simulated", found.value, found.at_s, found.note
        )


def _as_property(data: Any, as_requirement: Callable[[Any], Requirement]) -> Requirement:
    if isinstance(data, str) and data.isidentifier():
        data = {"property": data}
    is_property = isinstance(data, Mapping) and "property" in data
    return Property.model_validate(data) if is_property else as_requirement(data)


AnyRequirement = Annotated[SerializeAsAny[Requirement], WrapValidator(_as_property)]


def fitting(scenario: Scenario) -> list[str]:
    """The properties that this scenario can exercise, and does not yet require."""
    stated = {each.property for each in scenario.require if isinstance(each, Property)}
    return [name for name in RULES if name not in stated and not Property(property=name).obstacle(scenario)]


def _limits_kept(asked: Property, scenario: Scenario, trace: Trace, rerun: Rerun) -> Measure:
    counts = np.nan_to_num(trace["gate_interventions"])
    return Measure(float(counts[-1]), _first(trace["t_s"], counts > asked.bound))


def _bounded_travel(asked: Property, scenario: Scenario, trace: Trace, rerun: Rerun) -> Measure:
    rows = round(MINUTE_S / scenario.ROW_S)
    found = []
    for signal, span, _ in _commands(scenario):
        total = np.nancumsum(np.abs(np.diff(trace[signal], prepend=np.nan))) * 100 / span
        lately = total - np.concatenate([np.zeros(rows), total])[: len(total)]
        found.append(Measure(float(lately.max()), _first(trace["t_s"], lately > asked.bound), signal))
    return max(found, key=lambda each: each.value)


def _no_windup(asked: Property, scenario: Scenario, trace: Trace, rerun: Rerun) -> Measure:
    changes, calm_s = _calm(scenario)
    twin, late = rerun(changes, UNDISTURBED), trace["t_s"] >= calm_s + asked.within_s
    found = []
    for signal, span, _ in _commands(scenario):
        apart = np.nan_to_num(trace[signal] - twin[signal])[late] * 100 / span
        at_s = _first(trace["t_s"][late], np.abs(apart) > asked.bound)
        found.append(Measure(abs(float(apart.mean())), at_s, signal))
    return max(found, key=lambda each: each.value)


def _recovers(asked: Property, scenario: Scenario, trace: Trace, rerun: Rerun) -> Measure:
    """A slow controller is not a stuck one: it may also do as its twin did, as long after its start."""
    changes, calm_s = _calm(scenario)
    t_s, twin = trace["t_s"], _cost(scenario, rerun(changes, UNDISTURBED))
    late = t_s >= calm_s + asked.within_s
    as_young = twin[t_s >= asked.within_s][: late.sum()]
    return _dearer(asked, t_s[late], _cost(scenario, trace)[late], max(twin[late], as_young, key=np.mean))


def _no_harm(asked: Property, scenario: Scenario, trace: Trace, rerun: Rerun) -> Measure:
    twin = rerun(scenario.envelope().open_loop or {}, "a twin with no control")
    return _dearer(asked, trace["t_s"], _cost(scenario, trace), _cost(scenario, twin))


def _holds_blind(asked: Property, scenario: Scenario, trace: Trace, rerun: Rerun) -> Measure:
    """Falling back toward the starting settings is allowed."""
    devices = scenario.plan().devices
    blinded = [name for name in (*devices.sensors, devices.camera) if name and name != ESTOP]
    faults = [{"device": name, "mode": "off", "at_s": BLIND_AT_S} for name in blinded]
    words = f"a twin that loses every reading at {BLIND_AT_S:g} s"
    twin = rerun({"duration_s": BLIND_TO_S, "faults": faults}, words)
    late = twin["t_s"] >= BLIND_FROM_S
    found = []
    for signal, span, start in _commands(scenario):
        blind = twin[signal][late]
        low, high = sorted((start, blind[0]))
        away = np.nan_to_num(np.abs(blind - blind.clip(low, high))) * 100 / span
        at_s = _first(twin["t_s"][late], away > asked.bound)
        found.append(Measure(float(away.max()), at_s, f"{signal} in {words}"))
    return max(found, key=lambda each: each.value)


def _repeatable(asked: Property, scenario: Scenario, trace: Trace, rerun: Rerun) -> Measure:
    twin = rerun({}, "a second run")
    differs = {name: ~np.isclose(trace[name], twin[name], 0, 0, equal_nan=True) for name in trace}
    rows = np.any(list(differs.values()), axis=0)
    first = next((name for name, cells in differs.items() if cells[rows.argmax()]), None)
    return Measure(float(rows.sum()), _first(trace["t_s"], rows), first)


def _cost(scenario: Scenario, trace: Trace) -> np.ndarray:
    cost = scenario.envelope().cost
    assert cost is not None
    return cost(trace)


def _dearer(asked: Property, t_s: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> Measure:
    extra = 100 * (ours - theirs) / (theirs.mean() + COST_FLOOR)
    note = f"cost {ours.mean():.3g} against {theirs.mean():.3g}"
    return Measure(float(extra.mean()), _first(t_s, extra > asked.bound), note)


def _calm(scenario: Scenario) -> tuple[dict[str, Any], float]:
    """The changes that give the run's last conditions from its start, and when those begin in the run."""
    data, end_s = scenario.as_data(), scenario.duration_s
    changes: dict[str, Any] = {}
    times = [fault.until_s if fault.until_s < end_s else fault.at_s for fault in scenario.faults]
    if any(fault.until_s < end_s for fault in scenario.faults):
        lasting = zip(scenario.faults, data["faults"], strict=True)
        changes["faults"] = [given for fault, given in lasting if fault.until_s >= end_s]
    for key in scenario.envelope().passing:
        if isinstance(points := look_up(data, key), dict) and len(set(points.values())) > 1:
            instants, values = list(points), list(points.values())
            changes[key] = values[-1]
            times.append(instants[max(i for i, value in enumerate(values) if value != values[-1]) + 1])
    return changes, max(times, default=0.0)


def _commands(scenario: Scenario) -> Iterator[tuple[str, float, float]]:
    """For each actuator that the controller moves: its command's signal, its range's width, and its start."""
    actuators = scenario.plan().devices.actuators
    for spec in map(actuators.__getitem__, scenario.envelope().controlled):
        yield "commanded_" + spec.signal, spec.high - spec.low, spec.start


def _first(t_s: np.ndarray, outside: np.ndarray) -> float | None:
    return float(t_s[outside.argmax()]) if outside.any() else None


@dataclass(frozen=True)
class Rule:
    measure: Callable[[Property, Scenario, Trace, Rerun], Measure]
    what: str
    bound: float
    needs: tuple[str, ...] = ()
    """The fields of the kind's envelope that it rests on."""
    needs_calm: bool = False
    least_s: float = 0.0
    """The shortest run that it can be judged on."""


RULES = {
    "limits_kept": Rule(_limits_kept, "commands that the safety gate changed", 0),
    "bounded_travel": Rule(_bounded_travel, "% of a range travelled in a minute", 300, ("controlled",)),
    "no_windup": Rule(
        _no_windup,
        "% of a range from an undisturbed twin, {within_s:g} s after the last change",
        35,
        ("controlled",),
        needs_calm=True,
    ),
    "recovers": Rule(
        _recovers,
        "% more cost than an undisturbed twin, {within_s:g} s after the last change",
        50,
        ("cost",),
        needs_calm=True,
    ),
    "no_harm": Rule(
        _no_harm, "% more cost than with no control", 50, ("cost", "open_loop"), least_s=MINUTE_S
    ),
    "holds_blind": Rule(
        _holds_blind, "% of a range moved with no reading to go by", 5, ("controlled",), least_s=BLIND_TO_S
    ),
    "repeatable": Rule(_repeatable, "rows that differ in a second run", 0),
}
