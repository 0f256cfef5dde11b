"""The surrogate camera beside the pixel path: mean, CV, and how controllers rank."""

import argparse
from dataclasses import replace

import numpy as np

import harvest_hil
from harvest_hil.harness.harvest.optics import choose_optics
from harvest_hil.harness.statistics import mean_interval
from harvest_hil.stack.perception.pool import pool
from harvest_sim.imaging.exposure import Exposure, Mix

SEED = 910_000
MIXES = {
    "0.7 %": Mix.typical(0.7),
    "1.43 %": Mix.typical(1.43),
    "4 %": Mix.typical(4),
    "2.5 %, half green": replace(Mix.typical(2.5), husk=0.008, straw=0.0035, node=0.001, green=0.0125),
}
CONTROLLERS = ["fixed", "rules", "fuzzy", "seeker", "adaptive"]
CROP = {"moisture_pct": {0: 14, 100: 20}, "weed_pct": 3}


def statistics(camera, mix, frames):
    """The pooled mean, its standard error and the CV, over a new variety every 50 frames."""
    seen = []
    for seed in range(SEED, SEED + frames // 50):
        optics = choose_optics(camera, None, seed)
        perceiver = optics.perceiver or harvest_hil.Scenario.of().plan().perceiver()
        seen += [perceiver(optics.develop(Exposure(mix, seed, sample))) for sample in range(50)]
    rates = np.array([each.impurity_pct for each in seen if each.accepted])
    cv = rates.std(ddof=1) / rates.mean()
    return pool([each for each in seen if each.accepted]).impurity_pct, cv / np.sqrt(len(rates)), cv


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=5000)
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()

    print(f"{'mix':20}pixels  surrogate  difference (standard error)   CV, pixels  surrogate  difference")
    for name, mix in MIXES.items() if options.frames else ():
        mean, error, cv = statistics("pixels", mix, options.frames)
        its_mean, _, its_cv = statistics("surrogate", mix, 50_000)
        means = f"{mean:6.3f}{its_mean:11.3f}{its_mean / mean - 1:+12.1%} ({error:.1%})"
        print(f"{name:20}{means}{cv:23.3f}{its_cv:11.3f}{its_cv / cv - 1:+12.1%}", flush=True)

    print("\ncontroller   cost, pixels  surrogate  difference (95 % interval)")
    scenario = harvest_hil.Scenario.of(duration_s=400, crop=CROP, machine={"spread_pct": 20})
    for controller in CONTROLLERS if options.seeds else ():
        pixels, surrogate = (
            np.array(
                [
                    harvest_hil.run(scenario, controller, camera=camera, seed=SEED + i).metrics["cost_pct"]
                    for i in range(options.seeds)
                ]
            )
            for camera in ("pixels", "surrogate")
        )
        gap = mean_interval(surrogate - pixels)
        costs = f"{pixels.mean():12.3f}{surrogate.mean():11.3f}"
        print(f"{controller:13}{costs}{gap.value:+12.3f} ({gap.low:+.3f} to {gap.high:+.3f})", flush=True)


if __name__ == "__main__":
    main()
