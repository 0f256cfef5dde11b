import csv

import numpy as np
import pytest
from click.testing import CliRunner

from harvest_hil.cli.main import main
from harvest_hil.harness.rendering.weeds import weeds_shot
from harvest_models.data.reading import read_dataset
from harvest_models.data.scores import IGNORE
from harvest_models.data.writing import Boxed, voc_text
from harvest_sim.imaging import rows

SMALL = {"size_px": (200, 150), "weeds_m2": 30.0}


def render(out, *arguments, count=3):
    options = ["--out", str(out), "--count", str(count), "--set", "size_px=200x150", "--set", "weeds_m2=30"]
    return CliRunner().invoke(main, ["render", "weeds", *options, *arguments], catch_exceptions=False)


@pytest.mark.parametrize("formats", [["voc"], ["yolo"], ["coco"], ["voc", "coco"], []])
def test_the_readers_get_back_what_was_drawn(tmp_path, formats):
    assert render(tmp_path, *(f"--format={name}" for name in formats)).exit_code == 0
    dataset = read_dataset(tmp_path, rows.CLASSES, want="boxes")
    assert (dataset.format.lower(), dataset.classes) == ((formats or ["coco"])[-1], rows.CLASSES)
    table = list(csv.DictReader((tmp_path / "truth.csv").read_text().splitlines()))
    assert sum(int(row["uncounted"]) for row in table) > 0
    for number, (item, row) in enumerate(zip(dataset.items, table, strict=True)):
        photo, read = rows.render(weeds_shot(SMALL, 0, number)), item.boxes()
        drawn = photo.boxes[photo.boxes.counted] if formats == ["yolo"] else photo.boxes
        assert np.array_equal(item.image(), photo.image)
        assert read.labels.tolist() == np.where(drawn.counted, drawn.labels, IGNORE).tolist()
        assert abs(read.xyxy - drawn.xyxy.round())[drawn.counted].max() <= 1
        assert abs(read.xyxy - drawn.xyxy.round())[drawn.counted].mean() < 0.05
        assert [int(row[name]) for name in rows.CLASSES] == [(read.labels == i).sum() for i in range(3)]


@pytest.mark.parametrize("name", ["voc", "yolo", "coco"])
def test_bare_ground_is_a_photo_with_no_boxes(tmp_path, name):
    render(tmp_path, "--format", name, "--set", "weeds_m2=0", "--set", "gaps_pct=100", count=1)
    (item,) = read_dataset(tmp_path, rows.CLASSES, want="boxes").items
    assert len(item.boxes().labels) == 0


def test_a_new_set_leaves_no_label_of_the_old_one(tmp_path):
    render(tmp_path)
    render(tmp_path, "--format", "voc", "--seed", "1", count=1)
    left = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert left == {".harvest-hil", "classes.txt", "truth.csv", "weeds_00000.png", "weeds_00000.xml"}


@pytest.mark.parametrize("arguments", [[], ["--format", "voc"]])
def test_the_users_own_labels_are_never_replaced_or_removed(tmp_path, arguments):
    (tmp_path / "coco.json").write_text("mine")
    assert render(tmp_path, *arguments).exit_code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        (["leaves=5-3"], "like 4 or 3-5"),
        (["species=oak"], "barnyard grass"),
        (["weather=snow"], "sun, cloud, rain"),
        (["size_px=4096", "mm_per_px=10"], "too many for one photo"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, settings, says):
    result = render(tmp_path, *(f"--set={text}" for text in settings))
    assert result.exit_code == 2 and says in result.output
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("scene", ["paper", "any"])
def test_what_is_pinned_holds(scene):
    pinned = {"scene": scene, "weather": "rain", "time": "evening", "mm_per_px": 1.5, "soil": "red"}
    shot = weeds_shot(pinned | {"species": "dock", "leaves": (2, 2), "moss": 0.5}, 0, 0)
    assert (shot.sky.cloud, shot.rows.field.soil, shot.rows.leaves, shot.dressing.moss) == (
        1,
        "red",
        (2, 2),
        0.5,
    )
    assert shot.rain > 0 and shot.sky.sun.elevation_deg <= 25
    assert shot.view.m_per_px == pytest.approx(0.0015)
    assert (shot.rows.species, shot.rows.grass_pct) == (("dock",), 0)


def test_names_stay_text_in_xml():
    text = voc_text(
        Boxed("a&b.png", (9, 9), np.array([[1.0, 1, 5, 5]]), np.array([0]), np.array([False])), ["<x>"]
    )
    assert "a&amp;b.png" in text and "&lt;x&gt;" in text
