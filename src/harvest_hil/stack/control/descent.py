"""Newton's method on the cost, a step at a time, for a best point that keeps moving."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from harvest_hil.stack.control.interface import Cost

Array = np.ndarray[Any, Any]
Surface = Callable[[Array], Array]
"""From rows of settings, each a share of its range, to rows of loss and impurity."""

SLOPE_NUDGE, CURVE_NUDGE = 1e-4, 1e-2
MAX_MOVE = 0.15
MIN_CURVATURE = 0.05
"""Over the cost itself. It keeps a step finite where the surface is flat or bends the wrong way."""


class Descent:
    """Slopes are taken at every step. Curvature changes slowly and costs more, so it is taken seldom."""

    def __init__(
        self, low: Array, high: Array, home: Array, damping: float = 0.0, curve_every: int = 15
    ) -> None:
        """It starts again from `home` whenever that is far better, since a choked shoe has false optima.

        `damping` is added to the curvature, which slows the moves that gain little.
        """
        self._home = home.clip(low, high)
        self._low, self._high = low, high
        self._ends = list(zip(low.tolist(), high.tolist(), strict=True))
        self._damping, self._curve_every = damping, curve_every
        self._eye = eye = np.eye(len(low))
        self._near = np.vstack([np.zeros(len(low)), SLOPE_NUDGE * eye])
        self._pairs = np.triu_indices(len(low))
        self._far = CURVE_NUDGE * np.vstack(
            [np.zeros(len(low)), eye, eye[self._pairs[0]] + eye[self._pairs[1]]]
        )
        self._curvature = self._downhill = eye
        self._pressing: list[bool] = []
        self._age = curve_every
        self._excess_price = 0.0

    def step(self, surface: Surface, x: Array, cost: Cost, doubt_pct: float = 0.0) -> Array:
        """A better point than `x`. `doubt_pct` is the impurity's standard error, which rounds the limit."""
        values = surface(x + self._near)
        here = values[0]
        of_loss, of_impurity = (values[1:] - here).T / SLOPE_NUDGE
        now = _expected(cost, here, doubt_pct)
        if now <= 0:
            return x
        if self._age >= self._curve_every:
            if _expected(cost, surface(self._home[None])[0], doubt_pct) < now / 1.5:
                return self._home
            self._take_curvature(surface, x, cost, now)
        self._age += 1
        slope = cost.loss * of_loss + cost.impurity * of_impurity
        whole = (slope + self._excess_price * of_impurity).tolist()
        pressing = [
            (at <= low and rise > 0) or (at >= high and rise < 0)
            for at, (low, high), rise in zip(x.tolist(), self._ends, whole, strict=True)
        ]
        downhill = self._downhill_for(pressing)
        move, per_price = downhill.dot(slope), downhill.dot(of_impurity)
        over_pct = here.item(1) + float(of_impurity.dot(move)) - cost.limit_pct
        self._excess_price = _price(cost.over_limit, over_pct, float(of_impurity.dot(per_price)), doubt_pct)
        move += self._excess_price * per_price
        if (longest := max(map(abs, move.tolist()))) > MAX_MOVE:
            move *= MAX_MOVE / longest
        for share in (1.0, 0.5, 0.2, 0.05):
            moved = np.minimum(np.maximum(x + share * move, self._low), self._high)
            # Along the limit a good step may first cost a little, which the next one takes back.
            if _expected(cost, surface(moved[None])[0], doubt_pct) <= now * 1.0005:
                return moved
            self._age = self._curve_every
        return x

    def _take_curvature(self, surface: Surface, x: Array, cost: Cost, now: float) -> None:
        values = surface(x + self._far) @ [cost.loss, cost.impurity + self._excess_price]
        (i, j), single = self._pairs, values[1 : len(x) + 1]
        curvature = np.zeros_like(self._eye)
        curvature[j, i] = (values[len(x) + 1 :] - single[i] - single[j] + values[0]) / CURVE_NUDGE**2
        sizes, axes = np.linalg.eigh(curvature)
        self._curvature = (
            axes * (np.maximum(np.abs(sizes), MIN_CURVATURE * now) + self._damping * now) @ axes.T
        )
        self._age, self._pressing = 0, []

    def _downhill_for(self, pressing: list[bool]) -> Array:
        """From a slope to Newton's step, with settings that press on an end of their range left out."""
        if pressing != self._pressing:
            free = np.logical_not(pressing)
            both = np.outer(free, free)
            self._downhill = -np.linalg.inv(np.where(both, self._curvature, self._eye)) * both
            self._pressing = pressing
        return self._downhill


def _chance_over(over_pct: float, doubt_pct: float) -> float:
    return 0.5 + 0.5 * math.erf(over_pct / (math.sqrt(2) * doubt_pct)) if doubt_pct else float(over_pct > 0)


def _expected(cost: Cost, values: Array, doubt_pct: float) -> float:
    loss_pct, impurity_pct = values.tolist()
    over_pct = impurity_pct - cost.limit_pct
    excess_pct = over_pct * _chance_over(over_pct, doubt_pct)
    if doubt_pct:
        excess_pct += doubt_pct * math.exp(-0.5 * (over_pct / doubt_pct) ** 2) / math.sqrt(2 * math.pi)
    return cost.loss * loss_pct + cost.impurity * impurity_pct + cost.over_limit * excess_pct


def _price(most: float, over_pct: float, pct_per_price: float, doubt_pct: float) -> float:
    """What one more point of impurity costs through the limit, where a step taken at that price ends."""
    low, high = 0.0, most
    for _ in range(14):
        price = (low + high) / 2
        if price < most * _chance_over(over_pct + pct_per_price * price, doubt_pct):
            low = price
        else:
            high = price
    return low
