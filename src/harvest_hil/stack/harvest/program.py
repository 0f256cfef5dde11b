"""One step of the harvest stack: take in frames, run the sampler, ask the controller."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real

from harvest_hil.errors import RunError
from harvest_hil.stack.control.interface import (
    DEVICE_OF,
    PERIOD_S,
    Controller,
    Cost,
    DataSheet,
    Limit,
    Observation,
    Settings,
)
from harvest_hil.stack.control.loader import blame
from harvest_hil.stack.devices import Devices
from harvest_hil.stack.harvest.sampler import Sampler
from harvest_hil.stack.perception.pool import Estimate, RollingPool
from harvest_hil.stack.program import Decision
from harvest_hil.stack.record import Inputs, Result

SIGNALS = (
    "measured_impurity_pct",
    "measured_impurity_low_pct",
    "measured_impurity_high_pct",
    "frame_impurity_pct",
    "frames",
    "frames_rejected",
    "impurity_warning",
    "holding",
)
SENSED = (
    "loss_hits_s",
    "tailings_kg_s",
    "grain_flow_kg_s",
    "moisture_pct",
    "pitch_deg",
    "roll_deg",
    "speed_kmh",
)
BLIND_AFTER_CYCLES = 3
"""Sampler cycles with no accepted frame after which the estimate is withdrawn."""


class HarvestProgram:
    def __init__(
        self, controller: Controller, devices: Devices, start: Settings, cost: Cost, machine: DataSheet
    ) -> None:
        self._controller = controller
        self._start = vars(start)
        self._cost = cost
        self._machine = machine
        self._by_mass = False
        self._moved = {field: name for field, name in DEVICE_OF.items() if name in devices.actuators}
        specs = {field: devices.actuators[name] for field, name in self._moved.items()}
        self._limits = {field: Limit(spec.low, spec.high, spec.rate_per_s) for field, spec in specs.items()}
        self._read_as = {field: spec.signal for field, spec in specs.items()}
        self._sampler = Sampler()
        self._pool = RollingPool()
        self._estimate: Estimate | None = None
        self._frame_pct: float | None = None
        self._unseen_pct: float | None = None
        self._frames = self._rejected = self._good_cycle = 0
        self._last_reason = "no result"
        self._holding = False
        self._tested = False
        self._control_s = 0.0
        self._faults: Mapping[str, str] = {}
        self._signals: Mapping[str, float | None] = {}

    def step(self, inputs: Inputs, ready: Mapping[str, float]) -> Decision:
        t_s = inputs.t_s
        wanted: dict[str, float] = {}
        # The self-test's photo shows that the camera answers. It is of old grain, so it is not counted.
        capture, self._tested = not self._tested, True
        for result in inputs.results:
            if self._sampler.cycles:
                self._take_in(result)
        if t_s >= self._sampler.wake_s:
            gate, expose = self._sampler.step(t_s, "gate" in ready, inputs.readings.get("grain_flow_kg_s"))
            capture |= expose
            if gate is not None:
                wanted["gate"] = gate
        if t_s >= self._control_s:
            self._control_s = (math.floor(t_s / PERIOD_S) + 1) * PERIOD_S
            self._check_sight("gate" in ready)
            # A controller that is not stepped cannot wind up while an actuator is away.
            self._holding = not ready.keys() >= set(self._moved.values())
            if not self._holding:
                wanted.update(self._control(inputs, ready))
            self._unseen_pct = None
            self._signals = self._report()
        wake_s = min(self._sampler.wake_s, self._control_s)
        return Decision(wanted, capture, self._signals, self._faults, wake_s)

    def _take_in(self, result: Result) -> None:
        self._frames += 1
        if result.value.accepted:
            self._good_cycle = self._sampler.cycles
            self._frame_pct = self._unseen_pct = result.value.impurity_pct
            # Only a reading that is already a mass needs no pixel weight.
            self._by_mass = result.value.pixel_weight == 1
            self._estimate = self._pool.add(result.frame_t_s, result.value)
        else:
            self._rejected += 1
            self._last_reason = f"frames are rejected as {result.value.reason}"

    def _check_sight(self, sampling: bool) -> None:
        # The newest cycle's result may still be on its way.
        blind = self._sampler.cycles - 1 - self._good_cycle >= BLIND_AFTER_CYCLES
        self._faults = {"camera": self._last_reason} if blind else {}
        if blind or not sampling:
            self._estimate = self._frame_pct = None

    def _control(self, inputs: Inputs, ready: Mapping[str, float]) -> dict[str, float]:
        readings, estimate = inputs.readings, self._estimate
        commanded = self._settings({f: ready[name] for f, name in self._moved.items()})
        positions = self._settings({f: readings[name] for f, name in self._read_as.items()})
        obs = Observation(
            inputs.t_s,
            commanded,
            positions,
            self._limits,
            self._cost,
            *(_bounds(estimate)),
            self._unseen_pct,
            **{name: readings.get(name) for name in SENSED},
            machine=self._machine,
            impurity_by_mass=self._by_mass,
        )
        try:
            settings = self._controller.step(obs)
        except (Exception, SystemExit) as error:
            raise RunError(f"the controller raised at {inputs.t_s:g} s: {blame(error)}") from error
        return {} if settings is commanded else self._targets(settings, inputs.t_s)

    def _settings(self, moved: Mapping[str, float | None]) -> Settings:
        values = {**self._start, **moved}
        for field, link in self._machine.links.items():
            values[field] = link.ratio * values[link.leader] + link.offset
        return Settings(**values)

    def _targets(self, settings: object, t_s: float) -> dict[str, float]:
        if not isinstance(settings, Settings):
            raise RunError(f"the controller returned {type(settings).__name__} at {t_s:g} s, not Settings")
        targets = {}
        for field, value in vars(settings).items():
            if value is None and field == "speed_kmh":
                continue
            if not (isinstance(value, float | Real) and math.isfinite(value)):
                raise RunError(f"the controller returned {field} = {value} at {t_s:g} s")
            if field in self._moved:
                targets[self._moved[field]] = float(value)
            elif field == "speed_kmh":
                raise RunError("the controller set speed_kmh, but the scenario has no machine.driven: true")
        return targets

    def _report(self) -> dict[str, float | None]:
        bounds = _bounds(self._estimate)
        warning = None if bounds[0] is None else float(bounds[0] > self._cost.limit_pct)
        values = (*bounds, self._frame_pct, self._frames, self._rejected, warning, float(self._holding))
        return dict(zip(SIGNALS, values, strict=True))


def _bounds(estimate: Estimate | None) -> tuple[float | None, float | None, float | None]:
    return (estimate.impurity_pct, estimate.low_pct, estimate.high_pct) if estimate else (None, None, None)
