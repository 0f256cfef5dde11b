"""A harvest run's metrics."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from harvest_hil.harness.harvest.effort import loss_kg_ha, settling_s, travel_pct_min
from harvest_hil.harness.harvest.gallery import Gallery
from harvest_hil.harness.kind import Picture, Scorer
from harvest_hil.harness.trace import Trace, mean_of
from harvest_hil.stack.perception.measurement import Measurement, impurity_pct
from harvest_hil.stack.record import Record

if TYPE_CHECKING:
    from harvest_hil.harness.harvest.scenario import HarvestScenario


class HarvestScorer(Scorer):
    def __init__(self, scenario: HarvestScenario, illustrate: bool) -> None:
        self._scenario = scenario
        self._gallery = Gallery() if illustrate else None
        self._captures = self._frames = self._accepted = 0
        self._grain_px = self._weighted_px = self._sum = self._squares = 0.0

    def amend(self, scenario: HarvestScenario) -> None:
        self._scenario = scenario

    def add(self, record: Record) -> None:
        for result in record.inputs.results:
            if self._captures > 1:
                self._count(result.value)
                if self._gallery:
                    self._gallery.consider(result)
        # The first photo belongs to the self-test.
        self._captures += record.outputs.capture
        if self._gallery:
            self._gallery.hold(record)

    def metrics(self, trace: Trace) -> dict[str, float | None]:
        scenario, plan, n = self._scenario, self._scenario.plan(), self._accepted
        spans = {a.signal: a.high - a.low for a in plan.devices.actuators.values() if a.signal in trace}
        lost_kg_ha = loss_kg_ha(trace, scenario.nominal_machine.header_m)
        variance = (self._squares - self._sum**2 / n) / (n - 1) if n > 1 else 0.0
        return {
            **{name: trace.mean(name) for name in ("impurity_pct", "loss_pct", "tailings_pct")},
            "cost_pct": mean_of(plan.cost.of(trace["loss_pct"], np.nan_to_num(trace["impurity_pct"]))),
            "measured_impurity_pct": impurity_pct(self._grain_px, self._weighted_px, 1.0) if n else None,
            "measured_impurity_cv": math.sqrt(max(variance, 0)) * n / self._sum
            if n > 1 and self._sum
            else None,
            "frames": self._frames,
            "frames_rejected": self._frames - n,
            "over_limit_pct": mean_of(100 * np.heaviside(trace["impurity_pct"] - plan.cost.limit_pct, 0)),
            "settling_s": settling_s(trace, scenario.disturbed_s),
            "travel_pct_min": travel_pct_min(trace, spans),
            "loss_kg_ha": lost_kg_ha,
            "loss_money_ha": lost_kg_ha and lost_kg_ha / 1000 * scenario.cost.price_per_t,
        }

    def pictures(self) -> list[Picture]:
        return self._gallery.pictures(self._scenario.plan()) if self._gallery else []

    def _count(self, seen: Measurement) -> None:
        self._frames += 1
        if (rate := seen.impurity_pct) is not None:
            self._accepted += 1
            self._grain_px += seen.grain_px
            self._weighted_px += seen.pixel_weight * seen.impurity_px
            self._sum += rate
            self._squares += rate * rate
