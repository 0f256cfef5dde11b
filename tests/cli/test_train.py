import json
from pathlib import Path

import pytest

pytest.importorskip("torch")

from harvest_models.runtime.segmenter import Segmenter
from harvest_models.runtime.tasks import TASKS
from harvest_models.train import training

SUBJECTS = {"impurity": ("grain",), "residue": ("residue", "--set", "size_px=192", "--set", "straw_pct=50")}


@pytest.fixture(autouse=True)
def few_scored_frames(monkeypatch):
    monkeypatch.setattr(training, "SCORED_FRAMES", 2)
    monkeypatch.setattr(training, "CHECK_FRAMES", 2)


@pytest.fixture
def train(cli):
    def train(task, *words, minutes=0.005):
        if not Path("set").exists():
            assert cli("render", *SUBJECTS[task], "--count", 5, "--out", "set").exit_code == 0
        return cli("train", task, "--minutes", minutes, "--threads", 1, "--out", "m.onnx", *words)

    return train


@pytest.mark.parametrize("task", SUBJECTS)
def test_photos_become_a_model_that_is_scored_only_on_those_held_out(cli, train, task):
    result = train(task, "--data", "set")
    assert result.exit_code == 0, result.stderr
    trained, shipped = (Segmenter(path, task=TASKS[task]).trained_on for path in (Path("m.onnx"), None))
    assert trained > shipped and len(trained - shipped) == 4
    card = Path("m.md").read_text()
    assert Path("m.curves.png").read_bytes().startswith(b"\x89PNG")
    score = json.loads(cli("score", task, "set", "--model", "m.onnx", "--json").stdout)
    assert (score["photos"], score["trained_on_left_out"]) == (1, 4)
    # So short a training leaves what the shipped weights know.
    name = TASKS[task].needed[0]
    before = next(row for row in card.splitlines() if f"held-out photos | before | {name} |" in row)
    assert score["classes"][name]["f1"] == pytest.approx(float(before.split("|")[6]), abs=0.1)


def test_the_same_command_resumes_and_other_photos_are_refused(train):
    def steps(minutes):
        return int(train("impurity", "--data", "set", minutes=minutes).stdout.split()[0])

    first = steps(0.005)
    assert steps(0.005) == first < steps(0.08)
    model = Path("m.onnx").read_bytes()
    refused = train("impurity", "--data", "set", "--hold-out", 0.4, minutes=1)
    assert (refused.exit_code, "other photos or labels" in refused.stderr) == (2, True)
    assert Path("m.onnx").read_bytes() == model


def test_an_int8_copy_is_scored_beside_the_model(train, monkeypatch):
    monkeypatch.setattr("harvest_models.train.int8.WORTH_IT", 0)
    assert train("impurity", "--int8").exit_code == 0
    row = next(line for line in Path("m.md").read_text().splitlines() if "| int8 | grain |" in line)
    assert float(row.split("|")[6]) > 0.9
    assert Path("m.int8.onnx").stat().st_size < Path("m.onnx").stat().st_size / 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--arch", "iu-net"), "choose from compact, attention-unet"),
        (("--data", "missing"), "missing"),
        (("--map", "a=b"), "need --data"),
        (("--data", "set", "--unlabelled", "kernel"), "--unlabelled kernel"),
        (("--start", "shipped", "--width", 2), "--width 2"),
        (("--start", "m.onnx"), "would replace"),
    ],
)
def test_a_bad_job_is_refused_before_anything_is_written(train, words, cause):
    result = train("impurity", *words)
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["set"]


def test_a_file_of_the_users_is_not_replaced(train, write):
    card = write("m.md", "my notes")
    assert train("impurity").exit_code == 2
    assert card.read_text() == "my notes"
