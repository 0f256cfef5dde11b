"""A controller to start from. Try it with:

harvest-hil run scenarios/harvest --controller my_controller.py:MyController
"""

from harvest_hil import Observation, Settings


class MyController:
    """Blows harder when the crop is damp, and trims the fan by what the camera sees."""

    def __init__(self, target_pct: float = 1.5, rpm_per_moisture_pct: float = 12.0) -> None:
        self.target_pct = target_pct
        self.rpm_per_moisture_pct = rpm_per_moisture_pct
        self.start_rpm: float | None = None
        self.moisture_pct = 12.0
        self.trim_rpm = 0.0

    def step(self, obs: Observation) -> Settings:
        self.start_rpm = self.start_rpm or obs.settings.fan_rpm
        # A reading is None when it is missing or stale.
        if obs.moisture_pct is not None:
            self.moisture_pct += 0.1 * (obs.moisture_pct - self.moisture_pct)
        if obs.impurity_pct is not None:
            self.trim_rpm = min(max(self.trim_rpm + 3 * (obs.impurity_pct - self.target_pct), -80), 80)
        damp_rpm = self.rpm_per_moisture_pct * (self.moisture_pct - 12)
        return obs.toward(fan_rpm=self.start_rpm + damp_rpm + self.trim_rpm)
