import json
import signal
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from harvest_hil.cli.search import load_one
from harvest_hil.harness.executor import Processes
from harvest_hil.harness.jobs import Variant, load_scenarios, make_jobs
from harvest_hil.harness.suite import run_jobs
from harvest_hil.harness.trace import Trace
from harvest_hil.outputs import OutputFolder

GOOD = "duration_s: 20\nrequire: [{signal: impurity_pct, stat: mean, max: 3}]\n"
FAILS = GOOD.replace("max: 3", "max: 0.1")
ISOLATED = ("--camera", "perfect", "--out", "out")
QUICK = (*ISOLATED, "--jobs", "0")
CONTROLLERS = """
import os, sys, time
from harvest_hil import Settings

class Raises:
    def step(self, obs):
        return obs.settings if obs.t_s < 5 else 1 / 0
class Nan:
    def step(self, obs):
        return Settings(fan_rpm=float("nan"))
class Nothing:
    def step(self, obs):
        pass
class Exits:
    def step(self, obs):
        sys.exit(0)
class Dies:
    def step(self, obs):
        os._exit(9)
class Hangs:
    def step(self, obs):
        time.sleep(600)
class Fan:
    def __init__(self, rpm):
        self.rpm = rpm
    def step(self, obs):
        return obs.toward(fan_rpm=self.rpm)
"""


def runs():
    return json.loads(Path("out/results.json").read_text())["runs"]


def test_a_passing_run_writes_everything(cli, write):
    assert cli("run", write("Damp Patch.yaml", GOOD), "--set", "seed=7", *QUICK).exit_code == 0
    (run,) = runs()
    assert (run["scenario"], run["seed"], run["bench"], run["verdict"]) == ("Damp Patch", 7, "sim", "pass")
    assert run["trace"] == "traces/damp-patch-7.csv"
    assert len(Path("out", run["trace"]).read_text().splitlines()) == 22
    assert run["requirements"][0]["margin"] == pytest.approx(3 - run["metrics"]["impurity_pct"])
    assert ET.parse("out/junit.xml").getroot().attrib["failures"] == "0"
    assert "1 of 1 scenarios passed" in Path("out/report.html").read_text()


@pytest.mark.parametrize("text", [FAILS, GOOD.replace("max:", "from_s: 50, max:")])
def test_a_requirement_that_fails_or_is_not_exercised_exits_1(cli, write, text):
    assert cli("run", write("a.yaml", text), *QUICK).exit_code == 1
    assert ET.parse("out/junit.xml").getroot().attrib["failures"] == "1"


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("Raises", 3, "the controller raised at 5 s: ZeroDivisionError: division by zero (my.py:7)"),
        ("Nan", 3, "fan_rpm = nan"),
        ("Nothing", 3, "returned NoneType"),
        ("Exits", 3, "SystemExit"),
        ("Absent", 2, "has no attribute 'Absent'"),
    ],
)
def test_a_bad_controller_gets_one_line(cli, write, name, code, message):
    write("my.py", CONTROLLERS)
    result = cli("run", write("a.yaml", GOOD), "--controller", f"my.py:{name}", *QUICK)
    assert (result.exit_code, runs()[0]["verdict"]) == (code, "error")
    (line,) = result.stderr.splitlines()
    assert message in line


def test_the_rest_of_a_suite_is_still_run_and_reported(cli, write):
    write("s/my.py", CONTROLLERS)
    for name, text in {"a": "sed: 1", "b": GOOD + "controller: my.py:Dies", "c": FAILS, "d": GOOD}.items():
        write(f"s/{name}.yaml", text)
    assert cli("run", "s", *ISOLATED).exit_code == 3
    assert [run["verdict"] for run in runs()] == ["error", "error", "fail", "pass"]
    assert "died with status 9" in runs()[1]["error"]
    assert cli("run", "s/a.yaml", "s/d.yaml", "missing.yaml", *QUICK).exit_code == 2
    assert [run["verdict"] for run in runs()] == ["error", "error", "pass"]


def test_a_lone_run_that_dies_is_still_reported(cli, write):
    write("my.py", CONTROLLERS)
    assert cli("run", write("a.yaml", GOOD), "--controller", "my.py:Dies", *ISOLATED).exit_code == 3


def test_controllers_in_two_folders_each_get_their_own_modules(cli, write):
    mine = "import gains\nclass C:\n    def step(self, obs):\n        return obs.toward(fan_rpm=gains.FAN)"
    for folder, fan_rpm in (("v1", 900), ("v2", 1450)):
        write(f"{folder}/my.py", mine)
        write(f"{folder}/gains.py", f"FAN = {fan_rpm}")
        write(f"{folder}/a.yaml", f"{GOOD}controller: my.py:C\n")
    cli("run", "v1", "v2", *QUICK)
    assert [Trace.read(Path("out", run["trace"]))["commanded_fan_rpm"][-1] for run in runs()] == [900, 1450]


def test_a_key_that_a_scenario_has_no_use_for_leaves_it_out_of_a_folder(cli, write):
    write("s/a.yaml", GOOD)
    write("s/b.yaml", GOOD + "batch: {}")
    result = cli("run", "s", "--set", "crop.moisture_pct=18", *QUICK)
    assert (result.exit_code, len(runs())) == (0, 1)
    assert "Left out" in result.stderr
    assert cli("run", "s/b.yaml", "--set", "crop.moisture_pct=18", *QUICK).exit_code == 2
    assert runs()[0]["verdict"] == "pass"


