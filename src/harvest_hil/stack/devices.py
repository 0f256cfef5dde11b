"""What the stack knows about each device, whichever driver is behind it."""

from __future__ import annotations

from dataclasses import dataclass, field

ESTOP = "estop"
"""The sensor, and its one value, that stops everything when it reads 1."""
COMPUTER = "computer"
"""What a fault of the stack's own computer is called."""


@dataclass(frozen=True)
class ActuatorSpec:
    signal: str
    """The name of its position, with the unit."""
    low: float
    high: float
    rate_per_s: float
    start: float
    safe: float
    tolerance: float
    """How far from its command a healthy actuator may come to rest."""
    follow_s: float = 4.0
    """How long it may take to get there."""
    poll_s: float = 1.0
    switches: bool = False
    """Its value is a bit for each of several switches, so a value between two others means nothing."""
    interlocked: bool = False
    """The gate holds it at its safe value while anything at all has a fault."""


@dataclass(frozen=True)
class SensorSpec:
    ranges: dict[str, tuple[float, float]]
    """Each of its values, with the bounds outside which a reading is nonsense."""
    poll_s: float = 1.0
    timeout_s: float = 3.0
    frozen_s: float | None = None
    """For a noisy sensor: how long one reading, other than zero, may repeat exactly."""


@dataclass(frozen=True)
class Devices:
    actuators: dict[str, ActuatorSpec] = field(default_factory=dict)
    sensors: dict[str, SensorSpec] = field(default_factory=dict)
    camera: str | None = None
    display: str | None = None

    @property
    def names(self) -> list[str]:
        return [*self.actuators, *self.sensors, *filter(None, (self.camera, self.display))]

    @property
    def poll_s(self) -> dict[str, float]:
        polled: dict[str, ActuatorSpec | SensorSpec] = {**self.actuators, **self.sensors}
        return {name: spec.poll_s for name, spec in polled.items()}

    @property
    def readings(self) -> list[str]:
        """The name of every value that is read from a device."""
        sensed = [value for spec in self.sensors.values() for value in spec.ranges]
        return [*(spec.signal for spec in self.actuators.values()), *sensed]
