import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from colour_model import colour_model, labelled_set, stripes
from harvest_hil.cli.main import main
from harvest_hil.errors import InputError
from harvest_hil.harness.harvest.surrogate.model import SurrogatePerceiver, odds
from harvest_hil.harness.harvest.surrogate.store import load_fit
from harvest_hil.harness.scoring import robustness
from harvest_hil.harness.scoring.record import digest
from harvest_sim.imaging.exposure import Exposure, Mix

CLASSES = ["background", "grain", "impurity"]


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """A model that finds half of the impurity, give or take two rows of 160."""
    folder = tmp_path_factory.mktemp("scored")
    colour_model(folder / "m.onnx", CLASSES, trained_on=("0" * 16,))
    seen = [(true, true // 2 + off) for true in range(16, 40, 4) for off in (-2, 2)]
    labelled_set(folder / "set", CLASSES, [[stripes(0, 160 - n, n) for n in pair] for pair in seen])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(robustness, "PHOTOS", 1)
        patch.setattr(robustness, "WHOLE_PX", 160)
        words = ["score", "impurity", folder / "set", "--model", folder / "m.onnx", "--out", folder]
        assert CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False).exit_code == 0
    return folder / "m.onnx", folder / "score.json"


@pytest.mark.parametrize("impurity_pct", [1, 5])
def test_the_surrogate_misses_what_the_model_misses_in_the_photos(scored, impurity_pct):
    fit, mix = load_fit(*scored), Mix.typical(impurity_pct)
    perceive = SurrogatePerceiver(fit, 0)
    seen = [perceive(Exposure(mix, sample=n)) for n in range(1500)]
    cover = np.mean([each.impurity_px / (each.impurity_px + each.grain_px) for each in seen])
    assert cover == pytest.approx(fit.particles.expect(odds(mix))[0] / 2, rel=0.06)
    assert np.dot(fit.network.variance, [1, 0.16]) ** 0.5 == pytest.approx(2 / 160, rel=0.15)
    assert fit.source == "12 held-out photos in score.json"
    assert perceive(replace(Exposure(mix), light=0)).reason == "dark"


def changed(scored, tmp_path, change):
    score = json.loads(scored[1].read_bytes())
    change(score)
    (tmp_path / "s.json").write_text(json.dumps(score))
    return scored[0], tmp_path / "s.json"


def test_dust_shifts_the_reading_as_it_did_in_the_photos(scored, tmp_path):
    def halve(score):
        for step in score["robustness"]["effects"]["dust"]:
            step["confusion"] = [[0, 0, 0], [0, 100, 0], [0, 75, 25] if step["strength"] else [0, 50, 50]]

    dust = load_fit(*changed(scored, tmp_path, halve)).network.spoiling["dust"]
    assert (*dust.at(0)[2:], *dust.at(0.2)[2:]) == pytest.approx((1, 0, 0.5, 0), abs=1e-9)


@pytest.mark.parametrize(("steady", "spill"), [(0, 0.2), (30, 0)])
def test_false_impurity_grows_with_the_cover_only_if_it_does_in_the_photos(scored, tmp_path, steady, spill):
    def mark(score):
        for true, photo in zip(range(100, 340, 20), score["images"], strict=True):
            false = round(steady + spill * true)
            photo["confusion"] = [[0, 0, 0], [0, 1000 - true - false, false], [0, 0, true]]

    with_no_impurity = load_fit(*changed(scored, tmp_path, mark)).network.mean[0]
    assert with_no_impurity == pytest.approx(steady / 790, abs=1e-3)


def each_photo(**fields):
    return lambda score: [photo.update(fields) for photo in score["images"]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda score: score.update(model_sha256="0"), "another model"),
        (lambda score: score.update(held_out=False), "was trained on"),
        (
            lambda score: score.update(images=score["images"][:9]),
            "takes 10 usable photos of grain, and has 9",
        ),
        (lambda score: score.update(task="residue"), "score of residue"),
        (lambda score: score.update(robustness=None), "score --out"),
        (lambda score: score.update(format=2), "newer"),
        (lambda score: score.pop("classes"), "not a score.json"),
        (each_photo(confusion=[[1]]), "not a score.json"),
        (each_photo(rejected="dark"), "12 rejected as dark"),
        (each_photo(confusion=[[0, 0, 0], [0, 9, 1], [0, 0, 0]]), "labelled impurity"),
        (each_photo(confusion=[[0, 90, 0], [0, 9, 0], [0, 0, 5]]), "--unlabelled"),
    ],
)
def test_a_score_that_would_mislead_is_refused(scored, tmp_path, change, cause):
    with pytest.raises(InputError, match=rf"s\.json: .*{cause}"):
        load_fit(*changed(scored, tmp_path, change))


def test_a_change_to_any_of_a_models_files_makes_it_another_model(scored, tmp_path, write):
    shutil.copy(scored[0], tmp_path / "m.onnx")
    digests = {digest(write("m.yaml", f"pixel_weight: {weight}")) for weight in (0.1, 0.2)}
    colour_model(tmp_path / "m.onnx", CLASSES)
    assert len({*digests, digest(tmp_path / "m.yaml")}) == 3


def test_a_run_takes_the_key_and_refuses_it_for_another_model(scored, cli, write):
    words = ["run", write("s.yaml", "duration_s: 30"), "--camera", "surrogate", "--jobs", "0", "--out", "out"]
    words += ["--set", f"camera_errors={scored[1]}"]
    assert cli(*words, "--model", scored[0]).exit_code == 0
    for name in ("results.json", "report.html"):
        assert "12 held-out photos in score.json" in Path("out", name).read_text("utf-8")
    refused = cli(*words)
    assert (refused.exit_code, "another model" in refused.stderr) == (2, True)
