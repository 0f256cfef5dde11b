import json
import shlex
import sys
from contextlib import closing
from pathlib import Path

import pytest

import unsound
from harvest_hil import Scenario
from harvest_hil.cli import search
from harvest_hil.harness.executor import InProcess

CORNER = """
duration_s: 40
controller: fixed
faults:
  - {device: tilt, mode: off, at_s: 1}
  - {device: speed, mode: stuck, at_s: 2, for_s: 1}
require:
  - {signal: gate_interventions, max: 0}
  - {signal: fan_rpm, max: 5000}
  - {signal: moisture_pct, max: 21.5, after: faults.1, within_s: 1}
vary: {crop.moisture_pct: [10, 22], crop.yield_t_ha: [4, 10], terrain.roll_deg: [2, 6]}
"""


@pytest.fixture
def falsify(cli, write, monkeypatch):
    def run(text, *words, here=True):
        with monkeypatch.context() as patch:
            if here:  # A worker takes a second to start.
                patch.setattr(search, "open_executor", lambda *_: closing(InProcess()))
            done = cli("falsify", write("s.yaml", text), "--out", "out", *words)
        return done, json.loads(Path("out/results.json").read_text())

    return run


def using(name, text="duration_s: 10"):
    return f"{text}\ncontroller: {unsound.__file__}:{name}\n"


def test_a_failure_is_shrunk_inside_the_ranges_confirmed_and_reproduced(falsify, cli):
    done, results = falsify(CORNER, "--budget", 24)
    assert (done.exit_code, len(results["runs"]) <= 24) == (1, True)
    assert Scenario.load("out/counterexample.yaml") == Scenario.of(
        name="s",
        duration_s=5,
        controller="fixed",
        crop={"moisture_pct": 22},
        terrain={"roll_deg": 2},
        faults=[{"device": "speed", "mode": "stuck", "at_s": 2, "for_s": 1}],
        require=[{"signal": "moisture_pct", "max": 21.5, "after": "faults.0", "within_s": 1}],
    )
    assert (results["falsify"]["confirmed_with_pixels"], results["falsify"]["oracle_passes"]) == (True, False)
    assert "conditions may be at fault" in Path("out/report.html").read_text()
    assert cli("run", "out/counterexample.yaml").exit_code == 1


def test_the_number_of_workers_changes_nothing_and_the_budget_is_exact(falsify):
    safe, tables = CORNER.replace("21.5", "30").replace("40", "5"), []
    for words in ((), ("--jobs", 2)):
        done, results = falsify(safe, "--budget", 18, *words, here=not words)
        assert (done.exit_code, len(results["runs"])) == (0, 18)
        tables.append(Path("out/search.csv").read_text())
    assert tables[0] == tables[1]
    assert not Path("out/counterexample.yaml").exists()


def test_a_crash_is_a_finding_and_keeps_only_the_fault_that_causes_it(falsify, cli):
    done, results = falsify(using("TrustsTilt", "duration_s: 20"))
    (fault,) = Scenario.load("out/counterexample.yaml").faults
    assert (done.exit_code, fault.device, results["falsify"]["oracle_passes"]) == (1, "tilt", True)
    assert cli("run", "out/counterexample.yaml").exit_code == 3


def test_a_crash_in_a_twin_keeps_the_property_that_runs_it(falsify, cli):
    keys = "duration_s: 130\nrequire: [holds_blind]\nvary: {crop.weed_pct: [0, 1]}"
    done, _ = falsify(using("TrustsTilt", keys), "--budget", 1)
    again = cli("run", "out/counterexample.yaml", "--camera", "perfect")
    assert (done.exit_code, again.exit_code, "loses every reading" in again.output) == (1, 3, True)


def test_what_pixels_do_not_confirm_is_said_and_its_command_has_the_camera(falsify, cli):
    keys = "duration_s: 20\nrequire: [{signal: fan_rpm, max: 1200}]\nvary: {crop.weed_pct: [0, 1]}"
    done, results = falsify(using("NeedsPixelsToBeSafe", keys), "--budget", 2, "--camera", "perfect")
    assert (results["falsify"]["confirmed_with_pixels"], "not fail with pixels" in done.stdout) == (
        False,
        True,
    )
    assert cli(*shlex.split(results["falsify"]["command"])[1:]).exit_code == 1


def test_shrinking_does_not_fail_a_requirement_by_taking_away_what_it_is_about(falsify):
    falsify(
        "duration_s: 20\ncontroller: fixed\nfaults: [{device: tilt, mode: stuck, at_s: 2}]\n"
        "require: [{signal: fault_tilt, stat: max, min: 1}]",
        *("--budget", 2),
    )
    found = Scenario.load("out/counterexample.yaml")
    assert ([fault.at_s for fault in found.faults], found.duration_s) == ([2], 20)


def test_a_requirement_that_no_run_exercises_is_no_pass(falsify):
    done, _ = falsify("duration_s: 5\nrequire: [{signal: loss_pct, max: 9, from_s: 50}]", "--budget", 2)
    assert (done.exit_code, "Never exercised" in done.stdout) == (1, True)


def test_a_run_that_dies_is_an_error_and_its_scenario_is_kept(falsify):
    done, results = falsify(using("Dies"), "--budget", 1, here=False)
    assert (done.exit_code, results["falsify"]["shrink_runs"]) == (3, 0)
    assert Scenario.load("out/counterexample.yaml").duration_s == 10


def test_it_names_a_missing_extra_and_spares_its_own_input(cli, write, monkeypatch):
    path = write("out/counterexample.yaml", CORNER)
    assert "would replace" in cli("falsify", path, "--out", "out").stderr
    monkeypatch.setitem(sys.modules, "optuna", None)
    done = cli("falsify", path)
    assert (done.exit_code, "pip install 'harvest-hil[search]'" in done.stderr) == (2, True)
