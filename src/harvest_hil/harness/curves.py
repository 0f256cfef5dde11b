"""A scenario value that may change with time."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any

from pydantic import BeforeValidator

from harvest_hil.stack.config import STRAY, Misplaced


@dataclass(frozen=True)
class _Curve(BeforeValidator):
    low: float = -inf
    high: float = inf

    def __get_pydantic_json_schema__(self, *_: object) -> dict[str, Any]:
        number = {"type": "number", "minimum": self.low, "maximum": self.high}
        points = {"additionalProperties": number, "minProperties": 1, "propertyNames": {"pattern": r"^\d"}}
        about = f"From {self.low:g} to {self.high:g}: one number, or a map from seconds to numbers."
        return number | points | {"type": ["number", "object"], "description": about}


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

    return _Curve(check, low=low, high=high)


def _number(value: Any, low: float, high: float, what: str = "a plain number") -> float:
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ValueError(f"should be {what}, with a point for decimals and no unit, not {value!r:.60}")
    number = value if isinstance(value, int) else float(value)  # A whole number may be too long for a float.
    if not low <= number <= min(high, sys.float_info.max):
        raise ValueError(f"should be from {low:g} to {high:g}, not {str(number).removesuffix('.0'):.60}")
    return float(number)
