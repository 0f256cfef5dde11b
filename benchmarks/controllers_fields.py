"""Generated scenarios to tune controllers on. None is among those that they are scored on."""

import numpy as np

from harvest_hil import Scenario

DURATION_S = 400
FIRST_SEED = 1000


def field(number: int) -> Scenario:
    """Each condition is usual, or unusual throughout, or changes once or twice on the way."""
    dice = np.random.default_rng(number)

    def condition(usual: float, low: float, high: float, chance: float) -> float | dict[int, float]:
        if dice.random() > chance:
            return usual
        other = round(dice.uniform(low, high), 2)
        if dice.random() < 0.3:
            return other
        start_s, ramp_s = int(dice.integers(30, 200)), int(dice.choice([15, 30, 60, 120]))
        points = {start_s: usual, start_s + ramp_s: other}
        if dice.random() < 0.4:
            back_s = start_s + ramp_s + int(dice.integers(50, 150))
            points |= {back_s: other, back_s + ramp_s: round(dice.choice([usual, low + high - other]), 2)}
        return points

    crop = {
        "yield_t_ha": condition(round(dice.uniform(6, 8), 2), 3, 11, 0.5),
        "moisture_pct": condition(round(dice.uniform(11, 14), 2), 9, 22, 0.4),
        "straw_grain_ratio": condition(1.0, 0.6, 1.6, 0.35),
        "weed_pct": condition(0.0, 2, 14, 0.25),
    }
    return Scenario.of(
        name=f"field {number}",
        duration_s=DURATION_S,
        seed=FIRST_SEED + number,
        crop=crop,
        terrain={"pitch_deg": condition(0.0, -9, 9, 0.3), "roll_deg": condition(0.0, -8, 8, 0.2)},
        machine={"spread_pct": 20, "speed_kmh": condition(4.0, 3, 5, 0.15)},
    )
