"""Where to look next for a failure."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.harness.search.space import Point, Space
from harvest_hil.harness.search.sweep import quasi_random

OPENING = 8
"""Quasi-random runs before any is guided. They also give the margins their scales."""
SCOUT_EVERY = 4
"""So often a run stays quasi-random, since a crash on one missing reading has no slope to follow."""
OVERHANG = 0.15
"""Proposals this far past a range's end land on it. Failures favour the ends, and TPE shuns them."""


class Proposer:
    """Optuna's tree-structured Parzen estimator. The same scores, in order, give the same proposals."""

    def __init__(self, space: Space, seed: int) -> None:
        try:
            import optuna
        except ImportError:
            raise InputError("falsify needs Optuna: pip install 'harvest-hil[search]'") from None
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        kinds = optuna.distributions
        self._space = space
        self._shape: dict[str, kinds.BaseDistribution] = {
            **{axis.key: kinds.FloatDistribution(-OVERHANG, 1 + OVERHANG) for axis in space.axes},
            **{slot: kinds.CategoricalDistribution(range(len(space.troubles))) for slot in space.slots},
        }
        self._study = optuna.create_study(
            sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=0, multivariate=True)
        )
        self._even = quasi_random(len(self._shape), seed)
        self._asked = 0

    def ask(self) -> Point:
        space = self._space
        if self._asked < OPENING or self._asked % SCOUT_EVERY == 0:
            shares, picks = np.split(next(self._even), [len(space.axes)])
            values = [*(shares * (1 + 2 * OVERHANG) - OVERHANG).tolist()]
            values += (picks * len(space.troubles)).astype(int).tolist()
            self._study.enqueue_trial(dict(zip(self._shape, values, strict=True)))
        self._asked += 1
        chosen = self._study.ask(self._shape).params
        return space.point([chosen[axis.key] for axis in space.axes], [chosen[slot] for slot in space.slots])

    def tell(self, scores: Sequence[float]) -> None:
        """For the latest proposals, in their order."""
        for number, value in enumerate(scores, self._asked - len(scores)):
            self._study.tell(number, value)
