import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from harvest_hil.harness.comparison import compare
from harvest_hil.harness.harvest.effort import loss_kg_ha, settling_s, travel_pct_min
from harvest_hil.harness.results import Result
from harvest_hil.harness.statistics import ratio_interval
from harvest_hil.harness.trace import Trace


def results(**costs):
    return [
        Result("a", seed, name, "sim", "perfect", "pass" if cost else "error", metrics={"cost": cost})
        for name, seeds in costs.items()
        for seed, cost in enumerate(seeds)
    ]


def test_pairing_finds_a_small_gain_under_a_large_spread():
    fixed = np.random.default_rng(0).uniform(1, 5, 10)
    mine = fixed - np.linspace(0.05, 0.07, 10)
    _, found, _ = compare(results(fixed=fixed, mine=mine, oracle=fixed - 0.1), ["cost"]).standings
    difference = found.against_first["cost"]
    assert (difference.low, difference.high) == pytest.approx(
        stats.ttest_rel(mine, fixed).confidence_interval()
    )
    assert found.gap_closed.low < found.gap_closed.value == pytest.approx(0.6)


def test_a_run_that_broke_takes_its_pair_out_for_everyone():
    comparison = compare(results(a=[1, 100, 3], b=[2, None, 4]), ["cost"])
    assert (comparison.seeds, comparison.pairs_left_out) == (2, 1)
    assert [each.metrics["cost"].value for each in comparison.standings] == [2, 3]


def test_there_is_no_share_of_a_gap_that_is_not_there():
    assert ratio_interval(np.ones(9), np.zeros(9)) is None


def test_the_handling_metrics():
    t_s = np.arange(601.0)
    columns = {
        "t_s": t_s,
        "distance_m": t_s,
        "loss_kg_s": 0.01 + 0 * t_s,
        "sieve_mm": t_s % 2,
        "impurity_pct": np.where((t_s > 100) & (t_s < 200), 1.3, 1.0),
    }
    trace = Trace(list(columns), np.column_stack(list(columns.values())))
    assert loss_kg_ha(trace, header_m=2) == pytest.approx(50)
    assert travel_pct_min(trace, {"sieve_mm": 10}) == pytest.approx(600)
    assert settling_s(trace, disturbed_s=100) == pytest.approx(100, abs=2)


def test_the_command(cli, write):
    write("a.yaml", "duration_s: 80\ncrop: {moisture_pct: 22}")
    names = "fixed,{name: adaptive, title: <mine>}"
    result = cli(
        "compare", "a.yaml", "--controllers", names, "--camera", "surrogate", "--perception", "--out", "out"
    )
    assert result.exit_code == 0
    document = json.loads(Path("out/results.json").read_text())
    assert len({run["trace"] for run in document["runs"]}) == 15
    _, mine, perfect = document["comparison"]["standings"]
    assert (mine["controller"], perfect["controller"]) == ("<mine>", "<mine>, perfect camera")
    assert mine["against_first"]["cost_pct"]["high"] < 0
    assert mine["cost_of_perception"]["cost_pct"]["value"] != 0
    assert "<mine>" not in Path("out/report.html").read_text()
    assert cli("compare", "a.yaml", "--controllers", "fixed,fixed").exit_code == 2
    assert "did you mean 'rules'" in cli("compare", "a.yaml", "--controllers", "fixed,rulez").stderr


@pytest.mark.parametrize("change", ["controller=rules", "controller.params.wait_s=5"])
def test_a_controller_is_not_changed_with_set(cli, write, change):
    quick = ("--controllers", "rules", "--seeds", 1, "--camera", "perfect", "--jobs", 0)
    result = cli("compare", write("a.yaml", "duration_s: 5"), *quick, "--set", change)
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, "from --controllers" in line) == (2, True)


def test_progress_names_each_controller(cli, write):
    quick = ("--controllers", "fixed,rules", "--seeds", 1, "--camera", "perfect", "--jobs", 0)
    lines = cli("compare", write("a.yaml", "duration_s: 5"), *quick).stderr.splitlines()
    assert lines == ["pass a (seed 0) with fixed", "pass a (seed 0) with rules"]
