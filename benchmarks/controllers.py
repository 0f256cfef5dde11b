"""Scores the built-in controllers against the oracle, on scenarios and seeds that they were not tuned on."""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from peers import bare_simpy

import harvest_hil
from harvest_hil import Scenario
from harvest_hil.harness.statistics import Interval, ratio_interval

SCORING = sorted(Path(__file__).with_name("scoring").glob("*.yaml"))
LARGE = Path(harvest_hil.__file__).parent / "cli/starter/machines/large.yaml"
FIRST_SEED = 500_000
"""Tuning keeps below this."""
METRICS = ("cost_pct", "loss_pct", "impurity_pct", "travel_pct_min")
SPEED_S = 3000


def play(scenarios: list[Scenario], controller: str, seeds: int) -> np.ndarray:
    """By seed and metric: the mean over the scenarios. Each scenario meets machines of its own."""
    print(f"running {controller}", file=sys.stderr)
    rows = []
    for seed in range(seeds):
        first = FIRST_SEED + seed * len(scenarios)
        runs = [
            harvest_hil.run(scenario, controller, camera="surrogate", seed=first + i)
            for i, scenario in enumerate(scenarios)
        ]
        if broken := [run for run in runs if run.verdict == "error"]:
            raise SystemExit(repr(broken[0]))
        rows.append(np.mean([[run.metrics[metric] for metric in METRICS] for run in runs], axis=0))
    return np.array(rows)


def per_cent(ratio: Interval | None) -> str:
    if ratio is None:
        return "none"
    return f"{100 * ratio.value:.1f} %" + (
        "" if ratio.low is None else f" ({100 * ratio.low:.1f} to {100 * ratio.high:.1f})"
    )


def table(title: str, runs: dict[str, np.ndarray]) -> None:
    cost = {name: rows[:, 0] for name, rows in runs.items()}
    print(f"\n{title}")
    print(f"{'':10}{'cost':>7}{'loss':>7}{'impurity':>9}{'travel':>7}{'above oracle':>14}  gap closed")
    for name, rows in runs.items():
        above = (cost[name] - cost["oracle"]).mean()
        gap = ratio_interval(cost["fixed"] - cost[name], cost["fixed"] - cost["oracle"])
        print(
            "{:10}{:7.3f}{:7.3f}{:9.3f}{:7.0f}{:14.3f} ".format(name, *rows.mean(axis=0), above),
            per_cent(gap),
        )
    rival = min(("rules", "fuzzy"), key=lambda name: cost[name].sum())
    share = ratio_interval(cost["adaptive"] - cost["oracle"], cost[rival] - cost["oracle"])
    print(f"adaptive's cost above the oracle's, as a share of {rival}'s: {per_cent(share)}", flush=True)


def scores(seeds: int) -> None:
    def changed(changes: dict) -> list[Scenario]:
        return [Scenario.load(path).with_values({"machine.spread_pct": 20, **changes}) for path in SCORING]

    print(f"{len(SCORING)} scenarios x {seeds} seeds, spread 20 %, surrogate camera, 95 % intervals.")
    print("Targets: adaptive closes 70 % of the gap, and has 50 % of its rival's cost above the oracle's.")
    names = ("fixed", "rules", "fuzzy", "seeker", "adaptive", "oracle")
    runs = {name: play(changed({}), name, seeds) for name in names}
    table("Reference machine", runs)

    # Neither fixed nor the oracle uses the camera, and without it rules never moves.
    blind = changed({"faults": [{"device": "camera", "mode": "off"}]})
    unchanged = {"fixed": runs["fixed"], "rules": runs["fixed"]}
    without = {name: play(blind, name, seeds) for name in ("fuzzy", "adaptive")}
    table("Camera off", {**unchanged, **without, "oracle": runs["oracle"]})

    large = changed({"machine.file": str(LARGE)})
    table("Large machine", {name: play(large, name, seeds) for name in names if name != "seeker"})

    fixed, adaptive = (
        play([Scenario.of(duration_s=600)], name, seeds)[:, 0] for name in ("fixed", "adaptive")
    )
    dearer = per_cent(ratio_interval(adaptive - fixed, fixed))
    print(f"\nReference crop, no spread: fixed costs {fixed.mean():.3f} and adaptive {adaptive.mean():.3f},")
    print(f"which is dearer by {dearer}. Target: at most 5 %.")


def speed() -> None:
    scenario = Scenario.of(duration_s=SPEED_S, crop={"moisture_pct": {0: 12, SPEED_S: 19}})
    jobs = {
        "loop with rules (target 1,000x)": lambda: harvest_hil.run(scenario, "rules", camera="surrogate"),
        "loop with adaptive (target 500x)": lambda: harvest_hil.run(scenario, "adaptive", camera="surrogate"),
        "bare SimPy, four 10 Hz processes": lambda: bare_simpy(SPEED_S),
    }
    print("\nSimulated seconds for each second of one core, best of three")
    for title, job in jobs.items():
        taken_s = []
        for _ in range(3):
            started_s = time.process_time()
            job()
            taken_s.append(time.process_time() - started_s)
        print(f"{title:34}{SPEED_S / min(taken_s):9,.0f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--speed-only", action="store_true")
    options = parser.parse_args()
    if not options.speed_only:
        scores(options.seeds)
    speed()
