"""Controllers that each lack one property, and some for a search to find out."""

import os
import random
from dataclasses import replace


class Jumps:
    def step(self, obs):
        return replace(obs.settings, fan_rpm=1400 if obs.t_s >= 5 else 1150)


class Chatters:
    def step(self, obs):
        return obs.toward(sieve_mm=7 if obs.t_s % 2 else 9)


class WindsUp:
    """Its integral has no limit, so it is still unwinding long after the crop has dried."""

    total = 0.0

    def step(self, obs):
        self.total = max(0.0, self.total + (obs.moisture_pct or 13) - 13)
        return obs.toward(fan_rpm=1150 + 5 * self.total)


class Latches:
    tripped = False

    def step(self, obs):
        self.tripped |= obs.pitch_deg is None and obs.t_s > 2
        return obs.toward(fan_rpm=850 if self.tripped else 1150)


class Starves:
    def step(self, obs):
        return obs.toward(fan_rpm=800)


class RunsOn:
    error = 0.0

    def step(self, obs):
        self.error = self.error if obs.impurity_pct is None else obs.impurity_pct - 0.5
        return obs.toward(fan_rpm=obs.settings.fan_rpm + self.error)


class Dithers:
    def step(self, obs):
        return obs.toward(fan_rpm=1150 + random.uniform(-9, 9))


class TrustsTilt:
    def step(self, obs):
        return obs.toward(fan_rpm=1150 - obs.pitch_deg) if obs.t_s > 1 else obs.settings


class NeedsPixelsToBeSafe:
    def step(self, obs):
        return obs.toward(fan_rpm=1500 if obs.impurity_by_mass else 1150)


class Dies:
    def step(self, obs):
        os._exit(9)


class Interrupts:
    """In a wet crop, as Ctrl-C would."""

    def step(self, obs):
        if (obs.moisture_pct or 0) > 20 and os.environ.get("INTERRUPT"):
            raise KeyboardInterrupt
        return obs.settings
