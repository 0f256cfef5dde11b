"""Shares rows out among processes. Any number of commands may work on one folder."""

from __future__ import annotations

import json
import multiprocessing
import os
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from multiprocessing.connection import wait
from pathlib import Path

from benchmarks.papers.plan import Row, Setup
from filelock import FileLock, Timeout

AGAIN = 3
"""A worker's exit code after a row has failed. CUDA may be unusable in that process from then on."""

Measure = Callable[[Row, Setup], dict]


def measure_row(row: Row, setup: Setup) -> dict:
    from benchmarks.papers.measuring import measure  # Deferred: only workers need torch.

    return measure(row, setup)


def run_rows(
    rows: Sequence[Row],
    setup: Setup,
    workers: int,
    minutes: float | None,
    scratch: Path,
    measure: Measure = measure_row,
) -> list[Row]:
    """Returns the rows that failed. `scratch` notes each attempt, so that none is repeated for ever."""
    (setup.out / ".locks").mkdir(parents=True, exist_ok=True)
    end_s = time.monotonic() + 60 * minutes if minutes else None

    def start() -> multiprocessing.Process:
        process = multiprocessing.get_context("spawn").Process(
            target=_work, args=(rows, setup, scratch, measure)
        )
        process.start()
        return process

    running, cut_short = [start() for _ in range(workers)], []
    try:
        while running and (end_s is None or time.monotonic() < end_s):
            ended = wait([each.sentinel for each in running], end_s and end_s - time.monotonic())
            for process in [each for each in running if each.sentinel in ended]:
                process.join()
                running.remove(process)
                if process.exitcode and (name := _last_row(scratch, process.pid)):
                    if process.exitcode != AGAIN:
                        print(f"FAILED {name}: its process ended with code {process.exitcode}", flush=True)
                    running.append(start())
                elif process.exitcode:
                    raise RuntimeError(f"a worker ended with code {process.exitcode} before its first row")
    finally:
        for process in running:
            process.kill()
            process.join()
            cut_short.append(_last_row(scratch, process.pid))
    left = [row for row in rows if not setup.result(row).exists()]
    failed = [row for row in left if _attempts(scratch, row) > cut_short.count(row.name)]
    print(f"{len(rows) - len(left)} of {len(rows)} rows are done, and {len(failed)} failed.")
    for row in failed:
        print(f"FAILED {row.name}")
    return failed


def _last_row(scratch: Path, pid: int | None) -> str | None:
    note = scratch / f"worker-{pid}"
    return note.read_text() if note.exists() else None


def _attempts(scratch: Path, row: Row) -> int:
    return len(list(scratch.glob(f"{row.name}.attempt-*")))


def _work(rows: Sequence[Row], setup: Setup, scratch: Path, measure: Measure) -> None:
    for row in rows:
        with suppress(Timeout), FileLock(setup.out / ".locks" / row.name, timeout=0):
            # A step that cannot be recorded as a CUDA graph does the same sums without one.
            attempt, allowed = _attempts(scratch, row), 2 if setup.device == "cuda" and not setup.eager else 1
            if setup.result(row).exists() or attempt >= allowed:
                continue
            (scratch / f"{row.name}.attempt-{attempt}").touch()
            (scratch / f"worker-{os.getpid()}").write_text(row.name)
            began_s = time.monotonic()
            try:
                result = measure(row, replace(setup, eager=True) if attempt else setup)
            except Exception:
                then = ", and will be tried without CUDA graphs" if attempt + 1 < allowed else ""
                print(f"FAILED {row.name}{then}:\n{traceback.format_exc(-8)[-2500:]}", flush=True)
                sys.exit(AGAIN)
            draft = setup.result(row).with_suffix(".part")
            draft.write_text(json.dumps(asdict(row) | result, indent=1))
            draft.replace(setup.result(row))
            print(f"{row.name:<48}{time.monotonic() - began_s:4.0f} s  {_summary(result)}", flush=True)


def _summary(result: dict) -> str:
    shown = {key: result[key] for key in ("step_ms", "ms", "eager_ms") if key in result}
    shown |= dict(list(result.get("scores", {}).items())[:2])
    return ", ".join(f"{key} {value:.3g}" for key, value in shown.items())
