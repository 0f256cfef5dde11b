"""From a failing scenario to a simpler one that fails in the same way."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from harvest_hil.errors import InputError
from harvest_hil.harness.envelope import look_up
from harvest_hil.harness.properties import Property
from harvest_hil.harness.requirements import Requirement
from harvest_hil.harness.results import Result
from harvest_hil.harness.scenario import Scenario
from harvest_hil.harness.search.space import Axis, Point, Space, asks_to_notice
from harvest_hil.harness.twins import IN_TWIN

CLEAR = 0.1
"""A failure stays outside its bound by this share of it, or by half of what it was if that is less.

Shrunk to the very edge, it would pass with another camera, or after any small change.
"""
AVERAGED_S = 60.0
"""A mean over less than this is little more than one sample, which is not what was required."""
DURATIONS_S = (1, 2, 5, 10, 15, 20, 30, 45, *range(60, 600, 30), *range(600, 3600, 300))


@dataclass(frozen=True)
class Case:
    point: Point
    requirement: int | None
    """The one that it fails; None where the run breaks."""
    twins: bool = False
    """It breaks in a twin of the run, and so needs its properties."""
    dropped: frozenset[int] = frozenset()
    """Faults left out."""
    duration_s: float | None = None

    def scenario(self, space: Space) -> Scenario:
        """It keeps no requirement but the one that fails, so that it passes once that is mended."""
        whole = space.scenario(self.point)
        data, envelope = whole.as_data(), whole.envelope()
        kept = [i for i in range(len(whole.faults)) if i not in self.dropped]
        data["faults"] = [data["faults"][i] for i in kept]
        if self.requirement is None:
            stated = zip(whole.require, data.get("require", []), strict=True)
            data["require"] = [given for each, given in stated if self.twins and isinstance(each, Property)]
        else:
            data["require"] = [data["require"][self.requirement]]
            if (after := whole.require[self.requirement].fault_index) is not None:
                data["require"][0]["after"] = f"faults.{kept.index(after)}"
        data["duration_s"] = self.duration_s or whole.duration_s
        for key in envelope.ranges:
            if (value := look_up(data, key)) is not None:
                section, _, name = key.rpartition(".")
                look_up(data, section)[name] = value = _plainest(value, data["duration_s"])
                if value == envelope.reference.get(key):
                    del look_up(data, section)[name]
        # An empty `feed:` still means a feed, so only what the reference scenario also has may go.
        usual = type(whole).model_construct()
        plain = Scenario.of(
            **{k: v for k, v in data.items() if v not in ({}, []) or getattr(usual, k) is None}
        )
        if not self.twins:
            return plain
        usable = [each for each in plain.require if isinstance(each, Property) and not each.obstacle(plain)]
        return plain.with_values({"require": [each.model_dump(exclude_unset=True) for each in usable]})

    @staticmethod
    def of(point: Point, result: Result, requirement: int | None) -> Case:
        return Case(point, requirement, IN_TWIN in (result.error or ""))


def _plainest(value: float | dict[float, float], end_s: float) -> float | dict[float, float]:
    """A map from seconds to values less the points past the run's end, or one number if it is flat."""
    if not isinstance(value, dict):
        return value
    last_s = min((t_s for t_s in value if t_s >= end_s), default=math.inf)
    points = {t_s: each for t_s, each in value.items() if t_s <= last_s}
    return points if len(set(points.values())) > 1 else next(iter(points.values()))


