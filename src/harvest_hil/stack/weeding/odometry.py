"""How far the wheel has turned at any instant, between its readings too."""

from __future__ import annotations

from collections import deque

from harvest_hil.stack.record import Inputs

ODOMETER, DISTANCE, BEAT = "odometer", "odometer_m", "odometer_clock_s"
WINDOW_S = 0.2
"""Speed is the mean over this long, which evens out the encoder's counts."""
GAP_S = 0.1
JUMP_M, JUMP_S = 0.02, 0.015
"""A reading is believed if it is within this much, and this much travel, of what was expected."""


class Odometry:
    def __init__(self, count_m: float) -> None:
        self._count_m = count_m
        self._readings: deque[tuple[float, float]] = deque()
        self._beat: float | None = None
        self.speed_m_s: float | None = None
        """None until there is an unbroken run of readings. Distances from two runs cannot be compared."""
        self.jumped = False
        """Whether the last run ended in a reading that the wheel could not have got to."""

    def update(self, inputs: Inputs) -> None:
        t_s, distance_m, readings = inputs.t_s, inputs.readings[DISTANCE], self._readings
        if distance_m is None or (readings and t_s - readings[-1][0] > GAP_S):
            self._forget()
        if distance_m is None or inputs.readings[BEAT] == self._beat:
            return
        self._beat = inputs.readings[BEAT]
        if self.speed_m_s is not None:
            allowed_m = JUMP_M + 2 * self._count_m + JUMP_S * abs(self.speed_m_s)
            if abs(distance_m - self.at(t_s)) > allowed_m:
                self._forget()
                self.jumped = True
        readings.append((t_s, distance_m))
        while len(readings) > 1 and t_s - readings[1][0] >= WINDOW_S:
            readings.popleft()
        if (span_s := t_s - readings[0][0]) >= WINDOW_S:
            self.speed_m_s, self.jumped = (distance_m - readings[0][1]) / span_s, False

    def at(self, t_s: float) -> float:
        read_s, distance_m = self._readings[-1]
        return distance_m + (self.speed_m_s or 0.0) * (t_s - read_s)

    def _forget(self) -> None:
        self._readings.clear()
        self.speed_m_s = None
