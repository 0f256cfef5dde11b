"""Times every command and the Python API, each beside its floor, and prints Markdown tables.

make bench                                  the usual rows, in under 7 minutes on two idle cores
make bench BENCH="measure run/surrogate"    the rows whose names begin so
make bench BENCH="--slow --cold"            the slow rows too, and a cold start of every small row

A cold start has a fresh copy of our packages, so no bytecode and no compiled code, and empty user caches.
After a change to compiled code, the first run spends up to two minutes more on warming up.
It exits with 1 if a row could not be timed. A missed target is marked, and is no error.
"""

import argparse
import compileall
import os
import shlex
import shutil
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from bench_rows import HERE, INPUTS, ROWS, TARGETS
from stopwatch import CLI, Failed, Taken, timed

PACKAGES = [Path(find_spec(f"harvest_{name}").origin).parent for name in ("hil", "sim", "stubs", "models")]
UNSET = (
    "PYTHONDONTWRITEBYTECODE",
    "NUMBA_CACHE_DIR",
    "MPLCONFIGDIR",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
)
"""What a shell may have set that a new user's would not."""
PROGRAMS = {
    "harvest-hil": CLI,
    "python": [sys.executable],
    "part": [sys.executable, str(HERE / "bench_parts.py")],
}


class Bench:
    def __init__(self, folder):
        self._folder = folder
        self._env = {name: value for name, value in os.environ.items() if name not in UNSET}
        self._made, self._floors = set(), {}

    def time(self, row):
        """The row's own figures and its floor's."""
        self._make(row.needs)
        if row.cold:
            with tempfile.TemporaryDirectory() as fresh:
                ours = self._run(row.command, self._cold(Path(fresh)))
        else:
            tries = [self._run(row.command) for _ in range(row.repeats)]
            ours = sorted(tries)[(len(tries) - 1) // 2]
        if row.floor.command not in self._floors:
            self._floors[row.floor.command] = self._run(row.floor.command)
        return ours, self._floors[row.floor.command]

    def _make(self, names):
        for name in names:
            if name not in self._made:
                needs, *commands = INPUTS[name]
                self._make(needs)
                for command in commands:
                    self._run(command)
                self._made.add(name)

    def _run(self, command, env=None):
        shutil.rmtree(self._folder / "out", ignore_errors=True)
        program, *words = shlex.split(command)
        taken = timed([*PROGRAMS[program], *words], self._folder, env or self._env, codes=(0, 1))
        # A part that times itself leaves out its own start-up.
        if taken.output.startswith("took "):
            wall_s, cpu_s = map(float, taken.output.split()[1:3])
            return Taken(wall_s, cpu_s, taken.peak_mb)
        return taken

    def _cold(self, fresh):
        for source in PACKAGES:
            shutil.copytree(source, fresh / source.name, ignore=shutil.ignore_patterns("__pycache__"))
        return {**self._env, "PYTHONPATH": str(fresh), "XDG_CACHE_HOME": str(fresh / "cache")}


def choose(options):
    """A name takes in slow rows only with --slow, unless it is their whole name."""
    rows = []
    for row in ROWS:
        if options.cold and row.name.endswith("/small"):
            rows.append(row.started_cold())
        rows.append(row)
    chosen = [
        row
        for row in rows
        if row.name in options.rows
        or (row.name.startswith(tuple(options.rows or [""])) and (options.slow or not row.slow))
    ]
    return list({row.name: row for row in chosen}.values())


def line(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def seconds(value):
    return f"{value:.2f}" if value < 10 else f"{value:.1f}"


def time_rows(rows):
    line("Row", "Input", "Wall s", "CPU s", "Peak MB", "Floor", "Its wall s")
    print("|---|---|--:|--:|--:|---|--:|")
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        for row in rows:
            try:
                ours, floor = bench.time(row)
            except Failed as error:
                print(error, file=sys.stderr)
                line(f"`{row.name}`", row.input, "**failed**", "", "", "", "")
                continue
            times[row.name] = ours
            figures = (seconds(ours.wall_s), seconds(ours.cpu_s), f"{ours.peak_mb:.0f}")
            line(f"`{row.name}`", row.input, *figures, row.floor.text, seconds(floor.wall_s))
    return times


def judge_targets(times):
    targets = [target for target in TARGETS if times.keys() >= set(target.rows)]
    if targets:
        print()
        line("Target", "Measured", "Limit", "Verdict")
        print("|---|--:|--:|---|")
    for target in targets:
        value = target.figure(*(times[name] for name in target.rows))
        met = value <= target.most if target.most else value >= target.least
        limit = f"at most {target.most:,g}" if target.most else f"at least {target.least:,g}"
        shown = f"{value:,.0f}" if value >= 100 else seconds(value)
        line(target.text, shown, limit, "met" if met else "**missed**")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", help="names of rows, or their beginnings")
    parser.add_argument("--slow", action="store_true", help="add the slow rows")
    parser.add_argument("--cold", action="store_true", help="add a cold start of every small row")
    parser.add_argument("--list", action="store_true", help="give the chosen rows' commands, and run none")
    options = parser.parse_args()
    rows = choose(options)
    if unknown := [name for name in options.rows if not any(row.name.startswith(name) for row in rows)]:
        parser.error(f"no row's name begins with {unknown[0]}; see --list --slow")
    if options.list:
        for row in rows:
            print(f"{row.name:30}{row.command}")
        return 0
    began_s, load = time.perf_counter(), os.getloadavg()[0]
    for package in PACKAGES:
        compileall.compile_dir(package, quiet=1)
    times = time_rows(rows)
    judge_targets(times)
    print(f"\nIt took {time.perf_counter() - began_s:.0f} s. The load average was {load:.1f} at the start.")
    return int(len(times) < len(rows))


if __name__ == "__main__":
    sys.exit(main())
