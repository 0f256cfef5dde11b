"""Identifies the response surface that `adaptive` starts from, out of simulated steady trials.

    python benchmarks/controllers_trials.py

The fit is given what a test engineer would write down: settings, crop, slope, the data sheet, weighed loss
and impurity, and the sensors' means. It is not given any machine's constants. What sets one machine apart
from another is learnt from its trials, as a few numbers with no names.
"""

import argparse
import math
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import torch

from harvest_hil.harness.harvest.surrogate.model import odds
from harvest_hil.harness.harvest.surrogate.store import load_fit
from harvest_hil.stack.control import response
from harvest_hil.stack.perception.measurement import impurity_pct
from harvest_sim.combine.intake import Intake
from harvest_sim.combine.machine import DEVICES, Machine, SensorSpec
from harvest_sim.combine.sensors import Sensors
from harvest_sim.combine.steady import cut, settle
from harvest_sim.imaging.exposure import Mix

SPREAD_PCT = 24
WIDTH = 64
PARTICLES = load_fit(None).particles


def camera_pct(mix: Mix) -> float:
    """The mean reading of a camera whose pixel weight is right for usual grain at 1.43 %."""
    usual, cover = (PARTICLES.expect(odds(each))[0] for each in (Mix.typical(1.43), mix))
    return impurity_pct(1 - cover, cover, 1.43 / (100 - 1.43) * (1 - usual) / usual)


def data_sheet_machine(dice: np.random.Generator) -> Machine:
    """Half are of the reference size. The others are up to eight times that, in proportions of their own."""
    usual = Machine()
    if dice.random() < 0.5:
        return usual
    size = math.exp(dice.uniform(math.log(0.6), math.log(8)))
    wide = size ** dice.uniform(0.6, 0.85)
    long, shoe = size / wide, usual.shoe
    lengths = {
        name: getattr(shoe, name) * long * dice.uniform(0.9, 1.1)
        for name in ("front_m", "rear_m", "tail_m", "sieve_m", "convey_m_s")
    }
    # A longer shoe carries more on each metre of width, so its maker gives it more air.
    air = shoe.air_m_s_per_krpm * long**0.17
    return replace(
        usual,
        header_m=usual.header_m * size,
        rated_feed_kg_s=usual.rated_feed_kg_s * size,
        shoe=replace(shoe, width_m=shoe.width_m * wide, air_m_s_per_krpm=air, **lengths),
        elevators=replace(usual.elevators, return_capacity_kg_s=usual.elevators.return_capacity_kg_s * size),
        loss_sensor=replace(usual.loss_sensor, catch_share=math.exp(dice.uniform(math.log(0.05), -0.3))),
    )


def trials(seed: int, count: int) -> np.ndarray:
    """One machine's: a row is the surface's known inputs, then its outputs."""
    dice = np.random.default_rng(seed)
    sheet = data_sheet_machine(dice)
    machine = sheet.spread(SPREAD_PCT, seed)
    # The controller corrects for dead time itself.
    machine = replace(machine, loss_sensor=replace(machine.loss_sensor, dead_time_s=0))
    low, high = np.array([response.TRIED[name] for name in (*DEVICES, *response.CONDITIONS)]).T
    usual = np.array([1, 20, 15, 16, 18, 8, 5.8, math.log(0.31), 14, 0, 0, 0, 0])
    near = usual + 0.2 * (high - low) * dice.standard_normal((count, len(low))) * [*[1] * 10, 2, 1, 1.7]
    points = np.where(dice.random(near.shape) < 0.2, dice.uniform(low, high, near.shape), near).clip(
        low, high
    )
    fixed = [math.log(sheet.rated_feed_kg_s), math.log(sheet.loss_sensor.catch_share)]
    sensors, rows = Sensors(replace(machine, sensors={"loss_sensor": SensorSpec()}), seed, noise=False), []
    for point in points.tolist():
        flow, moisture, pitch, roll, straw, weeds = point[7:]
        grain_kg_s = math.exp(flow) * sheet.rated_feed_kg_s
        yield_t_ha = grain_kg_s * 9 / sheet.header_m
        load = cut(machine, yield_t_ha, 4, math.exp(straw), weeds, moisture, pitch, roll)[1]
        state = settle(machine, load, [point[0] * sheet.settings["fan_rpm"], *point[1:7]])[0]
        settled = SimpleNamespace(report=state.shoe, load=load, tank_kg_s=(), tank_moisture_pct=moisture)
        sensors.sample(Intake(0, load), settled)
        hits_s = sensors.read("loss_sensor")["loss_hits_s"]
        per_kg = (hits_s / grain_kg_s, state.shoe.tailings_kg_s / grain_kg_s)
        seen = (state.loss_pct, state.impurity_pct, *per_kg, camera_pct(Mix(*state.tank_kg_s)))
        rows.append([*point, *fixed, *map(math.log, seen)])
    return np.array(rows, np.float32)


