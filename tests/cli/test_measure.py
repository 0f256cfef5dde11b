import json
import os
import shutil
import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from harvest_hil.cli.main import main
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain import render


def frame(sample=0):
    return cv2.resize(
        render(Exposure(Mix.typical(2), 1, sample)).image, (640, 512), interpolation=cv2.INTER_AREA
    )


@pytest.fixture
def photo(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), frame())
    return tmp_path / "a.png"


def measure(*arguments):
    result = CliRunner().invoke(main, ["measure", "impurity", *map(str, arguments)], catch_exceptions=False)
    lines = [json.loads(line) for line in result.stdout.splitlines()] if "--json" in arguments else None
    return result, lines


def test_a_photo_gives_its_rate_mask_and_overlay_and_may_be_measured_again(photo, tmp_path):
    for _ in range(2):
        result, (line,) = measure(photo, "--json", "--out", tmp_path / "out")
        assert (result.exit_code, line["image"], line["accepted"]) == (0, str(photo), True)
    mask = cv2.imread(str(tmp_path / "out/masks/a.png"), cv2.IMREAD_UNCHANGED)
    assert mask.shape == (512, 640)
    assert np.count_nonzero(mask == 2) == pytest.approx(line["impurity_px"], rel=0.03)
    assert cv2.imread(str(tmp_path / "out/overlays/a.jpg")).shape == (512, 640, 3)
    assert 0.3 < line["impurity_pct"] < 8


def test_photos_as_people_save_them_give_the_same_mask(photo, tmp_path):
    folder = tmp_path / "小麦 fält"
    folder.mkdir()
    picture = Image.open(photo)
    exif = Image.Exif()
    exif[0x0112] = 6
    picture.rotate(90, expand=True).save(folder / "turned.JPG", exif=exif, quality=97)
    picture.convert("RGBA").save(folder / "älpha.png")
    picture.convert("CMYK").save(folder / "cmyk.tif")
    (folder / "deep.png").write_bytes(cv2.imencode(".png", frame().astype(np.uint16) * 257)[1])
    picture.convert("L").save(folder / "grey.png")
    Image.fromarray(np.asarray(picture.convert("L")).astype(np.uint16) * 257).save(folder / "grey16.PNG")
    (folder / "._grey.png").write_bytes(b"a Mac's note")
    (folder / "notes.txt").write_text("not a photo")
    result, lines = measure(photo, folder, "--json", "--out", tmp_path / "out")
    assert (result.exit_code, len(lines)) == (0, 7)
    masks = {path.stem: np.asarray(Image.open(path)) for path in (tmp_path / "out/masks").iterdir()}
    for name in ("turned", "älpha", "cmyk", "deep"):
        assert np.mean(masks[name] == masks["a"]) > 0.99
    assert np.array_equal(masks["grey"], masks["grey16"])
    assert all(line["accepted"] for line in lines)


def test_identical_photos_with_one_stem_are_all_measured_and_kept(photo, tmp_path):
    for name in ("A.bmp", "a-2.bmp"):
        Image.open(photo).save(tmp_path / name)
    for _ in range(2):  # the second time, the folder holds the first time's output
        _, lines = measure(tmp_path, "--json", "--out", tmp_path / "out")
        assert [line["accepted"] for line in lines] == [True] * 3
    assert {path.name for path in (tmp_path / "out/masks").iterdir()} == {"A.png", "a-2.png", "a-3.png"}
    assert "Pooled over 3 frames" in measure(tmp_path)[0].stdout


@pytest.mark.parametrize("name", ["text.jpg", "cut.png", "empty.png", "missing.png", "folder", "text.mp4"])
def test_an_unreadable_file_is_one_line_and_the_rest_are_measured(photo, tmp_path, capfd, name):
    for text in ("text.jpg", "text.mp4"):
        (tmp_path / text).write_text("hello")
    (tmp_path / "cut.png").write_bytes(photo.read_bytes()[:20_000])
    (tmp_path / "empty.png").touch()
    (tmp_path / "folder").mkdir()
    result, lines = measure(tmp_path / name, photo, "--json")
    assert (result.exit_code, [line["image"] for line in lines]) == (2, [str(photo)])
    assert result.stderr.startswith(f"Error: {tmp_path / name}: ")
    assert result.stderr.count("\n") == 1
    assert capfd.readouterr().err == ""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_in_an_old_encoding_are_measured_or_named(photo, tmp_path):
    photo.rename(tmp_path / os.fsdecode(b"f\xe4lt.png"))
    (tmp_path / os.fsdecode(b"f\xe4lt.mp4")).touch()
    result, (line,) = measure(tmp_path, "--json", "--out", tmp_path / "out")
    assert line["mask"].endswith("f_lt-2.png")
    assert "valid UTF-8" in result.stderr


def test_a_rejected_photo_gives_its_reason_and_is_no_error(tmp_path):
    Image.new("RGB", (64, 48)).save(tmp_path / "night.png")
    result, (line,) = measure(tmp_path, "--json")
    assert (result.exit_code, line["accepted"], line["reason"], line["impurity_pct"]) == (
        0,
        False,
        "dark",
        None,
    )


def test_a_video_counts_each_sample_once_and_says_when_it_breaks_off(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCV_FFMPEG_LOGLEVEL", "-8")  # FFmpeg reads it once, and later tests need it quiet
    path = tmp_path / "clip.avi"
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 5, (640, 512))
    for sample in (0, 0, 1, 2):
        video.write(frame(sample))
    video.release()
    _, lines = measure(path, "--json", "--out", tmp_path / "out")
    assert [(line["frame"], line.get("reason")) for line in lines] == list(
        enumerate([None, "frozen", None, None])
    )
    assert len(list((tmp_path / "out/masks/clip").iterdir())) == 4
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result, _ = measure(path)
    assert result.exit_code == 2
    assert "breaks off" in result.stderr


def test_the_users_own_masks_are_never_replaced(photo, tmp_path):
    (tmp_path / "masks").mkdir()
    shutil.copy(photo, tmp_path / "masks/a.png")
    result, _ = measure(photo, "--out", tmp_path)
    assert result.exit_code == 2
    assert (tmp_path / "masks/a.png").read_bytes() == photo.read_bytes()


def test_a_bad_model_is_bad_input(photo):
    result, _ = measure(photo, "--model", photo)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert "ONNX" in result.stderr
