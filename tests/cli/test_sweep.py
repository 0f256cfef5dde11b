import csv
import json
from pathlib import Path

import pytest
from junitparser import JUnitXml

import unsound
from harvest_hil.harness.results import read_results

SCENARIO = """
name: <b>wet</b>
duration_s: 5
controller: fixed
require: [{signal: moisture_pct, max: 20}]
vary: {terrain.roll_deg: [-4, 4], crop.moisture_pct: [10, 22]}
"""
QUICK = ("--camera", "perfect", "--jobs", 1)


def table(folder):
    with Path(folder, "sweep.csv").open() as file:
        return list(csv.DictReader(file))


def test_a_grid_gives_each_margin_and_the_input_that_matters(cli, write):
    done = cli("sweep", write("s.yaml", SCENARIO), "--grid", "--budget", 20, *QUICK, "--out", "out")
    assert (done.exit_code, "12 of 16 runs passed" in done.stdout) == (1, True)
    rows = table("out")
    assert sorted({float(row["crop.moisture_pct"]) for row in rows}) == [10, 14, 18, 22]
    for row in rows:
        assert float(row["margin of moisture_pct <= 20.0"]) == pytest.approx(
            20 - float(row["crop.moisture_pct"])
        )
    influence = json.loads(Path("out/results.json").read_text())["sweep"]["influence"]["moisture_pct <= 20.0"]
    assert influence == pytest.approx({"crop.moisture_pct": 1, "terrain.roll_deg": 0}, abs=1e-6)
    assert len(read_results(Path("out/results.json"))[0]) == 16
    assert JUnitXml.fromfile("out/junit.xml").failures == 1
    page = Path("out/report.html").read_text()
    assert "&lt;b&gt;wet" in page and "--set crop.moisture_pct=22" in page


def test_neither_an_interrupt_nor_the_number_of_workers_changes_the_results(cli, write, monkeypatch):
    monkeypatch.setenv("INTERRUPT", "yes")
    controller = f"{unsound.__file__}:Interrupts"
    words = ("sweep", write("s.yaml", SCENARIO), "--budget", 12, "--controller", controller, "--seed", 2)
    stopped = cli(*words, *QUICK, "--out", "a")
    finished = len(table("a"))
    assert (stopped.exit_code, 0 < finished < 12, "repeat the command" in stopped.stderr) == (130, True, True)
    monkeypatch.delenv("INTERRUPT")
    resumed = cli(*words, *QUICK, "--out", "a")
    assert f"{finished} runs were taken" in resumed.stderr
    assert cli(*words, "--camera", "perfect", "--jobs", 2, "--out", "b").exit_code == resumed.exit_code == 1
    assert table("a") == table("b")


def test_set_takes_a_key_out_of_the_sweep_and_whole_numbers_stay_whole(cli, write):
    path = write("s.yaml", SCENARIO.replace("terrain.roll_deg: [-4, 4]", "seed: [0, 50]"))
    assert (
        cli("sweep", path, "--set", "crop.moisture_pct=11", "--budget", 4, *QUICK, "--out", "o").exit_code
        == 0
    )
    assert [row["seed"].isdecimal() and "crop.moisture_pct" not in row for row in table("o")] == [True] * 4


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        ("duration_s: 5", ["--grid"], "needs --budget 256"),
        ("batch: {}", [], "nothing to vary"),
        (
            "faults: [{device: tilt, mode: off}]\nvary: {duration_s: [5, 300], faults.0.at_s: [0, 20]}",
            [],
            "the run ends at 5 s",
        ),
        (SCENARIO, ["--out", "."], "sweep.csv"),
    ],
)
def test_bad_input_is_refused_before_any_run(cli, write, text, words, message):
    mine = write("sweep.csv", "mine")
    done = cli("sweep", write("s.yaml", text), *words)
    assert (done.exit_code, message in done.stderr, mine.read_text()) == (2, True, "mine")
