"""Transport: many flows, each through a delay and then a first-order lag, with nothing gained or lost."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numba import njit

from harvest_sim.combine.shoe import Array


@njit(cache=True)
def _advance(history: Array, newest: int, lines: Array, entering: Array, leaving: Array) -> None:
    for i in range(len(entering)):
        history[newest, i] = entering[i]
        steps, part, lag_steps = int(lines[0, i]), lines[1, i], lines[2, i]
        arriving = (1 - part) * history[newest + 1 - steps, i] + part * history[newest - steps, i]
        leaving[i] = (lag_steps * leaving[i] + arriving) / (lag_steps + 1)


class DelayLines:
    """Write `entering`, call `advance`, read `leaving`. The mean delays do not depend on the step."""

    def __init__(self, lines: Sequence[tuple[float, float, float]], step_s: float) -> None:
        """Each line is its delay and lag in seconds, and the flow that it starts full of."""
        delays_s, lags_s, flows = np.array(lines, float).T
        part, steps = np.modf(np.maximum(delays_s / step_s, 1))
        self._lines = np.array([steps, part, lags_s / step_s])
        self._step_s, self._newest = step_s, 0
        self.entering, self.leaving = flows.copy(), flows.copy()
        self._history = np.tile(self.entering, (int(steps.max()) + 1, 1))

    def advance(self) -> None:
        self._newest = (self._newest + 1) % len(self._history)
        _advance(self._history, self._newest, self._lines, self.entering, self.leaving)

    def held(self) -> Array:
        """What has entered each line and not yet left."""
        steps, part, lag_steps = self._lines
        age = (self._newest - np.arange(len(self._history)))[:, None] % len(self._history) + 1
        still_inside = np.clip(steps + part - age, 0, 1)
        return self._step_s * (
            self.entering + (self._history * still_inside).sum(0) + lag_steps * self.leaving
        )
