import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

PASSING = "duration_s: 5\ncontroller: fixed\nmachine: {file: machines/ours.yaml}\n"
FAILING = "duration_s: 5\ncontroller: fixed\nrequire: [{signal: fan_rpm, max: 1000, from_s: 2}]\n"
PROPERTY = """
from hypothesis import given
from harvest_hil.testing import crops, quick, scenarios

class Mine:
    def step(self, obs):
        assert (obs.moisture_pct or 0) < 17
        return obs.settings

@quick
@given(scenario=scenarios(duration_s=5, faults=[]))
def test_mine(hil, scenario):
    hil.check(scenario, Mine, ["limits_kept"])
"""
BYSTANDER = """
import sys

def test_nothing_of_ours_is_loaded(pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("harvest_hil")
    ours = {name for name in sys.modules if name.startswith(("harvest_", "numpy", "pydantic"))}
    assert ours == {"harvest_hil", "harvest_hil.testing", "harvest_hil.testing.plugin"}
"""


@pytest.fixture
def pytest_there(tmp_path):
    def run(*words):
        env = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
        command = [sys.executable, "-m", "pytest", "-q", *words]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout

    return run


def test_it_does_nothing_unasked(pytest_there, write):
    write("failing.yaml", FAILING)
    write("test_other.py", BYSTANDER)
    assert re.search(r"^1 passed in", pytest_there(), re.MULTILINE)


def test_scenario_files_are_tests_under_xdist(pytest_there, write, tmp_path):
    write("pytest.ini", "[pytest]\nhil_scenarios = suite")
    write("suite/passing.yaml", PASSING)
    write("suite/machines/ours.yaml", "header_m: 2")
    write("suite/failing.yaml", FAILING)
    write("suite/typo.yaml", "duraton_s: 5")
    write("elsewhere.yaml", "not: ours")
    output = pytest_there("-n", "2", "--hil-camera", "perfect", "--hil-bench", "wire")
    assert "2 failed, 1 passed" in output
    assert "margin -150, first outside at 2 s" in output
    assert "did you mean 'duration_s'" in output
    assert "on bench wire" in Path(re.search(r"Report: (.*)", output)[1]).read_text()
    collected = pytest_there("--hil", "--collect-only")
    assert "elsewhere.yaml" in collected
    assert "counterexample" not in collected


def test_a_failing_property_leaves_one_shrunk_file_that_run_reproduces(pytest_there, write, cli, tmp_path):
    write("test_mine.py", PROPERTY)
    output = pytest_there()
    (saved,) = tmp_path.glob("runs/test_mine/*/counterexample.yaml")
    assert re.search(r"crop:\s+{?moisture_pct", saved.read_text())
    assert "terrain" not in saved.read_text()
    again = cli(*shlex.split(re.search(r"To see it fail: harvest-hil (.*)", output)[1]))
    assert (again.exit_code, "test_mine.py:7" in again.output) == (3, True)


def test_the_test_that_init_writes_passes(pytest_there, cli):
    assert cli("init", ".").exit_code == 0
    assert "1 passed" in pytest_there()
