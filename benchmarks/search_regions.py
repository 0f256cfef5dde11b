"""Runs to the first failure: `falsify` against random search, on narrow failure regions.

python benchmarks/search_regions.py [--seeds 20] [--pool 2000] [--share 0.005]

Each region's limit is set so that `share` of a pool of uniformly random runs fail. Random search draws from
that pool, which costs no further runs. The search's settings were not chosen on these regions.
"""

import argparse
import math
import statistics
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from harvest_hil import Observation, Scenario, Settings
from harvest_hil.harness.executor import InProcess
from harvest_hil.harness.search.campaign import Campaign
from harvest_hil.harness.search.falsify import Hunt, search
from harvest_hil.harness.search.proposer import Proposer
from harvest_hil.harness.search.space import falsify_space
from harvest_hil.outputs import OutputFolder

GIVE_UP = 300
FIELD = {
    "crop.yield_t_ha": [4, 10],
    "crop.moisture_pct": [10, 22],
    "crop.weed_pct": [0, 8],
    "terrain.pitch_deg": [-8, 8],
    "terrain.roll_deg": [-8, 8],
}


class Notched:
    """A gain schedule with one bad entry, which is blended into its neighbours."""

    def step(self, obs: Observation) -> Settings:
        readings = (obs.moisture_pct, obs.pitch_deg, obs.roll_deg)
        if None in readings:
            return obs.settings
        away = math.hypot((readings[0] - 17) / 4, (readings[1] - 2) / 5, (readings[2] + 3) / 5)
        return obs.toward(sieve_mm=8 - 4 * math.exp(-(away**2)))


# The scenario's keys, and the requirement with the side of its limit.
REGIONS = {
    "overload, in a corner": (
        {"vary": {**FIELD, "crop.straw_grain_ratio": [0.7, 1.5], "machine.speed_kmh": [3, 5]}},
        ({"signal": "loss_pct", "stat": "mean"}, "max"),
    ),
    "dirty tank, on edges": (
        {"vary": {**FIELD, "settings.fan_rpm": [1000, 1400], "settings.sieve_mm": [6, 11]}},
        ({"signal": "impurity_pct", "stat": "mean"}, "max"),
    ),
    "bad table entry, inside": (
        {"controller": f"{__file__}:Notched", "vary": FIELD},
        ({"signal": "sieve_mm", "stat": "final"}, "min"),
    ),
    "least loss, in a valley": (
        {
            "vary": {
                "settings.fan_rpm": [700, 1600],
                "settings.damper_deg": [0, 45],
                "settings.shake_hz": [4, 8],
                "settings.chaffer_front_mm": [10, 24],
                "terrain.pitch_deg": [-8, 8],
            }
        },
        ({"signal": "loss_pct", "stat": "mean"}, "min"),
    ),
    "fan trip meets a lump": (
        {
            "duration_s": 30,
            "crop": {"yield_t_ha": {6: 5, 9: 12, 12: 5}},
            "faults": [{"device": "fan", "mode": "off", "at_s": 1, "for_s": 1}],
            "vary": {
                "faults.0.at_s": [0, 28],
                "faults.0.for_s": [0.5, 3],
                "crop.moisture_pct": [10, 22],
                "terrain.roll_deg": [-8, 8],
            },
        },
        ({"signal": "loss_kg_s", "stat": "max"}, "max"),
    ),
}


def campaign_on(keys: dict, requirement: dict, folder: Path) -> closing[Campaign]:
    scenario = Scenario.of(**{"duration_s": 15, "controller": "fixed", **keys, "require": [requirement]})
    return closing(Campaign(falsify_space(scenario), InProcess(), OutputFolder(folder)))


def race(name: str, seeds: int, pool: int, share: float, folder: Path) -> tuple[list[int], list[int]]:
    keys, (requirement, side) = REGIONS[name]
    with campaign_on(keys, {**requirement, side: 0}, folder) as campaign:
        shares = np.random.default_rng(0).random((pool, len(campaign.space.axes)))
        runs = campaign.explore(map(campaign.space.point, shares))
        values = np.array([result.requirements[0].value for _, result in runs])
    limit = float(np.quantile(values, 1 - share if side == "max" else share))
    fails = values > limit if side == "max" else values < limit
    by_chance, guided = [], []
    for seed in range(seeds):
        by_chance.append(1 + int(np.random.default_rng(seed).choice(fails, round(50 / share)).argmax()))
        with campaign_on(keys, {**requirement, side: limit}, folder) as campaign:
            hunt = Hunt()
            search(campaign, Proposer(campaign.space, seed), hunt, GIVE_UP, deepen=0)
        guided.append(hunt.first_failure or GIVE_UP + 1)
    return by_chance, guided


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--pool", type=int, default=2000)
    parser.add_argument("--share", type=float, default=0.005)
    options = parser.parse_args()
    print(f"Medians of {options.seeds} seeds. Random search's, in theory: {math.log(2) / options.share:.0f}.")
    print(f"{'region':<26}{'random':>8}{'falsify':>9}{'ratio':>7}{f'over {GIVE_UP}':>10}")
    with tempfile.TemporaryDirectory() as folder:
        for name in REGIONS:
            by_chance, guided = race(name, options.seeds, options.pool, options.share, Path(folder))
            random, ours = statistics.median(by_chance), statistics.median(guided)
            missed = sum(runs > GIVE_UP for runs in guided)
            print(f"{name:<26}{random:>8g}{ours:>9g}{ours / random:>7.2f}{missed:>10}", flush=True)


if __name__ == "__main__":
    main()
