"""The executor for `--live`: one run at a time, in this process, each on the page."""

from __future__ import annotations

import os
import sys
import threading
import webbrowser
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from harvest_hil.errors import InputError
from harvest_hil.harness.benches.lockstep import SimBench
from harvest_hil.harness.benches.rig import Bench
from harvest_hil.harness.benches.turns import Turns
from harvest_hil.harness.executor import Progress
from harvest_hil.harness.jobs import Done, Job, Watch
from harvest_hil.harness.live.pace import Pace
from harvest_hil.harness.live.pilot import Pilot
from harvest_hil.harness.runner import Run
from harvest_hil.harness.scenario import Scenario
from harvest_hil.stack.live.board import Board, Heading
from harvest_hil.stack.live.server import LivePage
from harvest_hil.stack.record import Record

WAIT_S = 15.0
"""For a browser that we started to open the page, before a simulation goes on without one."""


class Showing:
    def __init__(self, page: LivePage, bench: Bench, speed: float | None, say: Callable[[str], None]) -> None:
        if speed is not None and not bench.lockstep:
            raise InputError(f"bench {bench.name} runs on the wall clock, and so takes no --speed")
        self._page, self._bench, self._say = page, bench, say
        self._pace = Pace(page.opened, speed)
        self._speed, self._invited = speed, False
        self._edited: dict[str | None, Scenario] = {}

    def run(
        self, jobs: Iterable[tuple[int, Job]], folder: Path, progress: Progress
    ) -> Generator[tuple[int, Done], None, None]:
        turns = Turns(self._bench, partial(self._attend, folder))
        for index, done in turns.run(sorted(jobs, key=lambda each: each[0]), folder, progress):
            result = done.result
            self._page.note(": ".join([result.title, *result.problems()[:1]]), result.verdict)
            yield index, done

    def close(self) -> None:
        """The page is its owner's to close."""

    def as_run(self, job: Job) -> Job:
        """With what was done on the page."""
        return replace(job, scenario=self._edited.get(job.stem, job.scenario))

    @contextmanager
    def _attend(self, folder: Path, job: Job, run: Run) -> Iterator[Watch]:
        board = _board(job, run)
        if not isinstance(self._bench, SimBench):
            self._page.show(board)
            yield board.add
            return
        pace = self._pace
        pilot = Pilot(run.rig, self._bench, job.camera, pace, folder / str(job.stem))

        def watch(record: Record) -> None:
            board.add(record)
            pace.hold(record.inputs.t_s, board.take_scene)

        pace.begin()
        self._page.show(board, pilot)
        try:
            if not (self._invited or self._page.opened.is_set()):
                self._invite()
            yield watch
        finally:
            pace.end()
            board.take_scene()
            if pilot.edited:
                self._edited[job.stem] = run.rig.scenario
                self._keep(pilot)

    def _invite(self) -> None:
        """A run waits only for a page that is on its way."""
        self._invited = True
        if _at_a_desktop():
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=(self._page.url,), daemon=True).start()
            if self._speed is None:
                self._page.opened.wait(WAIT_S)
        if self._pace.paused:
            self._say("Paused. Press Resume on the page.")
        elif self._speed is None and not self._page.opened.is_set():
            self._say("Going flat out until the page is opened. To start paused, add --speed 0.")

    def _keep(self, pilot: Pilot) -> None:
        try:
            pilot.save()
            words = f"What was done on the page is saved. To repeat it: {pilot.command}"
        except InputError as error:  # The run's results still count, and its report has the scenario.
            words = f"Error: {error}"
        self._say(words)
        self._page.note(words)


def _at_a_desktop() -> bool:
    """Elsewhere `webbrowser` would give the terminal to a text browser, or a script would raise a window."""
    return sys.stderr.isatty() and any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def _board(job: Job, run: Run) -> Board:
    scenario = job.scenario
    facts = {scenario.UNDER_TEST: scenario.controller_label, "seed": str(scenario.seed)}
    bounds = ((each.signal, bound) for each in scenario.require for bound in (each.min, each.max))
    heading = Heading(
        scenario.name,
        {**facts, "bench": job.bench, "camera": job.camera},
        scenario.duration_s,
        scenario.ROW_S,
        [(signal, bound) for signal, bound in bounds if bound is not None],
    )
    view = scenario.live_view(run.scorer, run.simulated)
    board = Board(heading, run.rig.plan, view, run.trace.names, pixels=job.camera == "pixels")
    run.trace.tap = board.add_row
    return board