def test_measuring_does_not_replace_rendered_labels(cli):
    cli("render", "grain", "--count", 1, "--out", "set")
    (label,) = Path("set/masks").iterdir()
    before = label.read_bytes()
    assert cli("measure", "impurity", "set/images", "--out", "set").exit_code == 2
    assert label.read_bytes() == before


def test_a_controller_that_hangs_is_ended(write, tmp_path):
    write("my.py", CONTROLLERS)
    jobs = make_jobs(
        load_scenarios([write("a.yaml", "controller: my.py:Hangs")], {}), 1, "sim", [Variant({}, "perfect")]
    )
    (done,) = run_jobs(jobs, OutputFolder(tmp_path / "out"), Processes(1, hung_s=2))
    assert "hung" in done.result.error


def test_same_seed_same_bytes_whatever_the_worker_count(cli, write):
    write("a.yaml", GOOD)
    for jobs in (1, 2):
        assert cli("run", "a.yaml", "--seeds", 2, "--jobs", jobs, "--out", jobs).exit_code == 0
    one, two = ([path.read_bytes() for path in sorted(Path(out).glob("traces/*"))] for out in "12")
    assert one == two
    assert one[0] != one[1]
    assert Path("1/report.html").read_text().count("data:image/jpeg") >= 4


def test_min_pass_forgives_a_share_of_the_seeds(cli, write):
    cli("run", write("a.yaml", GOOD), "--seeds", 4, *QUICK)
    third, worst = sorted(run["metrics"]["impurity_pct"] for run in runs())[2:]
    tight = ("run", "a.yaml", "--seeds", 4, "--set", f"require.0.max={(third + worst) / 2}", *QUICK)
    assert [cli(*tight, "--min-pass", share).exit_code for share in (0.76, 0.75)] == [1, 0]
    assert ET.parse("out/junit.xml").getroot().attrib["failures"] == "0"


def test_names_stay_text_and_twins_stay_apart(cli, write):
    name = '../<script>alert("x")</script> & \x01 麦'
    for file in "ab":
        write(f"s/{file}.yaml", GOOD + f"name: {json.dumps(name)}")
    assert cli("run", "s", *QUICK).exit_code == 0
    assert [run["scenario"] for run in runs()] == [name, f"{name} (2)"]
    assert len(list(Path("out/traces").iterdir())) == 2
    assert "<script>" not in Path("out/report.html").read_text()
    assert "<script>" in ET.parse("out/junit.xml").getroot()[0].attrib["name"]


def test_files_that_are_not_ours_are_never_replaced(cli, write):
    theirs = write("out/report.html", "mine")
    result = cli("run", write("a.yaml", GOOD), *QUICK)
    assert (result.exit_code, theirs.read_text()) == (2, "mine")
    for _ in range(2):
        cli("run", "a.yaml", "--camera", "perfect")
    assert len(list(Path("runs").glob("*/results.json"))) == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_suite_still_reports_and_can_be_resumed(cli, write, number):
    write("a.yaml", GOOD)
    write("my.py", CONTROLLERS)
    write("b.yaml", "duration_s: 5\ncontroller: my.py:Hangs")
    command = [sys.executable, "-m", "harvest_hil", "run", "a.yaml", "b.yaml", *ISOLATED]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline().startswith("pass")
        process.send_signal(number)
        assert process.wait(60) == 130
    assert [run["error"] for run in runs()] == [None, "interrupted"]

    first = runs()[0]
    write("my.py", CONTROLLERS.replace("time.sleep(600)", "return obs.settings"))
    assert "1 runs were taken" in cli("run", "a.yaml", "b.yaml", *QUICK).stderr
    assert (runs()[0], runs()[1]["verdict"]) == (first, "pass")
    assert not Path("out/unfinished.jsonl").exists()


def test_init_writes_examples_that_load_and_keeps_what_was_edited(cli):
    assert cli("init", "x").exit_code == cli("init", "x").exit_code == 0
    example = ("x/scenarios/harvest/damp-patch.yaml", "--controller", "x/my_controller.py:MyController")
    assert cli("run", *example, *QUICK).exit_code == 0
    Path("x/my_controller.py").write_text("mine")
    assert (cli("init", "x").exit_code, Path("x/my_controller.py").read_text()) == (2, "mine")


@pytest.mark.parametrize("naming", [("--controller", "my.py:Fan"), ("--set", "controller=my.py:Fan")])
def test_a_controller_named_on_the_command_line_takes_params(cli, write, naming):
    write("my.py", CONTROLLERS)
    assert (
        cli("run", write("a.yaml", GOOD), *naming, "--set", "controller.params.rpm=1200", *QUICK).exit_code
        == 0
    )
    assert Trace.read(Path("out", runs()[0]["trace"]))["commanded_fan_rpm"][-1] == 1200


def test_and_so_it_does_in_a_search(write):
    scenario = load_one(write("a.yaml", GOOD), "rules", None, ["controller.params.wait_s=5"])
    assert (scenario.controller.name, scenario.controller.params) == ("rules", {"wait_s": 5})
