"""How well 27 noisy trials recover a hidden plant: python benchmarks/calibration.py [PLANTS]"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from harvest_hil.harness.harvest.calibration.plant import fit_plant
from harvest_sim.combine.machine import Machine

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from hidden_plants import NOISE, score, weigh

REFERENCE = Machine()
FIRST_SEED = 1000


def every_constant_off(seed):
    """The fit can move only 20 of the shoe's constants, so it cannot match this one exactly."""
    rng, machine = np.random.default_rng(seed), REFERENCE.spread(30, seed)
    shoe = {name: value * rng.uniform(0.7, 1.3) for name, value in vars(REFERENCE.shoe).items()}
    return replace(machine, shoe=replace(machine.shoe, **shoe))


FAMILIES = {
    "spread_pct 20": lambda seed: REFERENCE.spread(20, seed),
    "every shoe constant off by up to 30 %": every_constant_off,
    "the reference machine itself": lambda seed: REFERENCE,
}


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    print(
        f"{count} hidden plants a family; weighing noise {NOISE[0]:.0%} on impurity, {NOISE[1]:.0%} on loss."
    )
    print("Errors are on 100 fresh points. Each cell is the median, and the worst, in per cent.")
    print("| Hidden plant | Model | Impurity error | Loss error | Extra cost of its best settings |")
    took_s = []
    for family, draw in FAMILIES.items():
        scores = []
        for seed in range(FIRST_SEED, FIRST_SEED + count):
            hidden, began_s = draw(seed), time.process_time()
            fit = fit_plant(REFERENCE, *weigh(hidden, seed))
            took_s.append(time.process_time() - began_s)
            scores.append([score(REFERENCE, hidden), score(fit.machine, hidden)])
        for model, rows in zip(("uncalibrated", "calibrated"), 100 * np.swapaxes(scores, 0, 1), strict=True):
            cells = [f"{np.median(column):.1f}, {column.max():.1f}" for column in rows.T]
            print(f"| {family} | {model} | {' | '.join(cells)} |")
    print(f"One fit: {np.median(took_s):.2f} s of CPU")


if __name__ == "__main__":
    main()
