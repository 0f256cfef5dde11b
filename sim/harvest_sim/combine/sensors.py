"""The machine's sensors: a sample a second, late and noisy."""

from __future__ import annotations

import math
from collections import deque

from harvest_sim.combine.flow import Flow
from harvest_sim.combine.fractions import REFERENCE_MOISTURE_PCT
from harvest_sim.combine.intake import Intake
from harvest_sim.combine.machine import Machine
from harvest_sim.noise import Noise

SAMPLE_S = 1.0
SIGNALS = {
    "loss_sensor": ("loss_hits_s",),
    "tailings": ("tailings_kg_s",),
    "yield": ("grain_flow_kg_s",),
    "moisture": ("moisture_pct",),
    "tilt": ("pitch_deg", "roll_deg"),
    "speed": ("speed_kmh",),
}


class Sensors:
    def __init__(self, machine: Machine, seed: int, noise: bool) -> None:
        self._plate, self._noisy = machine.loss_sensor, noise
        self._impacts = Noise(seed, "sensor/impacts")
        self._devices = {
            device: (
                round(spec.delay_s / SAMPLE_S),
                spec,
                [(signal, Noise(seed, f"sensor/{signal}")) for signal in SIGNALS[device]],
            )
            for device, spec in machine.sensors.items()
        }
        depth = 1 + max((late for late, _, _ in self._devices.values()), default=0)
        self._samples: deque[dict[str, float]] = deque(maxlen=depth)
        self._number = -1

    def sample(self, intake: Intake, flow: Flow) -> None:
        plate, report = self._plate, flow.report
        caught = plate.catch_share / (1 + (report.tail_blast_m_s / plate.overshoot_m_s) ** 2)
        caught *= math.exp(-plate.damp_per_pct * (flow.load.moisture_pct - REFERENCE_MOISTURE_PCT))
        self._number += 1
        self._samples.appendleft(
            {
                "loss_hits_s": caught * report.lost_kernels_s
                + plate.false_hits_per_kg * report.lost_mog_kg_s,
                "tailings_kg_s": report.tailings_kg_s,
                "grain_flow_kg_s": sum(flow.tank_kg_s),
                "moisture_pct": flow.tank_moisture_pct,
                "pitch_deg": intake.load.pitch_deg,
                "roll_deg": intake.load.roll_deg,
                "speed_kmh": intake.speed_kmh,
            }
        )

    def read(self, device: str) -> dict[str, float]:
        late, spec, signals = self._devices[device]
        # Before the run the machine was in the steady flow of its first sample.
        true = self._samples[min(late, self._number)]
        reading = {}
        for signal, noise in signals:
            value = true[signal]
            if self._noisy:
                value += (spec.noise + spec.noise_share * abs(value)) * noise.normal(self._number)
                if value < 0 and device != "tilt":
                    value = 0.0
            reading[signal] = self._count(value) if device == "loss_sensor" else value
        return reading

    def _count(self, impacts_s: float) -> float:
        """The plate is deaf for its dead time after each hit that it counts."""
        if self._noisy:
            impacts_s = self._impacts.poisson(self._number, impacts_s * SAMPLE_S) / SAMPLE_S
        hits_s = impacts_s / (1 + impacts_s * self._plate.dead_time_s)
        return round(hits_s * SAMPLE_S) / SAMPLE_S if self._noisy else hits_s
