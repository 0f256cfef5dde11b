"""What a sieve and fan controller is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Protocol

DEVICE_OF = {
    "fan_rpm": "fan",
    "damper_deg": "damper",
    "chaffer_front_mm": "chaffer_front",
    "chaffer_rear_mm": "chaffer_rear",
    "tail_mm": "tail",
    "sieve_mm": "sieve",
    "shake_hz": "shaker",
    "speed_kmh": "drive",
}
"""The actuator behind each field of `Settings`."""
SHOE = tuple(name for name in DEVICE_OF if name != "speed_kmh")


@dataclass(frozen=True)
class Settings:
    fan_rpm: float = 1150.0
    damper_deg: float = 22.0
    chaffer_front_mm: float = 16.0
    chaffer_rear_mm: float = 16.0
    tail_mm: float = 18.0
    sieve_mm: float = 8.0
    shake_hz: float = 6.0
    speed_kmh: float | None = None
    """Only where the scenario lets the controller drive."""


@dataclass(frozen=True)
class Limit:
    low: float
    high: float
    rate_per_s: float

    def clip(self, value: float) -> float:
        return min(max(value, self.low), self.high)


@dataclass(frozen=True)
class Cost:
    """What the scenario asks the controller to make small, in points of grain lost."""

    loss: float = 1.0
    impurity: float = 0.5
    over_limit: float = 2.0
    limit_pct: float = 2.0
    """The national limit on impurity that the paper works to."""

    def of(self, loss_pct: Any, impurity_pct: Any) -> Any:
        """Takes numbers or arrays."""
        over = impurity_pct - self.limit_pct
        return self.loss * loss_pct + self.impurity * impurity_pct + self.over_limit * over * (over > 0)


@dataclass(frozen=True)
class Link:
    """A rod that holds a setting at `ratio` x its leader + `offset`."""

    leader: str
    ratio: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class DataSheet:
    """What the maker states. The machine itself may be off by its `spread_pct`."""

    header_m: float = 2.0
    rated_feed_kg_s: float = 5.0
    settings: Settings = Settings()
    """The manual's, for dry wheat."""
    loss_sensor_share: float = 0.5
    """Of the lost kernels, those that would strike the loss sensor in still air."""
    loss_sensor_dead_s: float = 0.002
    """How long it is deaf after a hit."""
    links: Mapping[str, Link] = field(default_factory=dict)
    """By the setting that follows."""


@dataclass(frozen=True)
class Observation:
    """Every reading is None when it is missing or stale."""

    t_s: float = 0.0
    settings: Settings = Settings()
    """As last commanded, after the safety gate."""
    positions: Settings = Settings()
    """As read back."""
    limits: Mapping[str, Limit] = field(default_factory=dict)
    """By field of `Settings`, for those that this machine can move."""
    cost: Cost = Cost()
    impurity_pct: float | None = None
    """Pooled over the last 15 frames."""
    impurity_low_pct: float | None = None
    impurity_high_pct: float | None = None
    frame_impurity_pct: float | None = None
    """Of the one frame that was accepted since the last step, if one was."""
    loss_hits_s: float | None = None
    """Impacts a second on the loss sensor. Its gain moves with the sieves and the fan."""
    tailings_kg_s: float | None = None
    grain_flow_kg_s: float | None = None
    moisture_pct: float | None = None
    pitch_deg: float | None = None
    roll_deg: float | None = None
    speed_kmh: float | None = None
    machine: DataSheet = field(default_factory=DataSheet)
    impurity_by_mass: bool = False
    """True for the perfect camera. A real one counts area, so it overstates husk and understates weeds."""

    def toward(self, **targets: float) -> Settings:
        """The settings one step nearer to `targets`, within range and rate. Others stay as they are."""
        moved = dict(vars(self.settings))
        for name, target in targets.items():
            if name not in moved:
                raise TypeError(f"Settings has no field {name!r}")
            if limit := self.limits.get(name):
                reach = limit.rate_per_s * PERIOD_S
                moved[name] = limit.clip(min(max(target, moved[name] - reach), moved[name] + reach))
        return Settings(**moved)


READINGS = tuple(each.name for each in fields(Observation) if each.default is None)
PERIOD_S = 1.0
"""How often a controller is stepped."""


class Controller(Protocol):
    def step(self, obs: Observation) -> Settings: ...
