"""A segmentation-models-pytorch export, through every command that takes a model."""

import json
from pathlib import Path

import pytest

MODEL = Path(__file__).parents[1] / "models" / "smp" / "unet.yaml"


@pytest.fixture
def frames(cli):
    words = ("--count", 3, "--seed", 99, "--set", "impurity_pct=4", "--out", "frames")
    assert cli("render", "grain", *words).exit_code == 0
    return Path("frames")


def test_it_scores_well_only_when_described_rightly(cli, frames, write):
    def grain_f1(model):
        found = json.loads(cli("score", "impurity", frames, "--model", model, "--json").stdout)
        return found["classes"]["grain"]["f1"]

    wrong = MODEL.read_text().replace("grain, impurity", "impurity, grain")
    assert grain_f1(MODEL) > 0.85
    assert grain_f1(write("wrong.yaml", f"onnx: {MODEL.with_suffix('.onnx')}\n{wrong}")) < 0.2


def test_it_measures_photos(cli, frames):
    lines = cli("measure", "impurity", frames / "images", "--model", MODEL, "--json").stdout.splitlines()
    assert [0.3 < json.loads(line)["impurity_pct"] < 20 for line in lines] == [True] * 3


def test_it_runs_in_the_loop(cli, write):
    def measured(*words):
        scenario = write("s.yaml", "duration_s: 30\nbatch: {impurity_pct: 4}\ncontroller: fixed")
        cli("run", scenario, "--jobs", 0, "--out", "out", *words)
        return json.loads(Path("out/results.json").read_text())["runs"][0]["metrics"]["measured_impurity_pct"]

    own = measured("--model", MODEL)
    assert 1 < own < 10
    assert own != measured()


def test_the_bare_file_asks_for_its_description(cli, frames):
    result = cli("measure", "impurity", frames, "--model", MODEL.with_suffix(".onnx"))
    assert (result.exit_code, "unet.yaml" in result.stderr) == (2, True)
