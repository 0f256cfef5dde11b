"""Ten bugs planted in copies of one controller, against `falsify` with its defaults.

python benchmarks/search_bugs.py [--budget 200] [--seed 0] [--only NAME ...] [--out DIR]
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from stopwatch import CLI

from harvest_hil import Scenario

SOUND = """
import math
import random


def clip(value, low, high):
    return min(max(value, low), high)


class Controller:
    '''Air for damp crop and against the slope, openings for the flow, and integral trim from the camera.'''

    def __init__(self):
        self.start = None
        self.moisture_pct, self.pitch_deg, self.flow_kg_s = 12.0, 0.0, 1.5
        self.error_pct = self.trim_rpm = self.last_s = 0.0
        self.blind = False

    def step(self, obs):
        self.start = self.start or obs.settings
        dt_s, self.last_s = min(obs.t_s - self.last_s, 2.0), obs.t_s
        if obs.moisture_pct is not None:
            self.moisture_pct += 0.1 * (obs.moisture_pct - self.moisture_pct)
        if obs.pitch_deg is not None:
            self.pitch_deg += 0.1 * (obs.pitch_deg - self.pitch_deg)
        if obs.grain_flow_kg_s is not None:
            self.flow_kg_s += 0.1 * (obs.grain_flow_kg_s - self.flow_kg_s)
        self.blind = obs.impurity_pct is None
        self.error_pct = 0.0 if self.blind else clip(obs.impurity_pct - 1.8, -1.0, 2.0)
        self.trim_rpm = clip(self.trim_rpm + 3.0 * self.error_pct * dt_s, -80.0, 160.0)
        fan_rpm = self.start.fan_rpm + clip(self.trim_rpm, -80.0, 160.0)
        fan_rpm += 12.0 * (self.moisture_pct - 12.0) - 300.0 * math.sin(math.radians(self.pitch_deg))
        chaffer_mm = self.start.chaffer_front_mm + 1.5 * (self.flow_kg_s - 1.5)
        return obs.toward(fan_rpm=fan_rpm, chaffer_front_mm=chaffer_mm, chaffer_rear_mm=chaffer_mm)
"""

# Each is one edit: the text to find, and what takes its place.
BUGS = {
    "wind-up": (
        "clip(self.trim_rpm + 3.0 * self.error_pct * dt_s, -80.0, 160.0)",
        "self.trim_rpm + 3.0 * self.error_pct * dt_s",
    ),
    "sign": ("obs.impurity_pct - 1.8", "1.8 - obs.impurity_pct"),
    "unit": ("math.radians(self.pitch_deg)", "self.pitch_deg"),
    "stale data": ("0.0 if self.blind else", "self.error_pct if self.blind else"),
    "NaN": (
        "if obs.moisture_pct is not None:\n            self.moisture_pct += 0.1 * (obs.moisture_pct -",
        "if True:\n            self.moisture_pct += 0.1 * ((obs.moisture_pct or math.nan) -",
    ),
    "missing reading": ("if obs.pitch_deg is not None:", "if True:"),
    "no rate limit": ("return obs.toward(", "return self.start if self.blind else obs.toward("),
    "latched fault": (
        "self.blind = obs.impurity_pct is None",
        "self.blind = obs.impurity_pct is None or (self.blind and obs.t_s > 20)",
    ),
    "unstable filter": ("0.1 * (obs.grain_flow_kg_s -", "2.0 * (obs.grain_flow_kg_s -"),
    "unseeded dither": ("fan_rpm=fan_rpm,", "fan_rpm=fan_rpm + random.uniform(-3, 3),"),
}


def hunt(name: str, folder: Path, budget: int, seed: int) -> list[object]:
    folder.mkdir(parents=True)
    old, new = BUGS.get(name, ("class ", "class "))
    assert SOUND.count(old) == 1
    (folder / "controller.py").write_text(SOUND.replace(old, new))
    (folder / "anywhere.yaml").write_text("controller: controller.py:Controller\n")
    words = f"falsify anywhere.yaml --budget {budget} --seed {seed} --jobs 1 --out out".split()
    done = subprocess.run([*CLI, *words], cwd=folder, capture_output=True)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr.decode())
    results = json.loads((folder / "out/results.json").read_text())
    found = results["falsify"]
    if not found["counterexample"]:
        return [name, f"none in {len(results['runs'])}"]
    scenario = Scenario.load(folder / "out" / found["counterexample"])
    how = "error" if found["result"]["error"] else scenario.require[0].text.partition(":")[0]
    total = len(results["runs"]) + found["shrink_runs"]
    checks = [found["confirmed_with_pixels"], found["oracle_passes"]]
    return [name, found["first_failure_run"], total, how, len(scenario.faults), scenario.duration_s, *checks]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=[*BUGS, "no bug"], default=[*BUGS, "no bug"])
    parser.add_argument("--out", type=Path, help="A new folder in which to keep each hunt.")
    options = parser.parse_args()
    headings = [
        "bug",
        "found at run",
        "with shrinking",
        "by",
        "faults",
        "seconds",
        "with pixels",
        "oracle passes",
    ]
    print("".join(f"{cell:<16}" for cell in headings))
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            row = hunt(name, (options.out or Path(scratch)) / name, options.budget, options.seed)
            print("".join(f"{cell!s:<16}" for cell in row), flush=True)


if __name__ == "__main__":
    main()
