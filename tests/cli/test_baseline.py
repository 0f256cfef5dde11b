import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from harvest_hil import InputError, Scenario
from harvest_hil.harness.baseline import Baseline
from harvest_hil.harness.jobs import Job
from harvest_hil.harness.report.baseline import BaselineAnalyst
from harvest_hil.harness.results import Result, write_results

EARLIER = Result("s0", 0, "fixed", "sim", "perfect", "pass", 5, metrics={"cost_pct": 9})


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


def test_a_controller_that_broke_is_not_stood_in_for_by_another():
    (mine,) = results([[1.0]])
    assert not Baseline([replace(mine, verdict="error"), replace(mine, controller="b")]).match(
        "s0", 0, "mine"
    )


@pytest.fixture
def against(cli, write):
    """Runs a scenario against a baseline of these runs."""

    def against(runs, *words):
        write_results(Path("old.json"), runs)
        path = write("s0.yaml", "duration_s: 5\ncontroller: fixed")
        quick = ("--camera", "perfect", "--jobs", 0, "--out", "new")
        return cli("run", path, *quick, "--baseline", "old.json", *words)

    return against


def test_repeated_runs_are_refused_on_either_side(against):
    result = against(2 * results([[1.0]]))
    assert (result.exit_code, "old.json has 2 runs of s0 (seed 0) with mine" in result.stderr) == (2, True)
    write_results(Path("old.json"), results([[1.0]]))
    with pytest.raises(InputError, match="this suite has 2 runs"):
        BaselineAnalyst(Path("old.json"), 2 * [Job(Scenario.of(name="s0"), "sim", "perfect")], None)


def test_it_does_not_pass_when_nothing_could_be_compared(against):
    result = against([replace(EARLIER, metrics={"cost_pct": None})])
    assert (result.exit_code, "No regression" in result.stdout) == (1, False)
    for text in (result.stdout, Path("new/report.html").read_text(), Path("new/junit.xml").read_text()):
        assert "Nothing could be compared" in text


def test_another_camera_bench_or_length_is_named(against):
    assert against([EARLIER]).stdout.count("baseline") == 1
    result = against([replace(EARLIER, camera="pixels", bench="wire", sim_s=60)], "--seeds", 2)
    for text in (result.stdout, Path("new/report.html").read_text()):
        for words in ("camera was pixels", "bench was wire", "s0 lasted 60 s", "1 of 2 runs are left out"):
            assert words in text
