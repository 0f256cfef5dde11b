import json
from pathlib import Path

import cv2
import pytest

from colour_model import colour_model, labelled_set, painted, stripes
from harvest_models.runtime.spec import photo_digest

GRAIN = ["background", "grain", "impurity"]
GROUND = ["soil", "vegetation", "straw"]
PERFECT = (stripes(10, 110, 40),) * 2
HALF_MISSED = stripes(10, 110, 40), stripes(10, 130, 20)


@pytest.fixture
def score(cli):
    def score(*words, task="impurity", **keys):
        model = colour_model(Path("m.onnx"), GRAIN if task == "impurity" else GROUND, **keys)
        result = cli("score", task, "set", "--model", model, *words)
        if "--json" not in words or result.exit_code:
            return result
        return json.loads(result.stdout, parse_constant=pytest.fail)

    return score


def test_the_measures_are_those_worked_by_hand(score):
    labelled_set(Path("set"), GRAIN, [PERFECT, HALF_MISSED])
    found = score("--json", pixel_weight=1.0)
    assert found["classes"]["impurity"] == pytest.approx(
        {"precision": 1, "recall": 0.75, "f1": 6 / 7, "iou": 0.75, "true_px": 80 * 160}
    )
    assert found["confusion"][2] == [0, 20 * 160, 60 * 160]
    assert (found["miou"], found["mpa"]) == pytest.approx(((1 + 11 / 12 + 0.75) / 3, 2.75 / 3))
    points = 100 * 20 / 150
    expected = {"photos": 2, "mean_abs": points / 2, "bias": -points / 2, "worst": -points}
    assert found["error"] == pytest.approx(expected)
    assert found["measured_error"] == pytest.approx(expected, rel=1e-5)
    assert found["ms_per_image"] > 0
    assert not Path("runs").exists()


def test_residue_is_also_scored_as_straw_against_the_rest_and_absent_classes_are_null(score):
    labelled_set(Path("set"), GROUND, [(stripes(40, 40, 80), stripes(80, 0, 80))])
    found = score("--json", task="residue")
    assert (found["straw_against_rest"], found["miou"]) == ({"miou": 1, "mpa": 1}, 0.5)
    assert found["classes"]["vegetation"]["precision"] is found["classes"]["road"]["iou"] is None


def outline_impurity_only():
    Path("set").mkdir()
    cv2.imwrite("set/a.png", painted(stripes(0, 120, 40)))
    shape = {"label": "impurity", "shape_type": "rectangle", "points": [[0, 120], [160, 160]]}
    size = {"imageWidth": 160, "imageHeight": 160}
    Path("set/a.json").write_text(json.dumps({"shapes": [shape], "imagePath": "a.png", **size}))


@pytest.mark.parametrize(
    ("words", "grain_f1", "rates", "note"),
    [
        ([], 0, 0, "count as background"),
        (["--unlabelled", "Grain"], 1, 1, "count as grain"),
        (["--unlabelled", "ignore"], None, 0, "count for nothing"),
    ],
)
def test_unlabelled_pixels_count_as_the_user_says(score, words, grain_f1, rates, note):
    outline_impurity_only()
    found = score("--json", *words)
    assert (found["classes"]["grain"]["f1"], found["error"]["photos"]) == (grain_f1, rates)
    assert any(note in text and "75 %" in text for text in found["notes"])


def test_photos_that_were_trained_on_never_pass_for_held_out(score):
    first, second = map(photo_digest, labelled_set(Path("set"), GRAIN, [PERFECT, HALF_MISSED]))
    some = score("--json", trained_on=(first,))
    assert (some["held_out"], some["trained_on_left_out"], some["classes"]["impurity"]["recall"]) == (
        True,
        1,
        0.5,
    )
    assert "left out 1 photo " in score(trained_on=(first,)).stdout
    assert score("--json", trained_on=(first, second))["held_out"] is False
    assert "Not a held-out score" in score(trained_on=(first, second)).stdout
    assert score("--json")["held_out"] is None


def test_groups_are_chosen_and_one_shared_with_training_is_noted(score, write):
    photos = labelled_set(Path("set"), GRAIN, [PERFECT] * 3)
    write("set/groups.csv", "image,group\n00.png,a\n01.png,a\n02.png,b\n")
    assert [each["image"] for each in score("--json", "--group", "b")["images"]] == ["02.png"]
    assert "share a group" in score(trained_on=(photo_digest(photos[0]),)).stdout


def test_a_folders_test_split_is_chosen(score):
    labelled_set(Path("set/train"), GRAIN, [PERFECT])
    labelled_set(Path("set/test"), GRAIN, [HALF_MISSED])
    assert score("--json", "--split", "test")["classes"]["impurity"]["recall"] == 0.5
    assert "train split" in score().stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--group", "a"], "no group a"),
        (["--split", "test"], "no test split"),
        (["--unlabelled", "sky"], "should be ignore, or one of"),
        (["--map", "impurity=debris"], "--map 'debris=impurity'"),
        (["--model", "set/classes.txt"], "ONNX"),
        (["--out", "set"], "was not written by this command"),
    ],
)
def test_bad_input_is_one_line(score, write, words, cause):
    labelled_set(Path("set"), GRAIN, [PERFECT])
    write("set/report.html", "mine")
    result = score(*words)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


def test_the_report_shows_the_worst_photos_and_what_spoiling_costs(score):
    labelled_set(Path("set"), GROUND, [PERFECT, HALF_MISSED, (stripes(10, 110, 40), stripes(10, 150))])
    for kind in ("images", "masks"):
        Path(f"set/{kind}/02.png").rename(f"set/{kind}/a&b.png")
    found = score("--json", "--out", "out", task="residue")
    assert found == json.loads(Path("out/score.json").read_bytes())
    effects = found["robustness"]["effects"]
    assert set(effects) == {"defocus_px", "motion_px", "dust", "light", "shadow"}
    assert effects["dust"][0]["iou"] == found["classes"]["straw"]["iou"] > effects["dust"][-1]["iou"]
    assert [step["rejected_share"] for step in effects["defocus_px"]][::4] == [0, 1]
    page = Path("out/report.html").read_text("utf-8")
    assert page.index("<h3>a&amp;b.png") < page.index("<h3>01.png")
    assert "<h3>00.png" not in page
    assert (page.count("data:image/jpeg"), page.count("data:image/svg")) == (8, 2)