def fit(table: np.ndarray, steps: int) -> dict[str, np.ndarray]:
    """`table` is by machine, trial and column. A tenth of each machine's trials is held out."""
    torch.manual_seed(0)
    machines, count, _ = table.shape
    kept, outputs = count * 9 // 10, len(response.OUTPUTS)
    mean, scale = table.mean(axis=(0, 1)), table.std(axis=(0, 1))
    known = torch.tensor((table - mean) / scale)[..., :-outputs]
    wanted = torch.tensor(table - mean)[..., -outputs:]
    # Nobody runs a machine for long where it loses a tenth of the grain, so accuracy matters less there.
    weight = torch.tensor(1 / (2 + np.exp(table[..., -outputs:][..., :2]).sum(axis=-1, keepdims=True)))
    weight /= weight.mean()
    sizes = (known.shape[-1] + response.TRAITS, WIDTH, WIDTH, outputs)
    layers = torch.nn.ModuleList(torch.nn.Linear(a, b) for a, b in pairwise(sizes))
    traits = torch.nn.Parameter(0.01 * torch.randn(machines, 1, response.TRAITS))

    def error(columns: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        x = known[rows[:, None], columns]
        x = torch.cat([x, traits[rows].expand(-1, x.shape[1], -1)], dim=-1)
        for layer in layers[:-1]:
            x = torch.nn.functional.silu(layer(x))
        return layers[-1](x) - wanted[rows[:, None], columns]

    optimiser = torch.optim.Adam([{"params": layers.parameters()}, {"params": [traits]}], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [1e-2, 2e-2], total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        rows, columns = torch.randint(machines, (128,)), torch.randint(kept, (128, 4))
        misfit = (weight[rows[:, None], columns] * (error(columns, rows) ** 2 + 0.03**2).sqrt()).mean()
        optimiser.zero_grad()
        (misfit + 2e-3 * (traits[rows] ** 2).mean()).backward()
        optimiser.step()
        schedule.step()

    with torch.no_grad():
        held = (
            error(torch.arange(kept, count), torch.arange(machines)).abs().flatten(0, 1).median(dim=0).values
        )
        print(
            "median error on held-out trials:",
            *(f"{n} {e:.1%}" for n, e in zip(response.OUTPUTS, held, strict=True)),
        )
        weights = [layer.weight.numpy().T.astype(float) for layer in layers]
        biases = [layer.bias.numpy().astype(float) for layer in layers]
        learnt = traits.numpy()[:, 0].astype(float)
    # The scaling is folded into the first layer, so that traits have mean 0 and variance 1 over machines.
    first, of_traits = weights[0][: -response.TRAITS] / scale[:-outputs, None], weights[0][-response.TRAITS :]
    biases[0] += learnt.mean(axis=0) @ of_traits - mean[:-outputs] @ first
    weights[0] = np.vstack([first, np.linalg.cholesky(np.cov(learnt.T)).T @ of_traits])
    biases[-1] += mean[-outputs:]
    return {
        f"layer{i}": np.vstack(pair).astype(np.float32)
        for i, pair in enumerate(zip(weights, biases, strict=True))
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--machines", type=int, default=1000)
    parser.add_argument("--trials", type=int, default=160)
    parser.add_argument("--steps", type=int, default=40_000)
    options = parser.parse_args()
    torch.set_num_threads(1)
    table = np.array([trials(100_000 + i, options.trials) for i in range(options.machines)])
    np.savez(response.SHIPPED, **fit(table, options.steps))
