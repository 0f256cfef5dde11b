"""A run turned inside out: it waits at each control step for its caller to give the settings."""

from __future__ import annotations

import threading
from contextlib import closing
from queue import SimpleQueue

from harvest_hil.harness.harvest.scenario import HarvestScenario
from harvest_hil.harness.runner import Outcome, Run
from harvest_hil.stack.control.interface import Observation, Settings


class _Abandoned(BaseException):
    """Not an `Exception`, which the stack would report as the controller's."""


class Episode:
    """The run has a thread only to keep its place. It and the caller never run at the same time."""

    def __init__(self, scenario: HarvestScenario, bench: str, camera: str) -> None:
        self._run = Run(scenario, bench, camera, controller=self)
        self._cost = scenario.plan().cost
        self._settings: SimpleQueue[Settings | None] = SimpleQueue()
        self._news: SimpleQueue[Observation | Outcome | Exception] = SimpleQueue()
        self._thread = threading.Thread(target=self._play, daemon=True)
        self._counted_s = 0
        self.cost_pct_s = 0.0
        """The true cost, summed over the seconds so far."""

    def begin(self) -> Observation | Outcome:
        self._thread.start()
        return self._wait()

    def answer(self, settings: Settings) -> Observation | Outcome:
        self._settings.put(settings)
        return self._wait()

    def abandon(self) -> None:
        self._settings.put(None)
        self._thread.join()

    def step(self, obs: Observation) -> Settings:
        """The stack calls this, as its controller."""
        self._count(obs.t_s)
        self._news.put(obs)
        if (settings := self._settings.get()) is None:
            raise _Abandoned
        return settings

    def _wait(self) -> Observation | Outcome:
        if isinstance(news := self._news.get(), Exception):
            raise news
        return news

    def _play(self) -> None:
        try:
            with closing(self._run.steps()) as steps:
                for record in steps:
                    self._count(record.inputs.t_s)
            self._count(self._run.rig.scenario.duration_s)
            self._news.put(self._run.outcome())
        except _Abandoned:
            pass
        except Exception as error:
            self._news.put(error)

    def _count(self, t_s: float) -> None:
        if seconds := int(t_s) - self._counted_s:
            truth = self._run.rig.world.truth()
            self.cost_pct_s += seconds * self._cost.of(truth["loss_pct"], truth["impurity_pct"])
            self._counted_s += seconds
