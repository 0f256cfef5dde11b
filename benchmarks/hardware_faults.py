"""Seeded random schedules of device and link faults on `wire`, under a controller that moves hard.

Commands are checked where they reach the world, behind the gate, the drivers, the cables and the stubs.

    python benchmarks/hardware_faults.py [--schedules 1000] [--first 0]
"""

import argparse
import math
import random
import signal
import time
from collections import Counter

from harvest_hil import Run, Scenario, Settings
from harvest_hil.harness.faults import BY
from harvest_hil.stack.gate import BURST_S

DURATION_S = 40
HUNG_S = 60
SLACK_S = 0.5
"""A command may be held up on its way by the timeouts of dead devices, and so arrive nearer to the next."""
LARGEST_BY = {"slow": 20, "delayed": 10, "blur": 20, "lost_bytes": 0.3, "flipped_bytes": 0.3}


class Violent:
    """Asks for the ends of each range, and far beyond them."""

    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.wanted = {}

    def step(self, obs):
        for name, limit in obs.limits.items():
            if name not in self.wanted or self.dice.random() < 0.15:
                self.wanted[name] = self.dice.choice([limit.low, limit.high, -1e6, 1e6])
        return Settings(**{**vars(obs.settings), **self.wanted})


def schedule(seed):
    dice = random.Random(seed)
    base = Scenario.of(duration_s=DURATION_S, seed=seed, machine={"driven": dice.random() < 0.3})
    devices = base.plan().devices
    faults = []
    for _ in range(dice.randint(1, 6)):
        device = dice.choice([name for name in devices.names if name != devices.display])
        mode = dice.choice(base.fault_modes(device))
        fault = {"device": device, "mode": mode, "at_s": dice.choice([0, *[dice.uniform(0, 35)] * 5])}
        if dice.random() < 0.8:
            fault["for_s"] = dice.uniform(0.05, 15)
        if mode == "offset":
            fault["by"] = dice.uniform(-3, 3)
        elif BY[mode]:
            fault["by"] = dice.uniform(BY[mode][1], LARGEST_BY.get(mode, BY[mode][2]))
        faults.append(fault)
    return base.with_values({"faults": faults})


def tap(run):
    """Logs what the stubs ask of each simulated actuator."""
    logs = {name: [] for name in run.rig.plan.devices.actuators}
    for name, log in logs.items():
        device = run.rig.devices[name]

        def command(value, send=device.command, where=run.rig.world.servos[name].position, log=log):
            log.append((run.rig.env.now / 1e6, value, where()))
            send(value)

        device.command = command
    return logs


def unsafe(spec, log, offset):
    """The first command that is out of range, or that moves the target faster than the rate allows.

    Two targets need no rate: the safe value, and the actuator's own position, which arming holds.
    """
    count = 0.002 * (spec.high - spec.low)
    before = []
    for t_s, value, position in log:
        if abs(value - spec.safe) <= count or abs(value - position) <= spec.tolerance + offset:
            continue
        if not spec.low - count <= value <= spec.high + count:
            return f"{value:g} at {t_s:.2f} s is out of range"
        for then_s, old in before or [(0.0, spec.start)]:
            if abs(value - old) > spec.rate_per_s * (t_s - then_s + BURST_S + SLACK_S) + count:
                return f"{old:g} at {then_s:.2f} s, then {value:g} at {t_s:.2f} s, is over the rate"
        before = [*before[-8:], (t_s, value)]
    return None


def try_schedule(seed):
    """How it ended, how many commands reached the world, and what was wrong."""
    scenario = schedule(seed)
    run = Run(scenario, "wire", "perfect", Violent(seed))
    logs = tap(run)
    result = run.complete().result
    pressed_s = min((fault.at_s for fault in scenario.faults if fault.mode == "pressed"), default=math.inf)
    stopped = (result.error or "").startswith("emergency stop") and "; " not in result.error
    ending = "ran to the end"
    if stopped:
        ending = "emergency stop, pressed" if pressed_s <= result.sim_s + 1 else "emergency stop, misread"
    problems = [f"crash: {result.error}"] if result.error and not stopped else []
    for name, spec in run.rig.plan.devices.actuators.items():
        offset = sum(abs(f.amount) for f in scenario.faults if (f.device, f.mode) == (name, "offset"))
        if found := unsafe(spec, logs[name], offset):
            problems.append(f"unsafe: {name} {found}")
    return ending, sum(map(len, logs.values())), problems


def hang(*_):
    raise TimeoutError(f"hung for {HUNG_S} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schedules", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, hang)
    endings, commands, bad = Counter(), 0, 0
    for seed in range(options.first, options.first + options.schedules):
        signal.alarm(HUNG_S)
        ending, count, problems = try_schedule(seed)
        endings[ending] += 1
        commands += count
        bad += bool(problems)
        for problem in problems:
            print(f"seed {seed}: {problem}")
    signal.alarm(0)
    print(f"{options.schedules} schedules of {DURATION_S} s, in {time.process_time():.0f} s of CPU")
    for label, count in [*endings.items(), ("commands checked", commands), ("unsafe, crashed or hung", bad)]:
        print(f"  {label:<26}{count:>8}")
    raise SystemExit(bool(bad))


if __name__ == "__main__":
    main()
