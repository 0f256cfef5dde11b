import csv

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from harvest_hil.cli.main import main
from harvest_hil.harness.rendering.grain import grain_exposure
from harvest_hil.harness.rendering.residue import residue_shot


def render(out, *arguments, kind="grain"):
    return CliRunner().invoke(main, ["render", kind, "--out", str(out), *arguments], catch_exceptions=False)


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


def residue(out, *settings, count=3):
    arguments = (part for setting in ("size_px=96x64", *settings) for part in ("--set", setting))
    return render(out, "--count", str(count), *arguments, kind="residue")


def truth(out):
    return list(csv.DictReader((out / "truth.csv").read_text().splitlines()))


def test_residue_truth_describes_varied_photos(tmp_path):
    assert residue(tmp_path, count=6).exit_code == 0
    assert (tmp_path / "classes.txt").read_text().split()[:3] == ["soil", "vegetation", "straw"]
    for row in truth(tmp_path):
        image, mask, shadow = (
            cv2.imread(str(tmp_path / folder / row["image"]), cv2.IMREAD_UNCHANGED)
            for folder in ("images", "masks", "shadows")
        )
        assert image.shape == (64, 96, 3)
        assert float(row["mask_cover_pct"]) == pytest.approx(100 * (mask == 2).mean(), abs=1e-3)
        assert float(row["shadow_pct"]) == pytest.approx(shadow.mean() / 2.55, abs=1e-3)
    assert len({row["mm_per_px"] for row in truth(tmp_path)}) == 6
    residue(tmp_path, count=2)
    assert len(list(tmp_path.glob("*/*.png"))) == 6


def test_from_50_m_the_cover_is_the_pinned_one_and_the_mask_misses_thin_straw(tmp_path):
    residue(tmp_path, "size_px=400", "height_m=50", "straw_pct=25", "crop=Wheat", "scene=open")
    for row in truth(tmp_path):
        assert (float(row["mm_per_px"]), row["crop"]) == (pytest.approx(11, abs=0.01), "wheat")
        assert float(row["cover_pct"]) == pytest.approx(25, abs=5)
        assert float(row["mask_cover_pct"]) < float(row["cover_pct"]) - 5


def test_pins_reach_the_field_the_sky_and_the_camera():
    pins = {"soil": "red", "sun_elevation_deg": 20, "haze": 0.5, "dust": 0.3, "height_m": 2, "mm_per_px": 1}
    shot = residue_shot(pins, 0, 0)
    assert (shot.field.soil, shot.sky.sun.elevation_deg, shot.sky.haze, shot.dust) == ("red", 20, 0.5, 0.3)
    assert (shot.view.height_m, shot.view.m_per_px) == pytest.approx((2, 0.001))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("height=50", "did you mean height_m"),
        ("sun=3", "sun_elevation_deg or sun_azimuth_deg"),
        ("soil=blue", "one of black"),
        ("size_px=9000", "from 16 to 6000"),
        ("size_px=64x", "like 512"),
        ("straw_pct=101", "from 0 to 100"),
    ],
)
def test_a_bad_residue_setting_is_one_line(tmp_path, setting, message):
    result = residue(tmp_path / "out", setting)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_one_kind_of_set_does_not_take_the_truth_of_another(tmp_path):
    residue(tmp_path, count=1)
    before = truth(tmp_path)
    assert render(tmp_path).exit_code == 2
    assert truth(tmp_path) == before
