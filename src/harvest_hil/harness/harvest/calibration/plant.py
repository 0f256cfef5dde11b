"""Fits the shoe's constants to trials.

There are about as many constants as trials, so each is pulled toward its present value. How hard, and how
noisy each kind of weighing is, are estimated from the trials by MacKay's evidence method.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from harvest_hil.harness.harvest.calibration.trials import RESPONSES, Trial
from harvest_hil.harness.harvest.machine_file import FURTHEST, NEAREST, REFERENCE
from harvest_sim.combine.machine import Machine
from harvest_sim.combine.steady import settle

FITTED = (
    *(
        ("shoe", name)
        for name in (
            *("air_m_s_per_krpm", "rear_air", "sieve_air", "damper_flow_per_deg", "throttle_m_s_kg"),
            *("fluidise_m_s", "convey_m_s", "sink_kg_m2_s", "pass_per_throw", "sieve_pass", "tail_pass"),
            *("bounce_hz", "blow_per_s", "gap_per_opening", "sieve_authority", "mog_slip"),
            *("damp_mog_per_pct", "cling_per_pct", "pitch_per_deg", "roll_per_deg"),
        )
    ),
    *(("thresher", name) for name in ("mog_to_shoe", "green_to_shoe", "unthreshed_share")),
    ("elevators", "return_capacity_kg_s"),
)
"""The first is the one in which machines differ most, since a fan's rpm says little about its air."""
FOLDS = 5
FLOOR_PCT = 0.05
"""Errors are relative, to the value plus this, so that a loss of 0 can be fitted."""

_USUAL_PULL, _USUAL_NOISE, _USUAL_WEIGHT = 0.2, 0.12, 2.0
"""Assumed, as standard deviations of logarithms; each counts for this many measurements."""
_AIR_FREER = 2.0
_TAILS = 4.0
"""Student's degrees of freedom. A mistyped trial then cannot drag the rest."""
_ROUNDS, _NUDGE, _LONGEST_STEP, _SETTLED = 30, 1e-3, 0.4, 0.004


@dataclass(frozen=True)
class PlantFit:
    machine: Machine
    values: dict[tuple[str, str], float]
    """Of those in `FITTED` on which the trials bear."""
    learnt: dict[tuple[str, str], float]
    """The share of the doubt about each (its variance) that the trials removed."""
    noise: np.ndarray
    """For each of `RESPONSES`, the relative scatter of a weighing."""


def predict(machine: Machine, trials: Sequence[Trial]) -> np.ndarray:
    states = (settle(machine, trial.load(machine), trial.settings)[0] for trial in trials)
    return np.array([[getattr(state, name) for name in RESPONSES] for state in states])


def misses(predicted: np.ndarray, weighed: np.ndarray) -> np.ndarray:
    return np.log((predicted + FLOOR_PCT) / (weighed + FLOOR_PCT))


def fit_plant(start: Machine, trials: Sequence[Trial], weighed: np.ndarray) -> PlantFit:
    """Gauss-Newton steps on the logarithm of each constant over its value in `start`."""
    known = np.isfinite(weighed)
    response = np.nonzero(known)[1]
    widths = np.array([_AIR_FREER] + [1.0] * (len(FITTED) - 1))

    def residuals(x: np.ndarray) -> np.ndarray:
        return misses(predict(_with(start, _values(start, x * widths)), trials), weighed)[known]

    def badness(x: np.ndarray, found: np.ndarray) -> float:
        return (_TAILS + 1) * np.log1p((found / noise[response]) ** 2 / _TAILS).sum() + x @ x / pull**2

    axes, pull = np.eye(len(FITTED)), _USUAL_PULL
    # Too much air and too little both lose grain, so a step from the wrong side could not cross over.
    x = min(np.outer(np.linspace(-0.5, 0.5, 11), axes[0]), key=lambda x: np.abs(residuals(x)).sum())
    found = residuals(x)
    noise = np.full(len(RESPONSES), max(_USUAL_NOISE, float(np.median(np.abs(found)))))
    for _ in range(_ROUNDS):
        slopes = np.column_stack([residuals(near) - found for near in x + _NUDGE * axes]) / _NUDGE
        trust = (_TAILS + 1) / (_TAILS + (found / noise[response]) ** 2)
        weighted = slopes * (trust / noise[response] ** 2)[:, None]
        covariance = np.linalg.inv(weighted.T @ slopes + axes / pull**2)
        step = -covariance @ (weighted.T @ found + x / pull**2)
        step *= _LONGEST_STEP / max(_LONGEST_STEP, np.abs(step).max())
        before, noise_before = badness(x, found), noise
        while badness(x + step, tried := residuals(x + step)) > before and np.abs(step).max() > _SETTLED:
            step /= 2
        x, found = x + step, tried
        learnt, leverage = 1 - np.diag(covariance) / pull**2, (weighted @ covariance * slopes).sum(axis=1)
        pull = float(_spread(x @ x, learnt.sum(), _USUAL_PULL))
        squares, free = (
            np.bincount(response, each, len(RESPONSES)) for each in (trust * found**2, 1 - leverage)
        )
        noise = _spread(squares, free, _USUAL_NOISE)
        if np.abs(step).max() <= _SETTLED and np.allclose(noise, noise_before, rtol=0.03):
            break
    every = _values(start, x * widths)
    told = {key: float(share) for key, share in zip(FITTED, learnt, strict=True) if share > 1e-6}
    values = {key: float(f"{every[key]:.4g}") for key in told}
    return PlantFit(_with(start, values), values, told, noise)


def cross_validate(
    start: Machine,
    trials: Sequence[Trial],
    weighed: np.ndarray,
    progress: Callable[[int], None] = lambda fold: None,
) -> np.ndarray:
    """Each trial as predicted by a fit that saw neither it nor its repeats."""
    different = sorted(set(trials))
    # Shuffled, because in a factorial plan every fifth trial could share a level.
    order = np.random.default_rng(0).permutation(len(different))
    fold_of = dict(zip(different, order % FOLDS, strict=True))
    folds, predicted = np.array([fold_of[trial] for trial in trials]), np.empty_like(weighed)
    for fold in range(FOLDS):
        progress(fold)
        seen = [trial for trial in trials if fold_of[trial] != fold]
        fit = fit_plant(start, seen, weighed[folds != fold])
        predicted[folds == fold] = predict(fit.machine, trials)[folds == fold]
    return predicted


def _spread(squares: np.ndarray, count: np.ndarray, usual: float) -> np.ndarray:
    return np.sqrt((squares + _USUAL_WEIGHT * usual**2) / (count + _USUAL_WEIGHT))


def _values(start: Machine, logs: np.ndarray) -> dict[tuple[str, str], float]:
    """Within what a machine file may hold."""
    values = {}
    for (part, name), factor in zip(FITTED, np.exp(logs).tolist(), strict=True):
        usual, value = getattr(getattr(REFERENCE, part), name), getattr(getattr(start, part), name) * factor
        most = min(0.999 * FURTHEST * usual, 1.0 if part == "thresher" else np.inf)
        values[part, name] = value and min(max(value, 1.001 * NEAREST * usual), most)
    return values


def _with(start: Machine, values: dict[tuple[str, str], float]) -> Machine:
    parts: dict[str, dict[str, float]] = {}
    for (part, name), value in values.items():
        parts.setdefault(part, {})[name] = value
    return replace(start, **{part: replace(getattr(start, part), **new) for part, new in parts.items()})
