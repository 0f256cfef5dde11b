"""The conditions that sensors read: as they came, and as the shoe is about to meet them."""

from __future__ import annotations

import math
from collections import deque

from harvest_hil.stack.control.interface import Observation

USUAL_LOAD = 0.31
"""Grain over rated feed, taken until the yield sensor first answers."""
EMPTY_LOAD, FULL_LOAD = 0.03, 1.0
"""Grain is about half of the feed, so a reading above the second is the sensor's fault."""
TYPICAL_S = 100.0
# Assumed of any combine, in steps from the header. The shoe's is less the time that a setting takes to act.
TO_SHOE_S, TO_TANK_S = 3, 11
MOISTURE_S, SLOPE_S = 3.0, 1.5
"""Time constants that take the noise off those readings."""


class Conditions:
    """Lists are of flow, moisture, pitch and roll. A missing reading keeps its last value."""

    def __init__(self, flow_s: float) -> None:
        self.sensed = [math.log(USUAL_LOAD), 12.0, 0.0, 0.0]
        self.blind = [True] * len(self.sensed)
        self.empty = False
        self._typical = self.sensed[0]
        self._shares = [1 / (1 + seconds) for seconds in (flow_s, MOISTURE_S, SLOPE_S, SLOPE_S)]
        self._smooth: list[float] = []
        self._speeds: deque[float] = deque(maxlen=TO_TANK_S + 2)

    def update(self, obs: Observation) -> list[float]:
        """What is coming to the shoe. A change of ground speed foretells one of flow."""
        load = None if obs.grain_flow_kg_s is None else obs.grain_flow_kg_s / obs.machine.rated_feed_kg_s
        self.empty = load is not None and load < EMPTY_LOAD
        flow = math.log(load) if load is not None and EMPTY_LOAD <= load <= FULL_LOAD else None
        readings = (flow, obs.moisture_pct, obs.pitch_deg, obs.roll_deg)
        self.blind = [reading is None for reading in readings]
        if flow is not None:
            self._typical += (flow - self._typical) / TYPICAL_S
        elif self.empty:
            # On a headland the shoe is set for the crop to come, not for the last trickle.
            self.sensed = [self._typical, *self.sensed[1:]]
        self.sensed = [old if new is None else new for old, new in zip(self.sensed, readings, strict=True)]
        speeds = self._speeds
        if obs.speed_kmh is None or not self._smooth:
            speeds.clear()
        if obs.speed_kmh is not None:
            speeds.append(math.log(max(obs.speed_kmh, 0.5)))
        known = len(speeds) == speeds.maxlen
        if known and flow is not None:
            # The smoothed flow follows a change of speed at once, when that reaches the tank.
            self._smooth[0] += speeds[1] - speeds[0]
        pairs = zip(self._smooth or self.sensed, self.sensed, self._shares, strict=True)
        self._smooth = [old + share * (new - old) for old, new, share in pairs]
        faster = speeds[-1 - TO_SHOE_S] - speeds[1] if known else 0.0
        return [self._smooth[0] + min(max(faster, -0.7), 0.7), *self._smooth[1:]]
