"""The scenarios that a search may choose among."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

from harvest_hil.errors import InputError
from harvest_hil.harness.envelope import FAULT_AT, FAULT_FOR, PASSING_AT, Trouble, look_up
from harvest_hil.harness.properties import Property, fitting
from harvest_hil.harness.requirements import Requirement
from harvest_hil.harness.scenario import MAX_RANGES, Scenario

USUAL_FAULTS = 3

Point = Mapping[str, Any]
"""A value for each axis, and a trouble for each added fault, under dotted keys."""


@dataclass(frozen=True)
class Axis:
    key: str
    low: float
    high: float
    reference: float
    """The value in the range that is nearest to the ordinary."""
    whole: bool = False

    def at(self, share: float) -> float:
        """Rounded far below anything that matters, so that the value can be typed again."""
        span = self.high - self.low
        places = 0 if self.whole else 4 - math.floor(math.log10(span))
        return min(max(round(self.low + float(share) * span, places), self.low), self.high)


@dataclass(frozen=True)
class Space:
    base: Scenario
    axes: Sequence[Axis]
    slots: Sequence[str] = ()
    """The faults that the search adds, such as `faults.2`."""
    troubles: Sequence[Trouble] = ()
    each: Sequence[Point] = ()
    """Named alternatives under one key, such as compute profiles. A sweep is repeated for each."""

    def scenario(self, point: Point) -> Scenario:
        # A slot's trouble goes in before its timing.
        return self.base.with_values({**{slot: point[slot] for slot in self.slots}, **point})

    def point(self, shares: Sequence[float], picks: Sequence[int] = ()) -> Point:
        return {
            **{axis.key: axis.at(share) for axis, share in zip(self.axes, shares, strict=True)},
            **{slot: self.troubles[pick] for slot, pick in zip(self.slots, picks, strict=True)},
        }


def sweep_space(scenario: Scenario, properties: bool = False, each: Sequence[Point] = ()) -> Space:
    space = _space(scenario, scenario.vary or _unstated(scenario))
    for choice in each:
        if any(axis.key in choice for axis in space.axes):
            raise InputError(f"--each {', '.join(choice)}: the scenario varies that already")
        space.base.with_values(choice, "--each")
    return replace(_with_properties(space) if properties else space, each=each)


def falsify_space(scenario: Scenario, properties: bool = False, faults: int | None = None) -> Space:
    """With no `vary:`, each condition that the scenario leaves unsaid may also change once, mid-run."""
    envelope, end_s = scenario.envelope(), scenario.duration_s
    ranges = dict(scenario.vary)
    changes: dict[str, Any] = {}
    if not scenario.vary:
        times = [round(share * end_s, 1) for share in PASSING_AT]
        for key, ends in _unstated(scenario).items():
            if key in envelope.passing:
                changes[key] = dict.fromkeys(times, ends[0])
                ranges |= {f"{key}.{t_s:g}": ends for t_s in times}
            else:
                ranges[key] = ends
        if not any(_tied_to_faults(each, scenario) for each in scenario.require):
            for i, fault in enumerate(scenario.faults):
                ranges[f"faults.{i}.at_s"] = (0, fault.at_s)
                if fault.for_s:
                    ranges[f"faults.{i}.for_s"] = (fault.for_s / 10, fault.for_s)
    if faults is None:
        asks_conduct = all(isinstance(each, Property) for each in scenario.require)
        faults = USUAL_FAULTS if asks_conduct and not (scenario.vary or scenario.faults) else 0
    slots = [f"faults.{len(scenario.faults) + i}" for i in range(faults)]
    for slot in slots:
        for name, shares in (("at_s", FAULT_AT), ("for_s", FAULT_FOR)):
            ranges[f"{slot}.{name}"] = (round(shares[0] * end_s, 2), round(shares[1] * end_s, 2))
    if slots:
        added = [{**envelope.troubles[0], "for_s": FAULT_FOR[0] * end_s}] * faults
        changes["faults"] = [*scenario.as_data().get("faults", []), *added]
    space = _space(scenario.with_values(changes), ranges, slots)
    return _with_properties(space) if properties or not scenario.require else space


def asks_to_notice(requirement: Requirement, scenario: Scenario) -> bool:
    """A floor on one of the stack's own signals, such as `fault_camera`, fails for want of its fault."""
    return requirement.min is not None and requirement.signal not in scenario.TRUTH


def _tied_to_faults(requirement: Requirement, scenario: Scenario) -> bool:
    timed = requirement.from_s or requirement.to_s is not None or requirement.after_s is not None
    return bool(timed) or asks_to_notice(requirement, scenario)


def _unstated(scenario: Scenario) -> dict[str, tuple[float, float]]:
    data = scenario.as_data()
    return {key: ends for key, ends in scenario.envelope().ranges.items() if look_up(data, key) is None}


def _space(scenario: Scenario, ranges: Mapping[str, tuple[float, float]], slots: Sequence[str] = ()) -> Space:
    pinned = {key: low for key, (low, high) in ranges.items() if low == high}
    base, envelope = scenario.with_values({**pinned, "vary": {}}), scenario.envelope()
    data, axes = base.model_dump(), []
    for key, (low, high) in ranges.items():
        if key not in pinned:
            curve = next((name for name in envelope.reference if f"{key}.".startswith(f"{name}.")), key)
            # A fault is mildest when it is early, so that the run can be short, and brief.
            own = low if key.endswith(("at_s", "for_s", "duration_s")) else look_up(data, key)
            ordinary = envelope.reference.get(curve, own if isinstance(own, int | float) else low)
            axes.append(
                Axis(key, low, high, min(max(ordinary, low), high), _takes_only_whole(base, key, low))
            )
    if not axes:
        raise InputError(
            f"{scenario.name}: nothing to vary; give it a `vary:` with a [low, high] for some key"
        )
    if len(axes) > MAX_RANGES:
        raise InputError(f"{scenario.name}: {len(axes)} ranges to vary, and the limit is {MAX_RANGES}")
    _check_ends(base, axes)
    return Space(base, axes, slots, envelope.troubles)


def _takes_only_whole(scenario: Scenario, key: str, low: float) -> bool:
    field = type(scenario).model_fields.get(key)
    return bool(field and field.annotation is int and float(low).is_integer())


def _check_ends(base: Scenario, axes: Sequence[Axis]) -> None:
    """Each end was checked alone when the file was read; two together can still clash."""
    for pair in combinations(axes, 2):
        for ends in product(*((axis.low, axis.high) for axis in pair)):
            values = {axis.key: end for axis, end in zip(pair, ends, strict=True)}
            base.with_values(values, f"{base.name} with {describe_point(values)}")


def _with_properties(space: Space) -> Space:
    # At the ranges' far ends, where faults are latest and conditions differ from their start.
    shares = [float(i % 2 or axis.key.startswith("faults")) for i, axis in enumerate(space.axes)]
    names = fitting(space.scenario(space.point(shares, [0] * len(space.slots))))
    base = space.base.with_values({"require": [*space.base.as_data().get("require", []), *names]})
    return Space(base, space.axes, space.slots, space.troubles)


def spell(value: Any) -> str:
    """One value of a point."""
    if isinstance(value, Mapping):
        return " ".join(spell(part) for part in value.values())
    return value if isinstance(value, str) else f"{value:.10g}"


def describe_point(point: Point) -> str:
    return ", ".join(f"{key} = {spell(value)}" for key, value in point.items())
