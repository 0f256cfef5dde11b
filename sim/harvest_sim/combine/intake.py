"""What a supply puts into the machine at one instant."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from harvest_sim.combine.fractions import REFERENCE_MOISTURE_PCT
from harvest_sim.combine.machine import Machine
from harvest_sim.combine.patches import Patches
from harvest_sim.combine.steady import Load, cut, green_kg_s
from harvest_sim.combine.supply import Batch, BenchFeed, Crop


class Intake(NamedTuple):
    feed_kg_s: float
    load: Load
    """The part of the feed that is on its way to the shoe."""
    yield_t_ha: float = 0.0
    speed_kmh: float = 0.0
    distance_m: float = 0.0


class Header:
    """Cuts a crop. It keeps the distance, so it must be asked at instants that never go back."""

    def __init__(
        self, machine: Machine, crop: Crop, seed: int, t_s: float, drive: Callable[[], float] | None
    ) -> None:
        self._machine, self._crop, self._drive = machine, crop, drive
        self._patches = Patches(seed, crop.patchiness)
        self._t_s, self._speed_kmh, self._distance_m = t_s, 0.0, 0.0

    def __call__(self, t_s: float) -> Intake:
        crop, log = self._crop, self._crop.yield_log
        speed_kmh = self._drive() if self._drive else crop.speed_kmh(t_s)
        self._distance_m += (self._speed_kmh + speed_kmh) / 2 / 3.6 * (t_s - self._t_s)
        self._t_s, self._speed_kmh = t_s, speed_kmh
        moisture_pct = crop.moisture_pct(t_s) if crop.moisture_pct else REFERENCE_MOISTURE_PCT
        if log:
            along_m = self._distance_m % log.length_m
            yield_t_ha = log.yield_t_ha(along_m)
            if log.moisture_pct and not crop.moisture_pct:
                moisture_pct = log.moisture_pct(along_m)
        else:
            yield_t_ha = crop.yield_t_ha(t_s) * self._patches(self._distance_m)
        feed_kg_s, load = cut(
            self._machine,
            yield_t_ha,
            speed_kmh,
            crop.straw_grain_ratio(t_s),
            crop.weed_pct(t_s),
            moisture_pct,
            crop.pitch_deg(t_s),
            crop.roll_deg(t_s),
        )
        return Intake(feed_kg_s, load, yield_t_ha, speed_kmh, self._distance_m)


def bench_intake(feed: BenchFeed, t_s: float) -> Intake:
    grain, mog = feed.grain_kg_s(t_s), feed.mog_kg_s(t_s)
    green = green_kg_s(grain + mog, feed.weed_pct(t_s))
    load = Load(grain, mog, green, feed.moisture_pct(t_s), feed.pitch_deg(t_s), feed.roll_deg(t_s))
    return Intake(grain + mog + green, load)


def batch_intake(batch: Batch, t_s: float) -> Intake:
    flow = batch.flow_kg_s(t_s)
    dirt = flow * batch.impurity_pct(t_s) / 100
    return Intake(flow, Load(flow - dirt, dirt))
