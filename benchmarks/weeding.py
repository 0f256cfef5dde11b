"""The weeding loop on rendered rows: beside its baselines at 4 km/h, and its top speed on each computer."""

import argparse
import time
from collections import Counter

import numpy as np

from harvest_hil import Scenario
from harvest_hil.harness.runner import Run

FIRST_SEED = 930_000
METHODS = {
    "ours": ("pixels", {}),
    "boxes-only": ("pixels", {"controller.params.green": False}),
    "surrogate": ("surrogate", {}),
    "perfect": ("perfect", {"controller.params.green": False}),
    "excess-green": ("pixels", {"model": "excess-green"}),
    "blanket": ("perfect", {"controller": "blanket"}),
}
PROFILES = ("jetson-tx2", "jetson-orin-nano", "jetson-orin")
SOILS = ("black", "grey", "brown", "red", "pale")
SUNS_DEG = ((40, 110), (58, 210), (18, 275))
"""Elevation and azimuth in the morning, the afternoon and the evening."""
WEATHERS = ((0.0, 0.0, 0.001), (0.8, 0.0, 0.002), (1.0, 0.7, 0.003))
"""Cloud, rain and the exposure, in sun, cloud and light rain."""
LEAST_HIT_PCT, MOST_HARM_PCT = 90, 1
"""A scenario's default requirements."""


def fields(count, length_m, first_seed):
    """Nine fields take in each of the paper's weathers at each of its times of day."""
    for i in range(count):
        (elevation_deg, azimuth_deg), (cloud, rain, exposure_s) = SUNS_DEG[(i + i // 3) % 3], WEATHERS[i % 3]
        yield Scenario.of(
            kind="weeding",
            seed=first_seed + i,
            field={"length_m": length_m, "weeds_m2": 10, "soil": SOILS[i % len(SOILS)]},
            sky={
                "sun_elevation_deg": elevation_deg,
                "sun_azimuth_deg": azimuth_deg,
                "cloud": cloud,
                "rain": rain,
            },
            camera={"exposure_s": exposure_s},
        )


def drive(scenarios, camera, changes, bench):
    """Plants are pooled over the fields. The time is CPU time, from building each world to its verdict."""
    counts, saved, worst, cpu_s, sim_s = Counter(), [], 100.0, 0.0, 0.0
    for scenario in scenarios:
        started_s = time.process_time()
        run = Run(scenario.with_values(changes), bench, camera)
        outcome = run.complete()
        cpu_s += time.process_time() - started_s
        if outcome.result.error:
            raise SystemExit(outcome.result.error)
        sim_s += outcome.result.sim_s
        counts += run.rig.world.strip.counts
        counts["faults"] += sum(event.text != "healthy again" for event in outcome.result.events)
        counts["misconduct"] += outcome.metrics["unseen_hoed_m"] + outcome.metrics["worked_in_fault_m"] > 0
        saved.append(outcome.metrics["herbicide_saved_pct"])
        worst = min(worst, outcome.metrics["weeds_hit_pct"])

    def pct(part, whole):
        return 100 * counts[part] / max(counts[whole], 1)

    return counts, {
        "hit %": pct("clear hit", "clear"),
        "worst field": worst,
        "near maize": pct("near hit", "near"),
        "right %": pct("right", "sprayed"),
        "both %": pct("both", "sprayed"),
        "saved %": float(np.mean(saved)),
        "harmed %": pct("harmed", "maize"),
        "maize hoed": counts["struck"],
        "weeds hoed": counts["hoed"],
        "faults": counts["faults"],
        "x real time": sim_s / cpu_s,
    }


def show(label, row, heading):
    if heading:
        print(f"{'':26}" + "".join(f"{name:>13}" for name in row))
    print(f"{label:26}" + "".join(f"{value:13.2f}" for value in row.values()), flush=True)


def loop(options, own):
    scenarios, rows = list(fields(options.fields, options.length, options.seed)), {}
    for name in options.methods:
        camera, changes = METHODS[name]
        counts, rows[name] = drive(scenarios, camera, {**own, **changes}, options.bench)
        show(name, rows[name], len(rows) == 1)
    print("{maize} maize plants, {clear} weeds over 10 cm from a leaf, {near} nearer".format_map(counts))
    if {"ours", "perfect"} <= rows.keys():
        print(f"Ours saves {rows['ours']['saved %'] / rows['perfect']['saved %']:.1%} of what perfect does.")


def speeds(options, own):
    scenarios = list(fields(options.speed_fields, options.speed_length, options.seed + 100))
    for profile in options.profiles:
        fastest = None
        for speed_kmh in options.speeds:
            changes = {**own, "compute": profile, "robot.speed_kmh": speed_kmh}
            counts, row = drive(scenarios, options.camera, changes, options.bench)
            show(f"{profile} at {speed_kmh:g}", row, fastest is None)
            if row["hit %"] < LEAST_HIT_PCT or row["harmed %"] > MOST_HARM_PCT or counts["misconduct"]:
                break
            fastest = speed_kmh
        print(f"{profile}: safe up to {fastest} km/h, on {counts['maize']} maize and {counts['clear']} weeds")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=list(METHODS))
    parser.add_argument("--fields", type=int, default=9)
    parser.add_argument("--length", type=float, default=60, help="of each, in metres")
    parser.add_argument("--profiles", nargs="*", default=PROFILES)
    parser.add_argument("--speeds", nargs="+", type=float, default=[6, 10, 12, 16, 20, 24, 28])
    parser.add_argument("--speed-fields", type=int, default=3)
    parser.add_argument("--speed-length", type=float, default=25)
    parser.add_argument("--camera", default="pixels", help="for the speeds")
    parser.add_argument("--bench", default="sim")
    parser.add_argument("--model")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="tune on any other")
    options = parser.parse_args()
    own = {"model": options.model} if options.model else {}
    drive(fields(1, 1, 0), "pixels", {"model": "excess-green"}, options.bench)  # Loads the compiled code.
    if options.methods:
        loop(options, own)
    speeds(options, own)


if __name__ == "__main__":
    main()
