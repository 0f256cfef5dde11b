"""What is put into the machine: a standing crop, a bench feed, or a batch that only passes the sampler."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, init=False, slots=True)
class Profile:
    """A value over seconds (or metres): linear between its points, and held outside them."""

    at: tuple[float, ...]
    values: tuple[float, ...]

    def __init__(self, points: Mapping[float, float] | float) -> None:
        pairs = sorted(points.items()) if isinstance(points, Mapping) else [(0.0, points)]
        if not pairs or not all(math.isfinite(at) and math.isfinite(value) for at, value in pairs):
            raise ValueError("a profile needs at least one point, and only finite numbers")
        object.__setattr__(self, "at", tuple(float(at) for at, _ in pairs))
        object.__setattr__(self, "values", tuple(float(value) for _, value in pairs))

    def __call__(self, at: float) -> float:
        points, values = self.at, self.values
        if at >= points[-1]:
            return values[-1]
        i = bisect_right(points, at)
        if not i:
            return values[0]
        part = (at - points[i - 1]) / (points[i] - points[i - 1])
        return values[i - 1] + part * (values[i] - values[i - 1])


LIMITS = {
    "yield_t_ha": (0.0, 100.0),
    "moisture_pct": (0.0, 60.0),
    "straw_grain_ratio": (0.0, 10.0),
    "weed_pct": (0.0, 90.0),
    "speed_kmh": (0.0, 40.0),
    "pitch_deg": (-45.0, 45.0),
    "roll_deg": (-45.0, 45.0),
    "grain_kg_s": (0.0, 200.0),
    "mog_kg_s": (0.0, 200.0),
    "impurity_pct": (0.0, 100.0),
    "flow_kg_s": (0.0, 200.0),
}
"""Past these the equations mean nothing."""


class _Limited:
    def __post_init__(self) -> None:
        for name, profile in vars(self).items():
            if isinstance(profile, Profile):
                low, high = LIMITS[name]
                for value in (min(profile.values), max(profile.values)):
                    if not low <= value <= high:
                        raise ValueError(f"{name} must be from {low:g} to {high:g}, not {value:g}")


@dataclass(frozen=True)
class YieldLog(_Limited):
    """A field by metres along the cut track. Past `length_m` it starts again."""

    length_m: float
    yield_t_ha: Profile = field(repr=False)
    moisture_pct: Profile | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Crop(_Limited):
    yield_t_ha: Profile = Profile(7.0)
    moisture_pct: Profile | None = None
    """None is the log's, or else 12 %."""
    straw_grain_ratio: Profile = Profile(1.0)
    weed_pct: Profile = Profile(0.0)
    """Green material, as a share of the whole feed."""
    speed_kmh: Profile = Profile(4.0)
    pitch_deg: Profile = Profile(0.0)
    """Above 0 is uphill."""
    roll_deg: Profile = Profile(0.0)
    patchiness: float = 1.0
    """1 varies as real wheat fields do, and 0 is an even field."""
    yield_log: YieldLog | None = None
    """Takes the place of `yield_t_ha` and `patchiness`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.patchiness <= 5:
            raise ValueError(f"patchiness must be from 0 to 5, not {self.patchiness:g}")


@dataclass(frozen=True)
class BenchFeed(_Limited):
    """Threshed material, all of which reaches the shoe. The defaults are what the reference crop gives it."""

    grain_kg_s: Profile = Profile(1.56)
    mog_kg_s: Profile = Profile(0.47)
    moisture_pct: Profile = Profile(12.0)
    weed_pct: Profile = Profile(0.0)
    pitch_deg: Profile = Profile(0.0)
    roll_deg: Profile = Profile(0.0)


@dataclass(frozen=True)
class Batch(_Limited):
    """A known mix that circulates past the sampler, with no shoe."""

    impurity_pct: Profile = Profile(1.43)
    flow_kg_s: Profile = Profile(1.56)
