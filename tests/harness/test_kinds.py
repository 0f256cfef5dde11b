import json

import pytest

import harvest_hil
from harvest_hil.harness import scenario

TANK = """
kind: tank
duration_s: 10
require:
  - {signal: level_m, min: 0.45, max: 0.55, from_s: 3}
"""


@pytest.fixture(autouse=True)
def tank_kind(monkeypatch):
    monkeypatch.setitem(scenario.KINDS, "tank", "toy_kind:TankScenario")


def test_another_kind_runs_through_the_same_command(cli, write, tmp_path):
    assert cli("run", write("tank.yaml", TANK), "--out", "out", "--jobs", 0).exit_code == 0
    (run,) = json.loads((tmp_path / "out/results.json").read_text())["runs"]
    assert run["requirements"][0]["margin"] == pytest.approx(0.05, abs=0.005)
    assert "Level m" in (tmp_path / "out/report.html").read_text()


def test_it_has_the_same_gate_faults_and_verdicts(write):
    tank = harvest_hil.Scenario.load(write("tank.yaml", TANK))
    assert harvest_hil.run(tank).trace["gate_interventions"][-1] > 0
    assert harvest_hil.run(tank.with_values({"leak": 3})).verdict == "fail"
    blind = harvest_hil.run(tank.with_values({"faults": [{"device": "gauge", "mode": "off", "at_s": 5}]}))
    assert [(event.device, event.t_s) for event in blind.result.events] == [
        ("gauge", pytest.approx(5.2, abs=0.06))
    ]


def test_a_run_can_be_stepped_at_the_kinds_own_pace(write):
    steps = harvest_hil.Run(harvest_hil.Scenario.load(write("tank.yaml", TANK))).steps()
    assert [next(steps).inputs.t_s for _ in range(4)] == [0, 0.05, 0.1, 0.15]
