"""The whole machine as a SimPy process, with its servos, sensors and sampler."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Mapping
from functools import partial

import simpy

from harvest_sim.combine.flow import BatchFlow, Flow, ShoeFlow
from harvest_sim.combine.intake import Header, Intake, batch_intake, bench_intake
from harvest_sim.combine.machine import DEVICES, Machine
from harvest_sim.combine.sampler import Sampler
from harvest_sim.combine.sensors import SAMPLE_S, Sensors
from harvest_sim.combine.servo import Servo
from harvest_sim.combine.steady import Load, Steady, outcome
from harvest_sim.combine.supply import Batch, BenchFeed, Crop
from harvest_sim.imaging.exposure import Exposure
from harvest_sim.noise import Noise
from harvest_sim.ticks import TICKS_PER_S, ticks


class Combine:
    """It starts in steady flow, with the slot full, the gate shut and the light on.

    `noise` is that of the sensors and the servos' jitter; the field's is the crop's `patchiness`.
    With `driven`, ground speed follows the `drive` servo and not the crop's profile.
    """

    def __init__(
        self,
        env: simpy.Environment,
        machine: Machine,
        supply: Crop | BenchFeed | Batch,
        settings: Mapping[str, float],
        seed: int,
        *,
        noise: bool = True,
        driven: bool = False,
        step_s: float = 0.5,
    ) -> None:
        if not 0 < step_s <= SAMPLE_S or ticks(SAMPLE_S) % max(ticks(step_s), 1):
            raise ValueError(f"step_s must divide {SAMPLE_S:g} s, and {step_s} does not")
        for name in DEVICES:
            if not 0 <= settings[name] < math.inf:
                raise ValueError(f"{name} must be 0 or more, not {settings[name]}")
        self.machine, self._env = machine, env
        t_s = env.now / TICKS_PER_S
        start = {device: float(settings[name]) for name, device in DEVICES.items()}
        start |= {
            "gate": 0.0,
            "light": 1.0,
            "drive": supply.speed_kmh(t_s) if isinstance(supply, Crop) else 0.0,
        }
        self.servos = {
            device: Servo(env, spec, start[device], Noise(seed, f"jitter/{device}") if noise else None)
            for device, spec in machine.actuators.items()
        }
        self._positions = [self._reader(name, start) for name in DEVICES]

        self._take: Callable[[float], Intake]
        if isinstance(supply, Crop):
            self._take = Header(machine, supply, seed, t_s, self.servos["drive"].position if driven else None)
        elif isinstance(supply, BenchFeed):
            self._take = partial(bench_intake, supply)
        else:
            self._take = partial(batch_intake, supply)
        self._intake = self._take(t_s)
        self._flow: Flow
        if isinstance(supply, Batch):
            self._flow = BatchFlow(self._intake.load)
        else:
            self._flow = ShoeFlow(machine, step_s, self._intake.load, [read() for read in self._positions])

        self._sampler = Sampler(machine.slot, self.servos["gate"], seed, t_s, self._flow.tank_kg_s)
        self._sensors = Sensors(machine, seed, noise)
        self._sensors.sample(self._intake, self._flow)
        self._step_ticks = ticks(step_s)
        self._step_due, self._sample_due = env.now + self._step_ticks, env.now + ticks(SAMPLE_S)
        env.process(self._run())

    def sense(self, device: str) -> dict[str, float]:
        """The sensor's newest sample."""
        self._step_if_due()
        return self._sensors.read(device)

    def expose(self) -> Exposure:
        """What the camera would see now. Each call is a new shot."""
        self._step_if_due()
        return self._sampler.expose(self._env.now / TICKS_PER_S, self.servos["light"].position())

    def truth(self) -> dict[str, float]:
        """Feed, yield and moisture are at the header, loss and tailings at the shoe, the rest at the tank."""
        self._step_if_due()
        intake, flow = self._intake, self._flow
        now = outcome(flow.tank_kg_s, flow.report)
        truth = {
            "impurity_pct": now.impurity_pct,
            "loss_pct": now.loss_pct,
            "tailings_pct": now.tailings_pct,
            "feed_kg_s": intake.feed_kg_s,
            "grain_kg_s": intake.load.grain_kg_s,
            "tank_kg_s": sum(flow.tank_kg_s),
            "loss_kg_s": flow.report.lost_grain_kg_s,
            "broken_pct": now.broken_pct,
            "yield_t_ha": intake.yield_t_ha,
            "moisture_pct": intake.load.moisture_pct,
            "speed_kmh": intake.speed_kmh,
            "pitch_deg": intake.load.pitch_deg,
            "roll_deg": intake.load.roll_deg,
            "distance_m": intake.distance_m,
        }
        for name, read in zip(DEVICES, self._positions, strict=True):
            truth[name] = read()
        return truth

    def load(self) -> Load:
        """The conditions at the shoe now."""
        self._step_if_due()
        return self._flow.load

    def steady(self, settings: Mapping[str, float]) -> Steady:
        """Where these settings would settle if the conditions at the shoe stayed as they are."""
        self._step_if_due()
        return self._flow.steady(settings)

    def mass_balance_error(self) -> float:
        """The share of all mass sent to the shoe that is not in the tank, lost or on its way."""
        self._step_if_due()
        return self._flow.mass_balance_error()

    def _reader(self, name: str, start: Mapping[str, float]) -> Callable[[], float]:
        if link := self.machine.links.get(name):
            leader = self._reader(link.leader, start)
            # A leader that is a motor can stop, below its range.
            return lambda: max(0.0, link(leader()))
        device = DEVICES[name]
        return self.servos[device].position if device in self.servos else partial(float, start[device])

    def _run(self) -> Generator[simpy.Event, None, None]:
        while True:
            yield self._env.timeout(self._step_due - self._env.now)
            self._step_if_due()

    def _step_if_due(self) -> None:
        """Readers call this too, so that at a step's instant they see it whichever SimPy wakes first."""
        now = self._env.now
        if now < self._step_due:
            return
        self._step_due += self._step_ticks
        t_s = now / TICKS_PER_S
        self._intake = self._take(t_s)
        self._flow.step(self._intake.load, [read() for read in self._positions])
        self._sampler.pour(t_s, self._flow.tank_kg_s)
        if now >= self._sample_due:
            self._sample_due += ticks(SAMPLE_S)
            self._sensors.sample(self._intake, self._flow)
