"""Loss in per cent from the loss sensor, by one fixed gain, as a cab's loss monitor shows it."""

from __future__ import annotations

from harvest_hil.stack.control.conditions import EMPTY_LOAD
from harvest_hil.stack.control.interface import Observation

IMPACTS_PER_KG_PCT = 150.0
"""For each kilogram harvested and point of loss, at a catch of 1. Set once, in the reference crop."""


def impacts_s(hits_s: float, dead_s: float) -> float:
    """With those that came while the sensor was deaf."""
    return hits_s / max(1 - hits_s * dead_s, 0.1)


def loss_pct(obs: Observation) -> float | None:
    machine, flow_kg_s = obs.machine, obs.grain_flow_kg_s
    if not (obs.loss_hits_s and flow_kg_s and flow_kg_s >= EMPTY_LOAD * machine.rated_feed_kg_s):
        return None
    gain = IMPACTS_PER_KG_PCT * max(machine.loss_sensor_share, 0.02)
    return impacts_s(obs.loss_hits_s, machine.loss_sensor_dead_s) / flow_kg_s / gain
