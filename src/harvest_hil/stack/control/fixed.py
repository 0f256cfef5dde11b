"""The operator who sets the machine in the morning and leaves it."""

from harvest_hil.stack.control.interface import Observation, Settings


class Fixed:
    def step(self, obs: Observation) -> Settings:
        return obs.settings
