"""A controller that moves every setting up and down by steps of several sizes, resting after each."""

from harvest_hil import Observation, Settings

STEPS_S = (0.15, -0.4, 1.0, -0.7, 3.0, -1.0, -3.0, 0.55, -0.25, 0.85, -0.2)
"""Each as the seconds that it takes at the actuator's stated rate. Together they come back to the start."""
EVERY_S = 8.0
REACH = 0.3
"""It stays within this share of each range from where it starts."""


class Exercise:
    def __init__(self) -> None:
        self.start: Settings | None = None

    def step(self, obs: Observation) -> Settings:
        self.start = self.start or obs.settings
        travel_s = sum(STEPS_S[: int(obs.t_s / EVERY_S) % len(STEPS_S)])
        targets = {}
        for name, limit in obs.limits.items():
            reach = REACH * (limit.high - limit.low)
            targets[name] = getattr(self.start, name) + min(max(travel_s * limit.rate_per_s, -reach), reach)
        return obs.toward(**targets)
