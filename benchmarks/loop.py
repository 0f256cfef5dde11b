"""The whole loop with pixels, on one core: its speed, and its memory over a long scenario."""

import argparse
import resource
import time

import cv2

import harvest_hil


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=8, help="the long scenario's length")
    hours = parser.parse_args().hours
    cv2.setNumThreads(1)
    harvest_hil.run(harvest_hil.Scenario.of(duration_s=10))

    print("scenario            x real time")
    for name, keys in {
        "60 s": {"duration_s": 60},
        "600 s": {"duration_s": 600},
        "600 s, weedy": {"duration_s": 600, "crop": {"weed_pct": 15, "moisture_pct": 20}},
    }.items():
        result = harvest_hil.run(harvest_hil.Scenario.of(seed=900_001, **keys)).result
        print(f"{name:20}{result.sim_s / result.wall_s:.0f}")
    if not hours:
        return

    print("\nhours   peak MB   x real time, by CPU time")
    run = harvest_hil.Run(harvest_hil.Scenario.of(seed=900_002, duration_s=hours * 3600))
    part_s, parts, began_s = hours * 3600 / 8, 1, time.process_time()
    for record in run.steps():
        if record.inputs.t_s >= parts * part_s - 1:
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            speed = part_s / (time.process_time() - began_s)
            print(f"{parts * part_s / 3600:5.2f}{peak_mb:10.0f}{speed:6.0f}", flush=True)
            parts, began_s = parts + 1, time.process_time()
    print(f"mass balance error: {run.outcome().metrics['mass_balance_error']:.1e}")


if __name__ == "__main__":
    main()
