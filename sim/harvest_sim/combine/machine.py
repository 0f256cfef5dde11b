"""The description of a combine. Defaults are the reference machine, a 5 kg/s wheat combine.

No maker publishes these constants. Unless a source is given they are assumed, and those of the shoe were
chosen so that the default settings are close to the best in the reference crop (docs/plant.md).
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from harvest_sim.noise import Noise

DEVICES = {
    "fan_rpm": "fan",
    "damper_deg": "damper",
    "chaffer_front_mm": "chaffer_front",
    "chaffer_rear_mm": "chaffer_rear",
    "tail_mm": "tail",
    "sieve_mm": "sieve",
    "shake_hz": "shaker",
}
"""The device that moves each setting, in the order in which the shoe takes them."""

SPREAD = {
    "thresher": ("delay_s", "mog_to_shoe", "green_to_shoe", "unthreshed_share"),
    "shoe": (
        "air_m_s_per_krpm",
        "throttle_m_s_kg",
        "convey_m_s",
        "sink_kg_m2_s",
        "pass_per_throw",
        "blow_per_s",
        "gap_per_opening",
        "sieve_authority",
        "damp_mog_per_pct",
        "cling_per_pct",
        "pitch_per_deg",
        "roll_per_deg",
    ),
    "elevators": ("clean_delay_s", "return_delay_s", "return_capacity_kg_s"),
    "loss_sensor": ("catch_share", "overshoot_m_s"),
}
"""The constants that `Machine.spread` draws, by part."""


def _check(part: Any, *, zero: tuple[str, ...] = (), shares: tuple[str, ...] = ()) -> None:
    """A part's numbers are above 0, except that those in `zero` may be 0 and `shares` run from 0 to 1."""
    for name in (f.name for f in fields(part) if f.type == "float"):
        value = getattr(part, name)
        if name in shares:
            valid, wanted = 0 <= value <= 1, "from 0 to 1"
        elif name in zero:
            valid, wanted = 0 <= value < math.inf, "0 or more"
        else:
            valid, wanted = 0 < value < math.inf, "above 0"
        if not valid:
            raise ValueError(f"{name} must be {wanted}, not {value}")


@dataclass(frozen=True)
class ServoSpec:
    """Lengths are in the unit of the setting that the servo moves."""

    low: float
    high: float
    rate: float
    """Top speed, in units a second."""
    resolution: float
    latency_s: float = 0.03
    jitter_s: float = 0.02
    """Up to this much is added to each command's latency."""
    deadband: float = 0.0
    """A command nearer than this to the one being followed is ignored."""
    backlash: float = 0.0
    """Whole play between motor and load."""
    lag_s: float = 0.05
    """Time constant of the final approach: inertia."""
    stops: bool = False
    """It may also be commanded to 0, below `low`, as a motor is."""

    def __post_init__(self) -> None:
        _check(self, zero=("low", "latency_s", "jitter_s", "deadband", "backlash", "lag_s"))
        if self.low > self.high:
            raise ValueError(f"low ({self.low}) is above high ({self.high})")


@dataclass(frozen=True)
class Link:
    """A rod from another setting, in place of an actuator."""

    leader: str
    ratio: float = 1.0
    offset: float = 0.0

    def __call__(self, leader: float) -> float:
        return self.ratio * leader + self.offset


@dataclass(frozen=True)
class Thresher:
    """From the cutter bar to the front of the chaffer. Shares hold at 12 % moisture."""

    delay_s: float = 4.0
    lag_s: float = 1.5
    mog_to_shoe: float = 0.3
    """Share of the straw and chaff taken in that falls to the shoe. The rest leaves over the walkers."""
    green_to_shoe: float = 0.3
    unthreshed_share: float = 0.01
    broken_share: float = 0.008

    def __post_init__(self) -> None:
        shares = ("mog_to_shoe", "green_to_shoe", "unthreshed_share", "broken_share")
        _check(self, zero=("lag_s",), shares=shares)


