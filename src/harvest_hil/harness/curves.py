"""A scenario value that may change with time."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from math import inf
from numbers import Real
from typing import Any

from pydantic import BeforeValidator

from harvest_hil.stack.config import STRAY, Misplaced


def curve(low: float, high: float) -> BeforeValidator:
    """Checks one number, or a map from seconds to numbers. Gives a float, or a dict of them in time order."""

    def check(data: Any) -> float | dict[float, float]:
        if not isinstance(data, Mapping):
            return _number(data, low, high)
        if not data:
            raise ValueError("should be a number, or a map from seconds to numbers")
        points = {}
        for t_s, value in data.items():
            if value is None:
                raise Misplaced(STRAY, t_s)
            try:
                points[_number(t_s, 0, inf, "a time in seconds")] = _number(value, low, high)
            except ValueError as error:
                raise Misplaced(str(error), t_s) from None
        return dict(sorted(points.items()))

    return BeforeValidator(check)


def _number(value: Any, low: float, high: float, what: str = "a plain number") -> float:
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ValueError(f"should be {what}, with a point for decimals and no unit, not {value!r:.60}")
    if not low <= float(value) <= high or float(value) == inf:
        raise ValueError(f"should be from {low:g} to {high:g}, not {float(value):g}")
    return float(value)
