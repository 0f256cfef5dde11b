"""The way from the intake to the tank, step by step."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from harvest_sim.combine import shoe
from harvest_sim.combine.delay import DelayLines
from harvest_sim.combine.fractions import FRACTIONS, HEAD
from harvest_sim.combine.machine import Machine
from harvest_sim.combine.steady import Load, Steady, outcome, settle, steady
from harvest_sim.imaging.exposure import Mix

# The delay lines: `Load` without its slopes, the tailings, the clean stream, its moisture, and the report.
_THRESHED = slice(0, 4)
_RETURNS = slice(_THRESHED.stop, _THRESHED.stop + len(FRACTIONS))
_CLEAN = slice(_RETURNS.stop, _RETURNS.stop + HEAD)
_SHOE_MOISTURE, _TANK_MOISTURE = _THRESHED.stop - 1, _CLEAN.stop
_REPORT = slice(_TANK_MOISTURE + 1, None)
_NO_PASS = shoe.Pass._make([0.0] * len(shoe.Pass._fields))


class Flow(Protocol):
    tank_kg_s: Sequence[float]
    """The stream that enters the tank, in the order of `Mix`."""
    tank_moisture_pct: float
    report: shoe.Pass
    load: Load
    """What is reaching the shoe."""

    def step(self, load: Load, settings: Sequence[float]) -> None: ...

    def steady(self, settings: Mapping[str, float]) -> Steady: ...

    def mass_balance_error(self) -> float: ...


class ShoeFlow:
    """Thresher, shoe, tailings return and clean-grain elevator. It starts in steady flow."""

    def __init__(self, machine: Machine, step_s: float, load: Load, settings: Sequence[float]) -> None:
        self._machine, self._step_s = machine, step_s
        thresher, elevators = machine.thresher, machine.elevators
        self._constants = shoe.constants(thresher, machine.shoe, elevators)
        start, tailings = settle(machine, load, settings)
        self.tank_kg_s, self.tank_moisture_pct = start.tank_kg_s, load.moisture_pct
        self.report, self.load = start.shoe, load

        half_dwell_s = machine.shoe.dwell_s / 2
        groups: tuple[tuple[float, float, Sequence[float]], ...] = (
            (thresher.delay_s, thresher.lag_s, list(load)[_THRESHED]),
            (elevators.return_delay_s, 0.0, tailings.tolist()),
            (elevators.clean_delay_s, elevators.clean_lag_s, (*start.tank_kg_s, load.moisture_pct)),
            (half_dwell_s, half_dwell_s, start.shoe),
        )
        self._lines = lines = DelayLines(
            [(delay_s, lag_s, flow) for delay_s, lag_s, flows in groups for flow in flows], step_s
        )
        self._inputs = np.empty(len(load) + len(settings))
        self._arguments = (
            self._inputs[: len(load)],
            self._inputs[len(load) :],
            lines.leaving[_RETURNS],
            lines.entering[_CLEAN],
            lines.entering[_RETURNS],
            lines.entering[_REPORT],
        )
        self._entered_kg, self._left_kg = self._held_kg(), 0.0

    def step(self, load: Load, settings: Sequence[float]) -> None:
        lines = self._lines
        lines.advance()
        arrived = lines.leaving.tolist()
        lines.entering[_THRESHED] = load[_THRESHED]
        lines.entering[_TANK_MOISTURE] = arrived[_SHOE_MOISTURE]
        # A slope acts on the shoe at once; everything else has come through the thresher.
        self.load = Load._make((*arrived[_THRESHED], load.pitch_deg, load.roll_deg))
        self._inputs[:] = (*self.load, *settings)
        shoe.step(self._constants, FRACTIONS, *self._arguments)
        self.report = report = shoe.Pass._make(arrived[_REPORT])
        self.tank_kg_s, self.tank_moisture_pct = arrived[_CLEAN], arrived[_TANK_MOISTURE]
        self._entered_kg += self._step_s * (load.grain_kg_s + load.mog_kg_s + load.green_kg_s)
        self._left_kg += self._step_s * (sum(self.tank_kg_s) + report.lost_grain_kg_s + report.lost_mog_kg_s)

    def steady(self, settings: Mapping[str, float]) -> Steady:
        return steady(self._machine, self.load, settings)

    def mass_balance_error(self) -> float:
        unaccounted_kg = abs(self._entered_kg - self._left_kg - self._held_kg())
        return unaccounted_kg / self._entered_kg if self._entered_kg else unaccounted_kg

    def _held_kg(self) -> float:
        held = self._lines.held().tolist()
        falling = shoe.Pass._make(held[_REPORT])
        carried = [*held[:_SHOE_MOISTURE], *held[_RETURNS], *held[_CLEAN]]
        return sum(carried) + falling.lost_grain_kg_s + falling.lost_mog_kg_s


class BatchFlow:
    """No shoe and no store: what is put in is what passes the sampler."""

    def __init__(self, load: Load) -> None:
        self.step(load, ())

    def step(self, load: Load, settings: Sequence[float]) -> None:
        flow = load.grain_kg_s + load.mog_kg_s
        mix = Mix.typical(100 * load.mog_kg_s / flow if flow else 0.0)
        self.tank_kg_s: Sequence[float] = [flow * share for share in vars(mix).values()]
        self.tank_moisture_pct, self.report, self.load = load.moisture_pct, _NO_PASS, load

    def steady(self, settings: Mapping[str, float]) -> Steady:
        return outcome(self.tank_kg_s, self.report)

    def mass_balance_error(self) -> float:
        flow = self.load.grain_kg_s + self.load.mog_kg_s
        return abs(sum(self.tank_kg_s) - flow) / flow if flow else 0.0
