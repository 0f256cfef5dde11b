import csv

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from harvest_hil.cli.main import main
from harvest_hil.harness.rendering import grain_exposure


def render(out, *arguments):
    return CliRunner().invoke(
        main, ["render", "grain", "--out", str(out), *arguments], catch_exceptions=False
    )


def test_truth_describes_the_frames(tmp_path):
    assert render(tmp_path, "--count", "2", "--set", "impurity_pct=4", "--set", "fill=0.5").exit_code == 0
    rows = list(csv.DictReader((tmp_path / "truth.csv").read_text().splitlines()))
    assert [row["impurity_pct"] for row in rows] == ["4", "4"]
    assert rows[0]["sample_impurity_pct"] != rows[1]["sample_impurity_pct"]
    for row in rows:
        mask = cv2.imread(str(tmp_path / "masks" / row["image"]), cv2.IMREAD_UNCHANGED)
        assert cv2.imread(str(tmp_path / "images" / row["image"])).shape == (1024, 1280, 3)
        assert np.bincount(mask.ravel())[1:].tolist() == [int(row["grain_px"]), int(row["impurity_px"])]
        assert not mask[:200].any()


def test_a_seed_repeats_and_a_shorter_set_replaces_a_longer_one(tmp_path):
    first = []
    for count, seed in (("2", "3"), ("1", "4"), ("1", "3")):
        render(tmp_path, "--count", count, "--seed", seed)
        first.append((tmp_path / "images/grain_00000.png").read_bytes())
    assert first[0] == first[2] != first[1]
    assert len(list(tmp_path.glob("*/*.png"))) == 2


def test_shares_of_broken_and_green_keep_the_impurity():
    mix = grain_exposure(["impurity_pct=10", "broken_pct=20", " green_pct = 50"], 0).mix
    assert (mix.impurity_pct, mix.broken, mix.green) == pytest.approx((10, 0.18, 0.05))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("impurity=2", "did you mean impurity_pct"),
        ("zzz=1", "the keys are"),
        ("dust=2", "from 0 to 1"),
        ("dust=nan", "from 0 to 1"),
        ("light", "must be a number"),
    ],
)
def test_a_bad_setting_is_one_line_and_writes_nothing(tmp_path, setting, message):
    result = render(tmp_path / "out", "--set", setting)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_the_users_own_truth_is_never_replaced(tmp_path):
    (tmp_path / "truth.csv").write_text("weighed")
    assert render(tmp_path).exit_code == 2
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("truth.csv", "weighed")]
