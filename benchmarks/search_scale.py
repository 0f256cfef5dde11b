"""A sweep's speed on one worker and on several, and its memory and report as it grows.

python benchmarks/search_scale.py workers [--runs 100] [--jobs 2]     on a quiet machine
python benchmarks/search_scale.py memory [--runs 1000 10000]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from stopwatch import timed

SCENARIO = """
duration_s: {duration_s}
controller: rules
require:
  - {{signal: impurity_pct, stat: mean, max: 2.0}}
  - {{signal: loss_pct, stat: mean, max: 1.2}}
vary:
  crop.yield_t_ha: [4, 10]
  crop.moisture_pct: [10, 22]
  terrain.pitch_deg: [-8, 8]
  terrain.roll_deg: [-8, 8]
"""
# Runs the command, then prints the peak resident memory of it and of its largest worker, in kilobytes.
MEASURED = """
import resource
from harvest_hil.cli.main import main
try:
    main()
finally:
    print(*(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)))
"""


def sweep(runs: int, jobs: int, duration_s: float) -> tuple[float, list[float], float]:
    """Wall seconds, peak megabytes of the command and of a worker, and the report's megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "s.yaml").write_text(SCENARIO.format(duration_s=duration_s))
        words = f"sweep s.yaml --budget {runs} --jobs {jobs} --out out".split()
        taken = timed([sys.executable, "-c", MEASURED, *words], folder, codes=(0, 1))
        peaks = [int(word) / 1000 for word in taken.output.split()[-2:]]
        return taken.wall_s, peaks, Path(folder, "out/report.html").stat().st_size / 1e6


def workers(runs: int, jobs: int) -> None:
    fixed_s = sweep(1, 1, 1)[0]
    print(f"{runs} runs of 900 s. A sweep of one 1 s run, so start-up and the report, takes {fixed_s:.1f} s.")
    print(f"{'workers':>8}{'wall s':>8}{'speed':>7}{'less start-up':>15}")
    alone_s = None
    for count in (1, jobs):
        wall_s = sweep(runs, count, 900)[0]
        alone_s = alone_s or wall_s
        steady = (alone_s - fixed_s) / (wall_s - fixed_s)
        print(f"{count:>8}{wall_s:>8.1f}{alone_s / wall_s:>7.2f}{steady:>15.2f}")


def memory(sizes: list[int]) -> None:
    print(f"{'runs of 5 s':>12}{'command MB':>12}{'worker MB':>11}{'report MB':>11}")
    for runs in sizes:
        _, (command, worker), report = sweep(runs, 1, 5)
        print(f"{runs:>12}{command:>12.0f}{worker:>11.0f}{report:>11.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["workers", "memory"])
    parser.add_argument("--runs", type=int, nargs="+")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    if options.what == "workers":
        workers(options.runs[0] if options.runs else 100, options.jobs)
    else:
        memory(options.runs or [1000, 10_000])


if __name__ == "__main__":
    main()
