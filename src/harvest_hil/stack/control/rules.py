"""The rules that Chen et al. propose: when the tank is dirty, close what is too wide or add air."""

from __future__ import annotations

from harvest_hil.stack.control.interface import Observation, Settings

# The paper's remedies, each a group of settings with the direction that cleans the tank.
REMEDIES = (
    {"chaffer_front_mm": -1},
    {"chaffer_rear_mm": -1, "sieve_mm": -1},
    {"tail_mm": -1},
    {"damper_deg": 1},
    {"fan_rpm": 1},
)


class Rules:
    """The paper gives no step sizes and no way back; those are ours.

    "Too wide" and "short of air" are taken to mean the remedy that has been used least. When the tank is
    clean again the one used most is undone, as far as the starting settings, since every remedy costs grain.
    """

    def __init__(
        self,
        high_pct: float = 2.0,
        low_pct: float = 1.7,
        wait_s: float = 6.7,
        step_share: float = 0.022,
        max_steps: int = 5,
    ) -> None:
        """A step is `step_share` of a setting's range; no remedy takes more than `max_steps`."""
        self._high_pct, self._low_pct = high_pct, low_pct
        self._wait_s, self._step_share, self._max_steps = wait_s, step_share, max_steps
        self._steps = [0] * len(REMEDIES)
        self._start: Settings | None = None
        self._next_s = 0.0
        self._targets: dict[str, float] = {}

    def step(self, obs: Observation) -> Settings:
        self._start = self._start or obs.settings
        if obs.impurity_pct is not None and obs.t_s >= self._next_s:
            self._decide(obs, obs.impurity_pct, self._start)
        if not self._targets:
            return obs.settings
        settings = obs.toward(**self._targets)
        if settings == obs.settings:
            self._targets = {}
        return settings

    def _decide(self, obs: Observation, impurity_pct: float, start: Settings) -> None:
        usable = [i for i, remedy in enumerate(REMEDIES) if not obs.limits.keys().isdisjoint(remedy)]
        if not usable or self._low_pct <= impurity_pct <= self._high_pct:
            return
        dirty = impurity_pct > self._high_pct
        chosen = (min if dirty else max)(usable, key=self._steps.__getitem__)
        steps = self._steps[chosen] + (1 if dirty else -1)
        if not 0 <= steps <= self._max_steps:
            return
        self._steps[chosen] = steps
        self._next_s = obs.t_s + self._wait_s
        for name, direction in REMEDIES[chosen].items():
            if limit := obs.limits.get(name):
                step = self._step_share * (limit.high - limit.low)
                self._targets[name] = getattr(start, name) + direction * steps * step
