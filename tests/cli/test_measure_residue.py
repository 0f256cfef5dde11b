import csv
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational

from colour_model import colour_model, painted, stripes
from harvest_models.runtime.network import Network

FIELD = stripes(60, 20, 80)


@pytest.fixture
def measure(cli, tmp_path):
    model = colour_model(tmp_path / "m.onnx", ["soil", "straw", "road"])
    return lambda *words: cli("measure", "residue", "--model", model, *words)


def save(name, planes=FIELD, **gps):
    exif = Image.Exif()
    if gps:
        exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS[f"GPS{key}"]: value for key, value in gps.items()}
    Image.fromarray(painted(planes)[..., ::-1]).save(name, exif=exif)
    return name


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def rows():
    with Path("out/measurements.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_cover_is_of_the_image_and_of_the_field_in_it(measure):
    (line,) = lines(measure(save("a.png"), "--json", "--out", "out"))
    assert (line["cover_pct"], line["field_cover_pct"]) == pytest.approx((12.5, 25))
    assert np.array_equal(cv2.imread("out/masks/a.png", 0), np.array([0, 2, 3])[FIELD])
    assert cv2.imread("out/overlays/a.jpg").shape == (160, 160, 3)
    (row,) = rows()
    assert (row["image"], row["accepted"], float(row["field_cover_pct"])) == ("a.png", "true", 25)
    assert not Path("out/measurements.geojson").exists()


def test_the_summary_weighs_by_field_and_leaves_out_roads_and_rejected_photos(measure):
    Image.new("RGB", (64, 48)).save("night.png")
    result = measure(
        save("a.png"), save("b.png", stripes(0, 160)), save("c.png", stripes(0, 0, 160)), "night.png"
    )
    assert result.exit_code == 0
    assert result.stdout.splitlines()[2:] == [
        "c.png: 0.0 % of the image, which shows no field",
        "night.png: rejected (dark)",
        "Over 2 photos: 75.0 % of the field in them",
    ]


def test_many_photos_come_in_order_and_meet_the_network_once_each(measure, monkeypatch):
    calls, run = [], Network.__call__
    monkeypatch.setattr(
        Network, "__call__", lambda self, image: calls.append(image.any()) or run(self, image)
    )
    names = [save(f"{n}.png", stripes(160 - n, n)) for n in range(12)]
    found = lines(measure(*names, "--json", "--out", "out"))
    assert [line["cover_pct"] for line in found] == pytest.approx([n / 1.6 for n in range(12)])
    assert sum(calls) == 12


def test_a_video_gives_every_frame(measure, monkeypatch):
    monkeypatch.setenv("OPENCV_FFMPEG_LOGLEVEL", "-8")  # FFmpeg reads it once, and later tests need it quiet
    video = cv2.VideoWriter("clip.avi", cv2.VideoWriter.fourcc(*"MJPG"), 5, (160, 160))
    for straw in (16, 16, 80):
        video.write(painted(stripes(160 - straw, straw)))
    video.release()
    measure("clip.avi", "--out", "out")
    assert [(row["frame"], round(float(row["cover_pct"]))) for row in rows()] == [
        ("0", 10),
        ("1", 10),
        ("2", 50),
    ]


NORTH_EAST = {"Latitude": (45, 5, 24), "LatitudeRef": "N", "Longitude": (126, 16, 48), "LongitudeRef": "E"}


@pytest.mark.parametrize(
    ("changes", "place"),
    [
        ({}, [126.28, 45.09]),
        ({"LatitudeRef": "S", "LongitudeRef": "w"}, [-126.28, -45.09]),
        ({"Longitude": (0, 0, 0)}, [0, 45.09]),
        ({"Latitude": (45, 5.4, IFDRational(0, 0))}, [126.28, 45.09]),
        ({"Latitude": (0, 0, 0), "Longitude": (0, 0, 0)}, None),
        ({"Latitude": (IFDRational(0, 0),) * 3}, None),
        ({"Latitude": (95, 0, 0)}, None),
        ({"LongitudeRef": ""}, None),
        ({"Status": "V"}, None),
    ],
    ids=str,
)
def test_photos_with_a_fix_are_put_on_the_map(measure, changes, place):
    result = measure(save("a.jpg", **NORTH_EAST), save("b.jpg", **NORTH_EAST | changes), "--out", "out")
    features = json.loads(Path("out/measurements.geojson").read_bytes())["features"]
    assert [each["geometry"]["coordinates"] for each in features[1:]] == ([place] if place else [])
    assert features[0]["properties"]["cover_pct"] == float(rows()[0]["cover_pct"])
    assert ("no GPS fix: 1 of 2" in result.stderr) == (not place)


def test_earlier_results_outlast_a_mistyped_path_but_not_new_results(measure):
    measure(save("a.jpg", **NORTH_EAST), "--out", "out")
    assert measure("missing.jpg", "--out", "out").exit_code == 2
    assert (len(rows()), Path("out/measurements.geojson").exists()) == (1, True)
    measure(save("b.png"), "--out", "out")
    assert ([row["image"] for row in rows()], Path("out/measurements.geojson").exists()) == (["b.png"], False)


@pytest.mark.parametrize("name", ["measurements.csv", "measurements.geojson"])
def test_the_users_own_tables_are_kept(measure, write, name):
    theirs = write(f"out/{name}", "mine")
    assert measure(save("a.png"), "--out", "out").exit_code == 2
    assert theirs.read_text() == "mine"


def test_names_stay_text_in_the_table(measure):
    measure(save("=1+2.png"), save("fält, 北.png"), "--out", "out")
    assert [row["image"] for row in rows()] == ["./=1+2.png", "fält, 北.png"]


def test_the_baseline_needs_no_model(cli):
    grey = np.repeat([[20], [100], [100], [220]], 40, axis=0) + painted(FIELD)[..., 0] // 8
    cv2.imwrite("a.png", grey.astype(np.uint8))
    (line,) = lines(cli("measure", "residue", "a.png", "--model", "threshold", "--json"))
    assert line["cover_pct"] == 25
