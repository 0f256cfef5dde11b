"""Where the shoe settles under a constant load."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from harvest_sim.combine import shoe
from harvest_sim.combine.fractions import BROKEN, FRACTIONS, HEAD, HUSK, REFERENCE_MOISTURE_PCT
from harvest_sim.combine.machine import DEVICES, Machine

# Below this flow a share of it means nothing, and is given as 0.
_TRICKLE_KG_S = 1e-6
# Dry straw shatters, so more of it reaches the shoe (assumed).
_SHATTER_PER_PCT = -0.015


class Load(NamedTuple):
    """What reaches the shoe, tailings aside. MOG is material other than grain: here, straw and chaff."""

    grain_kg_s: float
    mog_kg_s: float
    green_kg_s: float = 0.0
    moisture_pct: float = REFERENCE_MOISTURE_PCT
    pitch_deg: float = 0.0
    roll_deg: float = 0.0


class Steady(NamedTuple):
    impurity_pct: float
    loss_pct: float
    tailings_pct: float
    broken_pct: float
    tank_kg_s: Sequence[float]
    """By kind, in the order of `Mix`."""
    shoe: shoe.Pass


def green_kg_s(crop_kg_s: float, weed_pct: float) -> float:
    """The weeds that make up `weed_pct` of a feed with this much crop in it."""
    return crop_kg_s * weed_pct / (100 - weed_pct)


def cut(
    machine: Machine,
    yield_t_ha: float = 7.0,
    speed_kmh: float = 4.0,
    straw_grain_ratio: float = 1.0,
    weed_pct: float = 0.0,
    moisture_pct: float = REFERENCE_MOISTURE_PCT,
    pitch_deg: float = 0.0,
    roll_deg: float = 0.0,
) -> tuple[float, Load]:
    """The feed at the header in kg/s, and the part of it that reaches the shoe."""
    grain = yield_t_ha / 10 * speed_kmh / 3.6 * machine.header_m
    mog = grain * straw_grain_ratio
    green = green_kg_s(grain + mog, weed_pct)
    thresher = machine.thresher
    short = min(
        1.0, thresher.mog_to_shoe * math.exp(_SHATTER_PER_PCT * (moisture_pct - REFERENCE_MOISTURE_PCT))
    )
    load = Load(grain, mog * short, green * thresher.green_to_shoe, moisture_pct, pitch_deg, roll_deg)
    return grain + mog + green, load


def _pct(part: float, whole: float) -> float:
    return 100 * part / whole if whole > _TRICKLE_KG_S else 0.0


def outcome(tank_kg_s: Sequence[float], report: shoe.Pass) -> Steady:
    """Loss and tailings are over the grain that leaves the shoe, which in steady flow is the grain fed."""
    grain = report.clean_grain_kg_s + report.lost_grain_kg_s
    whole, dirt = sum(tank_kg_s), sum(tank_kg_s[HUSK:])
    return Steady(
        _pct(dirt, whole),
        _pct(report.lost_grain_kg_s, grain),
        _pct(report.tailings_kg_s, grain),
        _pct(tank_kg_s[BROKEN], whole - dirt),
        tank_kg_s,
        report,
    )


def settle(machine: Machine, load: Load, settings: Sequence[float]) -> tuple[Steady, shoe.Array]:
    """The steady state and its tailings by fraction. `settings` is in the order of `DEVICES`."""
    tank, tailings, report = np.empty(HEAD), np.empty(len(FRACTIONS)), np.empty(len(shoe.Pass._fields))
    constants = shoe.constants(machine.thresher, machine.shoe, machine.elevators)
    shoe.settle(
        constants, FRACTIONS, np.array(load, float), np.array(settings, float), tank, tailings, report
    )
    return outcome(tank.tolist(), shoe.Pass._make(report.tolist())), tailings


def steady(machine: Machine, load: Load, settings: Mapping[str, float]) -> Steady:
    settings = machine.linked(settings)
    return settle(machine, load, [settings[name] for name in DEVICES])[0]
