"""Tunes built-in controllers, each by the same search on the same generated fields.

python benchmarks/controllers_tune.py rules fuzzy seeker adaptive
"""

import argparse
import math

import numpy as np
from controllers_fields import field

import harvest_hil

FIRST_GUESS = {
    "rules": {"high_pct": 2.0, "low_pct": 1.5, "wait_s": 10, "step_share": 0.04, "max_steps": 5},
    "fuzzy": {
        "impurity_share": 0.75,
        "loss_pct": 0.6,
        "width": 0.6,
        "fan_rate": 0.004,
        "sieve_rate": 0.002,
        "return_s": 100,
    },
    "seeker": {"dither": 0.03, "period_s": 30, "rate": 0.006, "mean_s": 15, "return_s": 400},
    "adaptive": {
        "flow_s": 4,
        "damping": 2,
        "slack": 0.01,
        "caution": 1,
        "trait_drift": 0.01,
        "straw_drift": 0.012,
        "weed_drift": 0.4,
        "gain_drift": 0.01,
        "impacts": 0.2,
        "tailings": 0.2,
        "frame": 0.55,
    },
}
THRESHOLDS = ("high_pct", "low_pct", "impurity_share")
"""These are known far better than a gain is, so they take smaller steps."""
SIGMAS = (0.6, 0.6, 0.5, 0.4, 0.3)
"""Of a parameter's logarithm, in each generation."""
CANDIDATES, PARENTS, FIELDS, CHECK_FIELDS = 10, 3, 8, 24
TRAVEL_PRICE = 3e-4
"""In points of cost, for each per cent of a range moved in a minute."""


def score(name: str, params: dict[str, float], fields: range) -> float:
    runs = [harvest_hil.run(field(i), {"name": name, "params": params}, camera="surrogate") for i in fields]
    return float(
        np.mean([run.metrics["cost_pct"] + TRAVEL_PRICE * run.metrics["travel_pct_min"] for run in runs])
    )


def tune(name: str) -> None:
    """An evolution strategy. Each generation meets new fields, so none can be learnt by heart."""
    first, dice = FIRST_GUESS[name], np.random.default_rng(0)
    centre = np.log(list(first.values()))
    scale = np.array([0.3 if key in THRESHOLDS else 1.0 for key in first])

    def params(point: np.ndarray) -> dict[str, float]:
        return {key: float(f"{math.exp(value):.2g}") for key, value in zip(first, point, strict=True)}

    for generation, sigma in enumerate(SIGMAS):
        steps = sigma * scale * dice.standard_normal((CANDIDATES // 2, len(centre)))
        points = centre + np.vstack([steps, -steps])
        fields = range(100 + generation * FIELDS, 100 + (generation + 1) * FIELDS)
        scores = [score(name, params(point), fields) for point in points]
        centre = points[np.argsort(scores)[:PARENTS]].mean(axis=0)
    before, after = (score(name, each, range(CHECK_FIELDS)) for each in (first, params(centre)))
    print(f"{name}: {before:.3f} at the first guess and {after:.3f} tuned, on other fields.", end=" ")
    print("Use", params(centre) if after < before else first, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("controllers", nargs="+", choices=FIRST_GUESS)
    for controller in parser.parse_args().controllers:
        tune(controller)
