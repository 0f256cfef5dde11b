"""Noisy trials on a plant that the fit is not told about, for the tests and benchmarks/calibration.py."""

from itertools import product

import numpy as np

from harvest_hil.harness.harvest.calibration.plant import misses, predict
from harvest_hil.harness.harvest.calibration.trials import Trial
from harvest_sim.combine.best import Cost, best_settings
from harvest_sim.combine.steady import steady

# The seven settings, then grain in kg/s.
MIDDLE = np.array([1150, 22, 16, 16, 18, 8, 6, 1.6])
REACH = np.array([200, 10, 4, 4, 4, 2, 1, 0.6])
NOISE = (0.10, 0.15)
"""Of weighed impurity and loss, as shares (assumed)."""


def trial(levels):
    *settings, grain_kg_s = (MIDDLE + REACH * levels).round(3).tolist()
    return Trial(tuple(settings), grain_kg_s, round(0.3 * grain_kg_s, 3), threshed=True)


def weigh(hidden, seed):
    """An orthogonal array: 27 trials in which each pair of the eight factors meets at all nine levels."""
    columns = np.array(
        [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (1, 2, 1), (1, 1, 2), (1, 2, 2), (0, 1, 2)]
    )
    trials = [trial(columns @ run % 3 - 1) for run in product(range(3), repeat=3)]
    noise = np.random.default_rng(seed).normal(0, (*NOISE, np.nan), (len(trials), 3))
    return trials, (predict(hidden, trials) * np.exp(noise)).round(2)


def score(machine, hidden):
    """Relative errors of impurity and loss at fresh points; and how much dearer than the hidden plant's own
    best settings this machine's are there, over three loads."""
    fresh = [trial(levels) for levels in np.random.default_rng(1).uniform(-1, 1, (100, 8))]
    errors = np.sqrt(np.mean(misses(predict(machine, fresh), predict(hidden, fresh)) ** 2, axis=0))[:2]
    loads = [trial(np.full(8, level)).load(hidden) for level in (-1, 0, 1)]
    paid, least = (
        sum(Cost()(steady(hidden, load, best_settings(each, load))) for load in loads)
        for each in (machine, hidden)
    )
    return np.array([*errors, paid / least - 1])
