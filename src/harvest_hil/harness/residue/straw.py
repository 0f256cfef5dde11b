"""What a harvest run drops behind the combine, as a map for the field."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.harness.harvest.scenario import HarvestScenario
from harvest_hil.harness.runner import Run
from harvest_hil.harness.scenario import MAX_DURATION_S

CELL_M = (0.25, 1.0)
"""Across the passes, and along them."""
MAX_CELLS = (1000, 100)
"""The same ways. A larger field gets coarser cells."""
MOVING_KMH = 0.1


def straw_map(harvest: HarvestScenario, size_m: tuple[float, float], spread_pct: float) -> np.ndarray:
    """In kg/m2, with rows from the south. The combine goes up and down the field, from its west edge."""
    header_m, (east_m, north_m) = harvest.nominal_machine.header_m, size_m
    passes = math.ceil(east_m / header_m)
    distance_m, kg_m = _dropped(_Keyed(harvest), passes * north_m)
    columns, rows = np.minimum(np.ceil(np.divide(size_m, CELL_M)), MAX_CELLS).astype(int)
    along_m = (np.arange(rows) + 0.5) * north_m / rows
    edges_m = np.linspace(0, east_m, columns + 1)
    swath_m, kg_m2 = header_m * spread_pct / 100, np.zeros((rows, columns))
    for number in range(passes):
        driven_m = number * north_m + (north_m - along_m if number % 2 else along_m)
        shares = np.diff(np.clip((edges_m - (number + 0.5) * header_m) / swath_m, -0.5, 0.5))
        under = np.flatnonzero(shares)
        kg_m2[:, under] += np.outer(np.interp(driven_m, distance_m, kg_m), shares[under] * columns / east_m)
    return kg_m2


class _Keyed(str):
    """A scenario that a cache can look up: a search asks for the same harvest in every run."""

    scenario: HarvestScenario

    def __new__(cls, scenario: HarvestScenario) -> _Keyed:
        keyed = super().__new__(cls, repr((scenario.as_data(), scenario.nominal_machine)))
        keyed.scenario = scenario
        return keyed


@lru_cache(maxsize=4)
def _dropped(harvest: _Keyed, length_m: float) -> tuple[np.ndarray, np.ndarray]:
    """Distances, and the kilograms a metre there. The run goes on past its own end until the field is cut."""
    scenario = harvest.scenario
    while True:
        outcome = Run(scenario, camera="perfect").complete()
        if outcome.result.cause == "interrupt":
            raise KeyboardInterrupt
        if outcome.result.error or not outcome.trace:
            raise InputError(f"field.straw_from: the harvest run broke: {outcome.result.error}")
        trace = outcome.trace
        if (short_m := length_m - trace["distance_m"][-1]) <= 0:
            break
        needed_s = scenario.duration_s + 1.1 * 3.6 * short_m / max(trace["speed_kmh"][-1], 1e-9)
        if needed_s > MAX_DURATION_S:
            raise InputError(
                f"field.straw_from: the combine would not cut this field in {MAX_DURATION_S // 3600} hours"
            )
        scenario = scenario.with_values({"duration_s": math.ceil(needed_s)})
    moving = trace["speed_kmh"] > MOVING_KMH
    kg_s = (trace["feed_kg_s"] - trace["grain_kg_s"])[moving]
    return trace["distance_m"][moving], 3.6 * kg_s / trace["speed_kmh"][moving]