@dataclass(frozen=True)
class Shoe:
    width_m: float = 0.8
    front_m: float = 0.55
    rear_m: float = 0.45
    tail_m: float = 0.25
    sieve_m: float = 0.9
    dwell_s: float = 2.0
    """Mean time before a change shows in the loss and the tailings: half delay, half lag."""
    air_m_s_per_krpm: float = 3.97
    """Air through the bare front chaffer for each 1,000 rpm, with everything else at its default."""
    rear_air: float = 1.08
    """This and the next two are air speeds over the front chaffer's."""
    tail_air: float = 0.86
    sieve_air: float = 0.58
    damper_flow_per_deg: float = 0.008
    damper_aim_per_deg: float = 0.008
    """Opening the damper also turns the blast toward the rear."""
    air_by_opening: float = 0.14
    """Air through a sieve goes as its opening to this power."""
    channelling: float = 0.076
    """Air over a 16 mm sieve is this much stronger on one half of it, and weaker on the other."""
    throttle_m_s_kg: float = 0.08
    """Air is divided by 1 + this x the flow on a metre of width. Range from doi
    10.11975/j.issn.1002-6819.2017.12.007."""
    fluidise_m_s: float = 2.8
    """The air that half loosens a thin, dry mat."""
    packing_m2_kg: float = 0.15
    """How much more air a heavier mat needs."""
    convey_m_s: float = 0.385
    """Speed of the mat at 6 Hz on the level."""
    sink_kg_m2_s: float = 67.0
    """Grain sinks through a loose mat at this over the mat's weight."""
    pass_per_throw: float = 0.44
    """Rate at which small grain on the chaffer drops through, for each throw."""
    sieve_pass: float = 1.36
    """The same on the lower sieve, over the chaffer's."""
    tail_pass: float = 4.6
    """The same for the tail, whose fingers are coarse."""
    bounce_hz: float = 7.35
    """The shake at which material spends half its time in flight."""
    blow_per_s: float = 1.0
    """Rate at which airborne material leaves the machine."""
    shelter_kg_m2: float = 2.3
    """The mat that halves that rate."""
    gap_per_opening: float = 1.0
    """The gap that a particle meets over the opening that is read off the louvre."""
    sieve_authority: float = 1.0
    """How strongly openings act, against the fan: a change of opening is raised to this power."""
    mog_slip: float = 1.0
    """Scales how readily everything but grain drops through."""
    damp_mog_per_pct: float = 0.025
    """Rise in the terminal velocity of straw and chaff for each point of moisture."""
    cling_per_pct: float = 0.04
    """Fall in the sinking rate for each point of moisture."""
    pitch_per_deg: float = 0.04
    """Uphill, the mat and airborne material move rearward faster by this much."""
    roll_per_deg: float = 0.05
    """Shift of load to the low side."""

    def __post_init__(self) -> None:
        slopes = tuple(f.name for f in fields(self) if f.name.endswith(("_per_deg", "_per_pct")))
        _check(self, zero=(*slopes, "air_by_opening", "throttle_m_s_kg", "packing_m2_kg", "sieve_authority"))


@dataclass(frozen=True)
class Elevators:
    clean_delay_s: float = 5.0
    """With the lag, 6 s: a University of Kentucky yield-monitor rig measured 5-8 s."""
    clean_lag_s: float = 1.0
    return_delay_s: float = 6.0
    return_capacity_kg_s: float = 0.28
    """Tailings beyond this spill, and are lost."""
    rethresh_share: float = 0.8
    """Share of returned heads that are threshed, and of returned straw that is chopped, in one trip."""
    crack_share: float = 0.085
    """Share of returned kernels that break in one trip."""

    def __post_init__(self) -> None:
        _check(self, zero=("clean_lag_s",), shares=("rethresh_share", "crack_share"))


@dataclass(frozen=True)
class LossSensor:
    """An impact plate behind the tail sieve."""

    catch_share: float = 0.5
    """Share of lost kernels that would strike it in still air."""
    overshoot_m_s: float = 4.0
    """The air at the tail that carries half of those over it."""
    false_hits_per_kg: float = 20.0
    """Straw and chaff counted as grain."""
    damp_per_pct: float = 0.02
    """Damp kernels strike more softly, so fewer count."""
    dead_time_s: float = 0.002

    def __post_init__(self) -> None:
        _check(self, zero=("false_hits_per_kg", "damp_per_pct", "dead_time_s"), shares=("catch_share",))


@dataclass(frozen=True)
class SensorSpec:
    delay_s: float = 0.0
    """Rounded to whole samples."""
    noise: float = 0.0
    """Standard deviation of a sample, in the reading's unit."""
    noise_share: float = 0.0
    """A further standard deviation, as a share of the reading."""

    def __post_init__(self) -> None:
        _check(self, zero=("delay_s", "noise", "noise_share"))


@dataclass(frozen=True)
class Slot:
    """The sampler under the clean-grain outlet."""

    capacity_kg: float = 0.41
    """205 x 25 x 107 mm (Chen, Jin, Mo, Liu and Xu) of wheat at 750 kg/m3."""
    stream_share: float = 0.2
    dump_s: float = 0.4
    settle_s: float = 0.3
    falling_px: float = 24.0
    """How far moving grain travels during an exposure."""

    def __post_init__(self) -> None:
        _check(self, zero=("falling_px",), shares=("stream_share",))


