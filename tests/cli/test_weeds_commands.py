import csv
import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from box_model import ULTRALYTICS, boxed_set, fixed_model, see_squares, squares
from harvest_hil.harness.scoring.boxes import precision
from harvest_models.runtime.detector import Detector
from harvest_models.runtime.tasks import WEEDS

MAIZE, GRASS, BROADLEAF = (0, 10, 10, 50, 50), (1, 70, 10, 100, 40), (2, 70, 70, 100, 100)


@pytest.fixture
def weeds(cli, monkeypatch):
    see_squares(monkeypatch)
    model = fixed_model(Path("m.onnx"), [[0]], ULTRALYTICS | {"names": str(dict(enumerate(WEEDS.classes)))})
    return lambda command, *words: cli(command, "weeds", *words, "--model", model)


def test_measure_gives_boxes_and_does_not_take_a_dark_photo_for_clean_ground(weeds):
    for name, image in {
        "a": squares((256, 128), MAIZE, GRASS),
        "b": squares((64, 64)),
        "c": np.zeros((64, 64)),
    }.items():
        cv2.imwrite(f"{name}.png", image.astype(np.uint8))
    plants, bare, dark = map(json.loads, weeds("measure", ".", "--json", "--out", "out").stdout.splitlines())
    assert [(box["label"], box["xyxy"]) for box in plants["boxes"]] == [
        ("maize", [10, 10, 50, 50]),
        ("grass_weed", [70, 10, 100, 40]),
    ]
    assert (bare["accepted"], bare["boxes"], dark["accepted"], dark["reason"]) == (True, [], False, "dark")
    rows = list(csv.DictReader(Path("out/boxes.csv").read_text().splitlines()))
    assert [(row["label"], row["x1"]) for row in rows] == [("maize", "50.0"), ("grass_weed", "100.0")]
    assert cv2.imread("out/overlays/a.jpg").shape == (128, 256, 3)
    assert "no plants" in weeds("measure", "a.png", "--min-score", 0.95).stdout


def test_plants_that_a_model_imagines_in_a_black_photo_do_not_vouch_for_it(weeds, monkeypatch):
    detect = Detector.detect
    monkeypatch.setattr(Detector, "detect", lambda self, *_: detect(self, squares((64, 64), MAIZE)))
    cv2.imwrite("capped.png", np.random.default_rng(0).integers(0, 9, (256, 256, 3), np.uint8))
    reading = json.loads(weeds("measure", "capped.png", "--json").stdout)
    assert (reading["accepted"], reading["reason"]) == (False, "dark")


def test_measure_reads_each_frame_of_a_video(weeds, monkeypatch):
    monkeypatch.setenv("OPENCV_FFMPEG_LOGLEVEL", "-8")  # FFmpeg reads it once, and later tests need it quiet
    video = cv2.VideoWriter("row.avi", cv2.VideoWriter.fourcc(*"MJPG"), 5, (128, 128))
    for count in (1, 2, 3):
        video.write(squares((128, 128), *[MAIZE, GRASS, BROADLEAF][:count]))
    video.release()
    lines = [json.loads(line) for line in weeds("measure", "row.avi", "--json").stdout.splitlines()]
    assert [(line["frame"], len(line["boxes"])) for line in lines] == [(0, 1), (1, 2), (2, 3)]


def test_score_counts_only_the_classes_that_the_set_boxes(weeds):
    pytest.importorskip("faster_coco_eval")
    boxed_set(Path("set"), ["corn"], [([MAIZE], [MAIZE, GRASS]), ([MAIZE], [BROADLEAF])])
    assert "--map corn=CLASS" in weeds("score", "set").stderr
    found = json.loads(weeds("score", "set", "--map", "corn=maize", "--json").stdout)
    assert found["classes"]["maize"] == pytest.approx(
        {
            "precision": 1,
            "recall": 0.5,
            "f1": 2 / 3,
            "iou": 1,
            "true_boxes": 2,
            "ap50": 51 / 101,
            "ap50_95": 51 / 101,
        }
    )
    assert (found["classes"]["grass_weed"]["f1"], found["overall"]["f1"]) == (None, pytest.approx(2 / 3))
    strict = json.loads(weeds("score", "set", "--map", "corn=maize", "--unlabelled", "none", "--json").stdout)
    assert strict["overall"]["f1"] == pytest.approx(2 / 5)


def test_score_names_the_extra_that_map_needs(weeds, monkeypatch):
    monkeypatch.setattr(precision, "available", lambda: False)
    result = weeds("score", boxed_set(Path("set"), WEEDS.classes, [([MAIZE], [MAIZE])]), "--json")
    assert (json.loads(result.stdout)["map50"], json.loads(result.stdout)["mean_f1"]) == (None, 1)
    assert "harvest-hil[data]" in result.stderr


def test_the_report_shows_the_worst_photo_and_keeps_names_as_text(weeds):
    boxed_set(Path("set"), ["maize", "<b>$x^{$"], [([MAIZE], [MAIZE]), ([MAIZE, GRASS], [MAIZE])])
    assert weeds("score", "set", "--out", "out").exit_code == 0
    page, found = Path("out/report.html").read_text(), json.loads(Path("out/score.json").read_text())
    assert "01.png" in page and "00.png" not in page and "<b>$" not in page
    assert [step["f1"] for step in found["robustness"]["effects"]["light"]][:3:2] == [0, 0.8]


def test_train_keeps_a_class_of_the_users_resumes_and_never_scores_what_it_saw(cli):
    pytest.importorskip("torch")
    boxed_set(Path("set"), ["soy", "pigweed", "flag"], [([MAIZE, GRASS, BROADLEAF],) * 2] * 4)
    words = [
        "train",
        "weeds",
        "--data",
        "set",
        "--out",
        "m.onnx",
        "--threads",
        1,
        "--rendered",
        0,
        "--size",
        128,
    ]
    words += ["--map", "pigweed=broadleaf_weed", "--map", "flag=ignore", "--hold-out", 0.25]
    result = cli(*words, "--minutes", 0.001)
    assert "F1 on 1 held-out photos, trained: broadleaf_weed" in result.stdout
    assert Detector(Path("m.onnx")).classes == (*WEEDS.classes, "soy")
    assert "| soy |" in Path("m.md").read_text()
    assert "other photos or labels" in cli(*words, "--minutes", 1, "--unlabelled", "maize").stderr
    found = json.loads(cli("score", "weeds", "set", "--model", "m.onnx", "--json").stdout)
    assert (found["photos"], found["held_out"]) == (1, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["train", "weeds", "--out", "m.onnx", "--int8"], "--int8 is not for weeds"),
        (["train", "weeds", "--out", "m.onnx", "--size", 300], "multiple of 32"),
        (["train", "weeds", "--out", "m.onnx", "--data", "set", "--hold-out", 0], "has a box that counts"),
        (["score", "weeds", "set"], "nothing in it is boxed"),
        (["score", "residue", "set", "--min-score", 0.5], "--min-score is not for residue"),
        (["measure", "weeds", "set", "--min-score", "nan"], "must be a number"),
        (["measure", "weeds", "set", "--model", "lost.onnx"], "no such model file"),
    ],
)
def test_bad_input_names_its_cause(cli, words, cause):
    if words[0] == "train":
        pytest.importorskip("torch")
    boxed_set(Path("set"), WEEDS.classes, [([], [])])
    result = cli(*words)
    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
