import json
from pathlib import Path

import numpy as np
import pytest

from harvest_hil.harness.baseline import Baseline
from harvest_hil.harness.results import Result


def results(costs):
    return [
        Result(f"s{i}", seed, "mine", "sim", "perfect", "pass", metrics={"cost": cost})
        for i, seeds in enumerate(costs)
        for seed, cost in enumerate(seeds)
    ]


@pytest.mark.parametrize(("worse", "low", "high"), [(1.0, 0, 0.05), (0.9, 0, 0), (1.03, 0.95, 1)])
def test_noise_passes_and_a_small_real_regression_does_not(worse, low, high):
    rng, alarms = np.random.default_rng(0), []
    for _ in range(200):
        before = rng.uniform(1, 4, (8, 10))
        after = before * worse * rng.lognormal(0, 0.05, before.shape)
        changes = Baseline(results(before)).changes(results(after), "cost")
        alarms.append(any(each.regression for each in changes))
    assert low <= np.mean(alarms) <= high


@pytest.mark.parametrize(("after", "regression"), [(1.24, False), (1.26, True)])
def test_one_seed_shows_only_an_obvious_regression(after, regression):
    (change,) = Baseline(results([[1.0]])).changes(results([[after]]), "cost")
    assert change.regression == regression


def test_the_option(cli, write):
    run = ("run", write("a.yaml", "duration_s: 20\ncontroller: fixed"), "--camera", "perfect")
    against = ("--baseline", "old/results.json")
    cli(*run, "--out", "old")
    assert cli(*run, *against, "--out", "new").exit_code == 0
    assert cli(*run, *against, "--out", "new", "--set", "settings.fan_rpm=1500").exit_code == 1
    assert json.loads(Path("new/results.json").read_text())["baseline"][0]["regression"]
    assert "on the baseline" in Path("new/report.html").read_text()
    assert "on the baseline" in Path("new/junit.xml").read_text()
    for bad in ([*against, "--out", "old"], [*against, "--set", "seed=9"], ["--baseline", "a.yaml"]):
        assert cli(*run, *bad).exit_code == 2
