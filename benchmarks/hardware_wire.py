"""The `wire` bench: its speed with pixels, and its agreement with `sim`.

python benchmarks/hardware_wire.py [speed] [open] [closed] [--seconds 300] [--seeds 30] [--camera surrogate]
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

import harvest_hil
from harvest_hil import Run, Scenario

SUITE = Path(__file__).parents[1] / "scenarios" / "harvest"
BENCHES = ("sim", "wire")


class Sweep:
    """Open loop: every setting swings over its range, whatever is sensed."""

    def step(self, obs):
        waves = {name: (1 + np.sin(obs.t_s / (7 + i))) / 2 for i, name in enumerate(obs.limits)}
        return obs.toward(**{n: lim.low + waves[n] * (lim.high - lim.low) for n, lim in obs.limits.items()})


def speed(options):
    print(f"Speed with pixels over {options.seconds} s, times real time (target for wire: 25)")
    for bench in BENCHES:
        harvest_hil.run(Scenario.of(duration_s=10), bench=bench)
        began_s = time.process_time()
        result = harvest_hil.run(Scenario.of(duration_s=options.seconds), bench=bench).result
        by_cpu = result.sim_s / (time.process_time() - began_s)
        print(f"  {bench:<6}{result.sim_s / result.wall_s:7.1f} by the wall clock{by_cpu:7.1f} by CPU time")


def targets(bench, seconds):
    """What each of the world's servos was last told, at the end of every step."""
    run = Run(Scenario.of(duration_s=seconds), bench, "perfect", Sweep())
    actuators = run.rig.plan.devices.actuators
    latest = {name: spec.start / run.rig.world.resolution(name) for name, spec in actuators.items()}
    for name in actuators:
        servo = run.rig.world.servos[name]

        def command(value, name=name, send=servo.command):
            latest[name] = value / run.rig.world.resolution(name)
            send(value)

        servo.command = command
    return {record.inputs.t_s: dict(latest) for record in run.steps()}


def open_loop(options):
    sim, wire = (targets(bench, options.seconds) for bench in BENCHES)
    assert sim.keys() == wire.keys(), "the benches stepped at different times"
    print(f"Open loop, {len(sim)} steps: largest difference in commands, in counts (target: 1)")
    for name in sim[0.0]:
        print(f"  {name:<14}{max(abs(sim[t_s][name] - wire[t_s][name]) for t_s in sim):5.1f}")


def closed_loop(options):
    print(
        f"Closed loop, mean cost_pct over {options.seeds} paired seeds, camera {options.camera} (target: 3 %)"
    )
    print(f"  {'':<16}{'sim':>8}{'wire':>8}{'change':>9}  passed")
    means = []
    for path in sorted(SUITE.glob("*.yaml")):
        scenario = Scenario.load(path)
        seeds = range(scenario.seed, scenario.seed + options.seeds)
        runs = [
            [harvest_hil.run(scenario, bench=b, camera=options.camera, seed=s) for s in seeds]
            for b in BENCHES
        ]
        means.append([np.mean([run.metrics["cost_pct"] for run in each]) for each in runs])
        row(path.stem, *means[-1], " and ".join(str(sum(run.passed for run in each)) for each in runs))
    row("suite", *np.mean(means, axis=0), "")


def row(name, sim, wire, passed):
    print(f"  {name:<16}{sim:8.3f}{wire:8.3f}{100 * (wire / sim - 1):+8.2f}%  {passed}", flush=True)


def main():
    parts = {"speed": speed, "open": open_loop, "closed": closed_loop}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--camera", default="surrogate", choices=["pixels", "surrogate", "perfect"])
    options = parser.parse_args()
    cv2.setNumThreads(1)
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
