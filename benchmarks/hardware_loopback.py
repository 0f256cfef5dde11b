"""How late the stack's steps are on `loopback`, beside a bare sleep loop in another process at the same time.

python benchmarks/hardware_loopback.py [--seconds 600] [--record]
"""

import argparse
import multiprocessing
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from harvest_hil import Run, Scenario
from harvest_hil.harness.recording import Recorder

PERIOD_S = 0.25


def sleep_loop(pipe):
    seconds = pipe.recv()
    origin_s, late_s = time.monotonic(), []
    for tick in range(1, round(seconds / PERIOD_S)):
        time.sleep(max(0.0, origin_s + tick * PERIOD_S - time.monotonic()))
        late_s.append(time.monotonic() - origin_s - tick * PERIOD_S)
    pipe.send(late_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    pipe, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=sleep_loop, args=(theirs,), daemon=True).start()
    run, late_s = Run(Scenario.of(duration_s=options.seconds), "loopback"), []
    with ExitStack() as files:
        folder = Path(files.enter_context(tempfile.TemporaryDirectory()))
        recorder = options.record and files.enter_context(Recorder(folder / "run.mcap", run.rig.plan))

        def watch(record):
            if not late_s:
                pipe.send(options.seconds)
            late_s.append(record.late_s)
            if recorder:
                recorder.add(record)

        outcome = run.complete(watch)
    if not outcome.passed:
        raise SystemExit(repr(outcome))
    print(f"Lateness over {options.seconds} s (target: 99 % within 10 ms)")
    print(f"  {'':<12}{'ticks':>7}{'within 10 ms':>14}{'median ms':>11}{'p99 ms':>9}{'max ms':>9}")
    for name, times_s in (("loopback", late_s), ("sleep loop", pipe.recv())):
        ms = 1000 * np.array(times_s)
        median, p99, worst = np.percentile(ms, [50, 99, 100])
        print(f"  {name:<12}{len(ms):>7}{np.mean(ms <= 10):>14.2%}{median:>11.2f}{p99:>9.2f}{worst:>9.2f}")
    metrics, trace = outcome.metrics, outcome.trace
    dropped = trace["frames_dropped"][-1]
    print(
        f"  {metrics['frames']} frames, {metrics['frames_rejected']} rejected, {dropped:.0f}"
        f" dropped, oldest {np.nanmax(trace['frame_age_s']):.2f} s; {len(outcome.result.events)} fault events"
    )


if __name__ == "__main__":
    main()
