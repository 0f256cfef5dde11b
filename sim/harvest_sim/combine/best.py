"""The best steady settings for a load."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from harvest_sim.combine.machine import DEVICES, Machine
from harvest_sim.combine.shoe import Array
from harvest_sim.combine.steady import Load, Steady, settle

# Of a setting's range: far above the solver's own tolerance, and far below any curvature.
_NUDGE = 1e-4


@dataclass(frozen=True)
class Cost:
    """Loss, impurity and impurity above a limit, weighted, in points of loss."""

    loss: float = 1.0
    impurity: float = 0.5
    excess: float = 2.0
    limit_pct: float = 2.0

    def __call__(self, state: Steady) -> float:
        excess_pct = max(0.0, state.impurity_pct - self.limit_pct)
        return self.loss * state.loss_pct + self.impurity * state.impurity_pct + self.excess * excess_pct


_USUAL_COST = Cost()


def best_settings(
    machine: Machine,
    load: Load,
    start: Mapping[str, float] | None = None,
    cost: Cost = _USUAL_COST,
    held: Collection[str] = (),
) -> dict[str, float]:
    """Searches from `start`, or the machine's own settings.

    Those in `held` or with no actuator stay, and linked ones follow.
    """
    begun = np.array([(start or machine.settings)[name] for name in DEVICES], float)
    ranges = {
        i: (spec.low, spec.high)
        for i, (name, device) in enumerate(DEVICES.items())
        if name not in held and (spec := machine.actuators.get(device)) and spec.low < spec.high
    }
    if not ranges:
        return machine.linked(dict(zip(DEVICES, begun.tolist(), strict=True)))
    free, (low, high) = list(ranges), np.array(list(ranges.values()), float).T
    known: dict[bytes, Steady] = {}

    def settings(x: Array) -> dict[str, float]:
        values = begun.copy()
        values[free] = low + x * (high - low)
        return machine.linked(dict(zip(DEVICES, values.tolist(), strict=True)))

    def state(x: Array) -> Steady:
        if (key := x.tobytes()) not in known:
            known[key] = settle(machine, load, list(settings(x).values()))[0]
        return known[key]

    # The cost has a corner at the limit, where the best often lies. The excess is therefore one more
    # variable, held above the true excess by a constraint, which leaves a smooth problem.
    def both(z: Array) -> Array:
        at = state(z[:-1])
        smooth = cost.loss * at.loss_pct + cost.impurity * at.impurity_pct + cost.excess * z[-1]
        return np.array([smooth / scale, z[-1] + cost.limit_pct - at.impurity_pct])

    def slopes(z: Array) -> Array:
        if (key := z.tobytes()) not in sloped:
            sloped[key] = (np.array([both(near) for near in z + _NUDGE * np.eye(len(z))]) - both(z)) / _NUDGE
        return sloped[key]

    sloped: dict[bytes, Array] = {}
    first = np.clip((begun[free] - low) / (high - low), 0, 1)
    scale = cost(state(first)) + 1e-9
    found = minimize(
        lambda z: both(z)[0],
        np.append(first, max(0.0, state(first).impurity_pct - cost.limit_pct)),
        jac=lambda z: slopes(z)[:, 0].copy(),
        bounds=[(0, 1)] * len(free) + [(0, None)],
        constraints={"type": "ineq", "fun": lambda z: both(z)[1], "jac": lambda z: slopes(z)[:, 1].copy()},
        method="SLSQP",
        options={"ftol": 1e-6},
    )
    best = min(first, np.clip(found.x[:-1], 0, 1), key=lambda x: cost(state(x)))
    return settings(best)
