"""A cleaning shoe made of particles: one pass over a slice of it, with nothing returned.

It takes the machine's lengths and settings, and none of the fast shoe's laws or fitted constants.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from harvest_sim.combine.machine import Shoe
from harvest_sim.particles.shoe_air import Sieve, air_m_s, rising_m_s
from harvest_sim.particles.shoe_crop import PARTICLES
from harvest_sim.particles.shoe_slice import STEP_S, STEPS_A_TICK, TICK_S, WIDTH_M, Slice

OUTLETS = ("tank", "tailings", "lost")
MASS_MG = np.array([each.mass_mg for each in PARTICLES])
IS_GRAIN = np.array([each.is_grain for each in PARTICLES])

# All assumed.
CHAFFER_PITCH_M, SIEVE_PITCH_M, SIEVE_BELOW_M = 0.028, 0.020, 0.12
THROW_M, THROW_DEG = 0.015, 30.0
"""Amplitude of the shake, and its angle above the horizontal."""
SPOUT_M = ((0.02, -1e-4, 0.06), (0.14, 1e-4, 0.09))
"""Corners of the space in which the crop appears, as it falls from the grain pan."""
POURED_M_S = (0.3, 0.0, -0.5)

_THROW = THROW_M * np.array([math.cos(math.radians(THROW_DEG)), 0, math.sin(math.radians(THROW_DEG))])


class Counts(NamedTuple):
    """Particles of each of `PARTICLES`, while counting."""

    fed: list[int]
    tank: list[int]
    tailings: list[int]
    lost: list[int]
    held: list[int]
    """On the shoe at the end."""
    rising_m_s: float
    """The mean upward speed of the air."""


class ParticleShoe:
    def __init__(self, shoe: Shoe, settings: Mapping[str, float], grain_kg_s: float, mog_kg_s: float) -> None:
        """The damper plays no part."""
        self._fan_rpm, self._omega = settings["fan_rpm"], 2 * math.pi * settings["shake_hz"]
        self._tail_from_m = shoe.front_m + shoe.rear_m
        self.length_m = self._tail_from_m + shoe.tail_m
        # Each chaffer ends on a whole louvre, so that the joints leave no wider gap.
        joints = [CHAFFER_PITCH_M * round(x / CHAFFER_PITCH_M) for x in (0, shoe.front_m, self._tail_from_m)]
        joints.append(CHAFFER_PITCH_M * round(self.length_m / CHAFFER_PITCH_M))
        sieve_from_m = max(0.0, self._tail_from_m - shoe.sieve_m)
        self.sieves = [
            *(
                Sieve(joints[i], joints[i + 1], 0.0, CHAFFER_PITCH_M, settings[name] / 1000)
                for i, name in enumerate(("chaffer_front_mm", "chaffer_rear_mm", "tail_mm"))
            ),
            Sieve(
                sieve_from_m, self._tail_from_m, -SIEVE_BELOW_M, SIEVE_PITCH_M, settings["sieve_mm"] / 1000
            ),
        ]
        front_wall = [(-0.01, -SIEVE_BELOW_M), (-0.01, 0.1)]
        apron = [(-0.01, -SIEVE_BELOW_M + 0.04), (sieve_from_m, -SIEVE_BELOW_M)]
        self.plates = np.concatenate([[front_wall, apron], *(sieve.louvres() for sieve in self.sieves)])
        flows_mg_s = np.where(IS_GRAIN, grain_kg_s, mog_kg_s) * 1e6 * WIDTH_M / shoe.width_m
        self._each_tick = flows_mg_s * [each.share for each in PARTICLES] / MASS_MG * TICK_S

    def shift_m(self, t_s: float) -> np.ndarray:
        """Of the steel from its middle position. Particles' places are relative to the steel."""
        return _THROW * math.sin(self._omega * t_s)

    def run(
        self, warm_s: float, count_s: float, seed: int, watch: Callable[[float, Slice], None] | None = None
    ) -> Counts:
        rng = np.random.default_rng(seed)
        counts = np.zeros((1 + len(OUTLETS), len(PARTICLES)), int)
        crop_pa, risings = 0.0, []
        with Slice() as crop:
            for ends in self.plates:
                crop.plate(*ends)
            for tick in range(round((warm_s + count_s) / TICK_S)):
                t_s = tick * TICK_S
                steel_m_s = _THROW * self._omega * math.cos(self._omega * t_s)
                fed = rng.poisson(self._each_tick)
                for kind in np.repeat(np.arange(len(fed)), fed).tolist():
                    crop.add(kind, rng.uniform(*SPOUT_M), POURED_M_S - steel_m_s, rng)
                rising = rising_m_s(self._fan_rpm, self.length_m, [self.sieves[0], self.sieves[-1]], crop_pa)
                shifts_m = np.array([self.shift_m(t_s + (i + 0.5) * STEP_S) for i in range(STEPS_A_TICK)])
                air = air_m_s(crop.at_m, self.sieves, rising) - steel_m_s
                drag_m_s2 = crop.tick(air, -(self._omega**2) * shifts_m)
                crop_pa = float(MASS_MG[crop.kinds] @ drag_m_s2[:, 2]) / 1e6 / (WIDTH_M * self.length_m)
                outlets = self._outlets(crop.at_m)
                if t_s >= warm_s:
                    counts += [fed, *(_by_kind(crop.kinds[leaving]) for leaving in outlets)]
                    risings.append(rising)
                crop.remove(np.logical_or.reduce(outlets))
                if watch:
                    watch(t_s + TICK_S, crop)
            return Counts._make([*counts.tolist(), _by_kind(crop.kinds).tolist(), float(np.mean(risings))])

    def _outlets(self, at_m: np.ndarray) -> np.ndarray:
        """For each of `OUTLETS`, which particles have reached it."""
        x, z = at_m[:, 0], at_m[:, 2]
        fallen, behind = z < self.sieves[-1].bottom_m - 0.01, x > self.sieves[2].to_m
        tank = fallen & (x < self._tail_from_m)
        lost = behind & (z > self.sieves[2].bottom_m)
        return np.array([tank, (fallen | behind) & ~tank & ~lost, lost])


def _by_kind(kinds: np.ndarray) -> np.ndarray:
    return np.bincount(kinds, minlength=len(PARTICLES))
