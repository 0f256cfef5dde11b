"""The calibration between a machine's unit (mm, rpm) and a device's (ticks, Hz, microseconds)."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated

from pydantic import AfterValidator

from harvest_hil.errors import InputError


def _check(points: dict[float, float]) -> dict[float, float]:
    points = dict(sorted(points.items()))
    steps = [after - before for before, after in pairwise(points.values())]
    if not steps:
        raise ValueError("needs two points or more, such as {6: 512, 28: 3584}")
    if not (min(steps) > 0 or max(steps) < 0):
        raise ValueError("must only rise or only fall")
    return points


Points = Annotated[dict[float, float], AfterValidator(_check)]
"""Machine value: device value, with straight lines between the points."""


def check_span(points: Mapping[float, float], low: float, high: float, unit: str) -> None:
    if not all(low <= value <= high for value in points.values()):
        raise ValueError(f"the linkage must stay within {low:g} to {high:g} {unit}")


class Linkage:
    def __init__(self, name: str, points: Mapping[float, float]) -> None:
        self._name = name
        self._forward = list(points), list(points.values())
        backward = sorted((device, machine) for machine, device in points.items())
        self._backward = [device for device, _ in backward], [machine for _, machine in backward]

    def target(self, value: float) -> float:
        """As `to_device`, but refuses to send a device past the ends of its calibration."""
        low, high = self._forward[0][0], self._forward[0][-1]
        if not low - 1e-9 <= value <= high + 1e-9:
            raise InputError(
                f"{self._name}: {value:g} is outside the bench file's linkage, {low:g} to {high:g}"
            )
        return self.to_device(value)

    def to_device(self, value: float) -> float:
        return _along(*self._forward, value)

    def to_machine(self, value: float) -> float:
        return _along(*self._backward, value)


def _along(xs: Sequence[float], ys: Sequence[float], x: float) -> float:
    """The end segments run on, so that a reading past an end is reported as it is."""
    at = bisect_right(xs, x, 1, len(xs) - 1)
    return ys[at - 1] + (x - xs[at - 1]) * (ys[at] - ys[at - 1]) / (xs[at] - xs[at - 1])