class Shrinker:
    def __init__(
        self, space: Space, point: Point, result: Result, index: int | None, run: Callable[[Scenario], Result]
    ) -> None:
        self.case = Case.of(point, result, index)
        self.runs = 0
        self._space, self._run, self._first = space, run, result
        self._asked = None if index is None else space.scenario(point).require[index]
        self._finding = None if index is None else result.requirements[index]
        self._tried: set[str] = set()
        self._budget = 0

    def shrink(self, budget: int) -> list[Case]:
        """Fewest faults, then the shortest run, then values that are ordinary or at least round.

        Gives the simplest case, the one whose values had not yet moved, and the one that it began with.
        """
        self._budget, first = budget, self.case
        self._drop_faults()
        self._shorten()
        trimmed = self.case
        self._reset([axis for axis in self._space.axes if self._matters(axis)])
        self._drop_faults()
        for axis in self._space.axes:
            if self._matters(axis):
                self._round(axis)
        self._shorten()
        return [self.case, trimmed, first]

    def _drop_faults(self) -> None:
        whole = self._space.scenario(self.case.point)
        own = len(whole.faults) - len(self._space.slots)
        first = own if self._asked and asks_to_notice(self._asked, whole) else 0
        named = self._asked.fault_index if self._asked else None
        spare = [i for i in range(first, len(whole.faults)) if i != named and i not in self.case.dropped]
        _by_halves(spare, lambda some: self._try(replace(self.case, dropped=self.case.dropped | set(some))))

    def _reset(self, axes: Sequence[Axis]) -> None:
        _by_halves(axes, lambda some: self._try(self._at({axis.key: axis.reference for axis in some})))

    def _round(self, axis: Axis) -> None:
        self._bisect(
            _round_values(axis, self.case.point[axis.key]), lambda value: self._at({axis.key: value})
        )

    def _shorten(self) -> None:
        if any(axis.key == "duration_s" for axis in self._space.axes):
            return
        now = self.case.scenario(self._space)
        least_s = _least_duration_s(now.require[0], now) if self._asked else 0.0
        durations = [*DURATIONS_S, *range(3600, int(now.duration_s), 3600)]
        shorter = [float(each) for each in durations if least_s <= each < now.duration_s]
        self._bisect(shorter, lambda duration_s: replace(self.case, duration_s=duration_s))

    def _bisect(self, values: Sequence[float], make: Callable[[float], Case]) -> None:
        """`values` run from the simplest toward the present one."""
        low, high = 0, len(values)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if self._try(make(values[middle])) else (middle + 1, high)

    def _at(self, values: Point) -> Case:
        return replace(self.case, point={**self.case.point, **values})

    def _matters(self, axis: Axis) -> bool:
        gone = axis.key.startswith(tuple(f"faults.{i}." for i in self.case.dropped))
        return not gone and self.case.point[axis.key] != axis.reference

    def _try(self, case: Case) -> bool:
        try:
            scenario = case.scenario(self._space)
        except InputError:  # Such as a fault after the end of a shortened run.
            return False
        if isinstance(self._asked, Property) and self._asked.obstacle(scenario):
            return False
        if self.runs >= self._budget or (text := repr(scenario.as_data())) in self._tried:
            return False
        self._tried.add(text)
        self.runs += 1
        if same := self._fails_alike(self._run(scenario)):
            self.case = case
        return same

    def _fails_alike(self, result: Result) -> bool:
        if self._finding is None or result.error:
            return _gist(result.error) == _gist(self._first.error)
        finding, first = result.requirements[0], self._finding  # A kind may add its own after it.
        if finding.verdict != "fail" or finding.margin is None or first.margin is None:
            return finding.verdict == "fail" and finding.margin is first.margin
        assert self._asked is not None
        return -finding.margin >= min(-first.margin / 2, CLEAR * size_of_bound(self._asked))


def _by_halves(items: Sequence, attempt: Callable[[Sequence], bool]) -> None:
    """Attempts all of them at once, and failing that each half in the same way."""
    if items and not attempt(items) and len(items) > 1:
        _by_halves(items[: len(items) // 2], attempt)
        _by_halves(items[len(items) // 2 :], attempt)


def _round_values(axis: Axis, value: float) -> list[float]:
    """From beside the reference to the round number nearest `value`, in about twentieths of the range."""
    rough = (axis.high - axis.low) / 10
    power = 10.0 ** math.floor(math.log10(rough))
    step = max(power * next(each for each in (5, 2, 1) if each * power <= rough * 1.001), float(axis.whole))
    way = 1 if value > axis.reference else -1
    steps = range(math.floor(way * axis.reference / step) + 1, math.ceil(way * value / step) + 1)
    values = (round(way * count * step, 12) for count in steps)
    return [each for each in values if axis.low <= each <= axis.high and each != value]


def _least_duration_s(asked: Requirement, scenario: Scenario) -> float:
    if isinstance(asked, Property):
        return 0.0  # It knows its own needs.
    begins_s = asked.begins_s(scenario.faults)
    if asked.stat in ("mean", "p95"):
        return begins_s + AVERAGED_S
    # "At some time" and "in the end" are failed by any run that is cut short enough.
    eventual = {"final": True, "max": asked.min is not None, "min": asked.max is not None}
    return math.inf if eventual.get(asked.stat or "") else begins_s


def size_of_bound(asked: Requirement) -> float:
    if isinstance(asked, Property):
        return abs(asked.bound)
    if asked.min is not None and asked.max is not None:
        return (asked.max - asked.min) / 2
    return abs(asked.min or asked.max or 0.0)


def _gist(error: str | None) -> str | None:
    """The error less its times and values. A line number follows a colon directly, and stays."""
    return error and re.sub(r"(?<![:\d])-?\d[\d.e+-]*", "#", error)