def _louvre(low: float, high: float) -> ServoSpec:
    return ServoSpec(low, high, rate=2.0, resolution=0.02, deadband=0.05, backlash=0.2)


_ACTUATORS = {
    "fan": ServoSpec(700, 1600, 100, 1, latency_s=0.1, jitter_s=0.05, deadband=2, lag_s=1.5, stops=True),
    "damper": ServoSpec(0, 45, rate=10, resolution=0.05, deadband=0.1, backlash=0.4),
    "chaffer_front": _louvre(6, 28),
    "chaffer_rear": _louvre(6, 28),
    "tail": _louvre(6, 28),
    "sieve": _louvre(3, 16),
    "shaker": ServoSpec(4, 8, 0.5, 0.01, latency_s=0.1, jitter_s=0.05, deadband=0.015, lag_s=0.8, stops=True),
    "gate": ServoSpec(0, 1, 3.5, 0.001, latency_s=0.01, deadband=0.005, backlash=0.01, lag_s=0.01),
    "light": ServoSpec(0, 1, rate=100, resolution=0.001, latency_s=0.01, jitter_s=0, lag_s=0),
    "drive": ServoSpec(0, 10, rate=1, resolution=0.01, latency_s=0.2, jitter_s=0.05, lag_s=1.0),
}
_SENSORS = {
    "loss_sensor": SensorSpec(delay_s=1, noise_share=0.05),
    "tailings": SensorSpec(delay_s=2, noise=0.002, noise_share=0.1),
    "yield": SensorSpec(noise=0.02, noise_share=0.04),
    "moisture": SensorSpec(delay_s=3, noise=0.3),
    "tilt": SensorSpec(noise=0.3),
    "speed": SensorSpec(noise=0.04),
}
_SETTINGS = dict(zip(DEVICES, (1150.0, 22.0, 16.0, 16.0, 18.0, 8.0, 6.0), strict=True))


@dataclass(frozen=True)
class Machine:
    header_m: float = 2.0
    rated_feed_kg_s: float = 5.0
    settings: Mapping[str, float] = field(default_factory=_SETTINGS.copy)
    """What its manual would give for dry wheat."""
    actuators: Mapping[str, ServoSpec] = field(default_factory=_ACTUATORS.copy)
    """A setting whose device is left out stays where it starts, unless it is in `links`."""
    links: Mapping[str, Link] = field(default_factory=dict)
    """By setting."""
    fixed: frozenset[str] = frozenset()
    """The settings that cannot be changed even by hand."""
    sensors: Mapping[str, SensorSpec] = field(default_factory=_SENSORS.copy)
    thresher: Thresher = Thresher()
    shoe: Shoe = Shoe()
    elevators: Elevators = Elevators()
    loss_sensor: LossSensor = LossSensor()
    slot: Slot = Slot()

    def __post_init__(self) -> None:
        _check(self)
        for what, given, known, needed in (
            ("settings", self.settings, _SETTINGS, _SETTINGS),
            ("actuators", self.actuators, _ACTUATORS, ("gate", "light", "drive")),
            ("sensors", self.sensors, _SENSORS, ()),
        ):
            if unknown := [name for name in given if name not in known]:
                raise ValueError(f"{what} has no {unknown[0]!r}; the names are {', '.join(known)}")
            if missing := [name for name in needed if name not in given]:
                raise ValueError(f"{what} must include {', '.join(missing)}")
        for name in (*self.links, *self.fixed):
            if DEVICES[name] in self.actuators:
                raise ValueError(f"{name} is linked or fixed, and so cannot have an actuator")
        if chained := [name for name, link in self.links.items() if link.leader in self.links]:
            raise ValueError(f"{chained[0]} follows a setting that follows another")

    def linked(self, settings: Mapping[str, float]) -> dict[str, float]:
        """The same settings, with each follower where its leader puts it."""
        return {**settings, **{name: link(settings[link.leader]) for name, link in self.links.items()}}

    def spread(self, spread_pct: float, seed: int) -> Machine:
        """A machine like this one, with each constant of `SPREAD` drawn uniformly within `spread_pct`."""
        if not 0 <= spread_pct < 100:
            raise ValueError(f"spread_pct must be from 0 to under 100, not {spread_pct}")

        def drawn(part: str, name: str) -> float:
            error = 2 * Noise(seed, f"spread/{part}.{name}").uniform(0) - 1
            value = getattr(getattr(self, part), name) * (1 + error * spread_pct / 100)
            return min(value, 1.0) if name.endswith(("_share", "_to_shoe")) else value

        parts = {
            part: replace(getattr(self, part), **{name: drawn(part, name) for name in names})
            for part, names in SPREAD.items()
        }
        return replace(self, **parts)
