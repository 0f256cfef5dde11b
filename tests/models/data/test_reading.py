"""Folders: layouts, EXIF and limits."""

from pathlib import Path

import numpy as np
import pytest

from harvest_models.data import photos
from harvest_models.data.formats import folder
from harvest_models.data.photos import read_photo
from harvest_models.data.reading import read_dataset
from labelled_sets import BOX, GRAIN, RING, WEEDS, coco, labelme, painted, photo, put, shape, voc, yolo

IDS = painted((BOX, 2), rest=1)


def white_box(image):
    y, x = np.nonzero(image[..., 0] > 128)
    return [x.min(), y.min(), x.max() + 1, y.max() + 1]


def assert_labels_lie_on_the_white(item):
    assert item.size == item.image().shape[1::-1]
    assert ((item.mask() == 2) == (item.image()[..., 0] > 128)).all()


@pytest.mark.parametrize("ending", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_labels_made_on_the_upright_photo(tmp_path, orientation, ending):
    shown = read_photo(photo(tmp_path / f"a.{ending}", orientation))
    drawn = shape("impurity", white_box(shown), "rectangle")
    put(tmp_path / "a.json", labelme(f"a.{ending}", drawn, size=shown.shape[1::-1]))
    assert_labels_lie_on_the_white(read_dataset(tmp_path, GRAIN).items[0])


@pytest.mark.parametrize("as_masks", [False, True])
def test_labels_from_a_tool_that_ignores_exif_are_turned_with_the_photo(tmp_path, as_masks):
    names = [photo(tmp_path / f"images/{n}.jpg", n).name for n in range(1, 9)]
    if as_masks:
        for n in range(1, 9):
            put(tmp_path / f"masks/{n}.png", IDS)
    else:
        notes = ({"image_id": i, "category_id": 2, "segmentation": [RING]} for i in range(8))
        put(tmp_path / "c.json", coco(names, *notes))
    for item in read_dataset(tmp_path, GRAIN).items:
        assert_labels_lie_on_the_white(item)
        assert as_masks or item.boxes().xyxy.tolist() == [white_box(item.image())]


def test_a_half_turn_in_a_set_that_was_labelled_both_ways_is_refused(tmp_path):
    for name, orientation, size in (("a", 6, (40, 30)), ("b", 6, (30, 40)), ("c", 3, (40, 30))):
        photo(tmp_path / f"{name}.jpg", orientation)
        put(tmp_path / f"{name}.xml", voc("", ("maize", BOX), size=size))
    with pytest.raises(ValueError, match=r"c\.xml: cannot tell whether c\.jpg was labelled upright"):
        read_dataset(tmp_path, WEEDS, want="boxes")


def test_upright_labels_under_the_stored_size_are_refused(tmp_path):
    photo(tmp_path / "a.jpg", 6)
    put(tmp_path / "a.xml", voc("a.jpg", ("maize", (5, 20, 25, 38))))
    with pytest.raises(ValueError, match="40 x 30 before its EXIF rotation"):
        read_dataset(tmp_path, WEEDS, want="boxes")


def test_yolo_is_read_upright_and_says_so(tmp_path):
    box = white_box(read_photo(photo(tmp_path / "a.jpg", 6)))
    put(tmp_path / "a.txt", yolo(0, box, (30, 40)))
    dataset = read_dataset(tmp_path, WEEDS, {"0": "maize"}, "boxes")
    assert dataset.items[0].boxes().xyxy[0] == pytest.approx(box)
    assert "upright photo where EXIF turns it: a.jpg" in dataset.notes[0]


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        ("images/{}", "labels/{}"),
        ("{}/images", "{}/labels"),
        ("obj_{}_data",) * 2,
        ("é 麦/{}_images", "é 麦/{}_labels"),
    ],
)
def test_one_name_in_each_split(tmp_path, images, labels):
    put(tmp_path / "data.yaml", "train: ../train/images\nval: ../valid/images\nnc: 3\nnames: [a, b, c]")
    put(tmp_path / "README.roboflow.txt", "Exported on 2 October")
    for number, split in enumerate(("train", "val", "test")):
        photo(tmp_path / images.format(split) / "1.JPG")
        put(tmp_path / labels.format(split) / "1.txt", yolo(number))
    items = read_dataset(tmp_path / "data.yaml", (), want="boxes").items
    assert {item.split: item.boxes().labels[0] for item in items} == {"train": 0, "valid": 1, "test": 2}
    assert len({item.name for item in items}) == 3


def test_one_split_of_an_export_finds_the_legend_above_it(tmp_path):
    put(tmp_path / "data.yaml", "names: [maize]")
    photo(tmp_path / "valid/images/a.jpg")
    put(tmp_path / "valid/labels/a.txt", yolo(0))
    assert read_dataset(tmp_path / "valid", WEEDS, want="boxes").present == {"maize"}


def test_voc_s_whole_layout(tmp_path):
    for name in "ab":
        photo(tmp_path / f"JPEGImages/{name}.jpg")
        put(tmp_path / f"Annotations/{name}.xml", voc(f"{name}.jpg", ("impurity", BOX)))
        put(tmp_path / f"SegmentationClass/{name}.png", IDS)
    lists = {"Main/train": "a", "Main/val": "a\nb", "Segmentation/val": "a", "Segmentation/train": "b"}
    for name, text in lists.items():
        put(tmp_path / f"ImageSets/{name}.txt", text)
    for want, kind, splits in (("boxes", "VOC", ["train", "valid"]), ("masks", "masks", ["valid", "train"])):
        dataset = read_dataset(tmp_path, GRAIN, want=want)
        assert (dataset.format, [item.split for item in dataset.items]) == (kind, splits)


def test_coco_s_splits_by_file_and_one_file_alone(tmp_path):
    for name, split in (("a", "train"), ("b", "val")):
        photo(tmp_path / f"images/{name}.jpg")
        put(
            tmp_path / f"annotations/instances_{split}2017.json",
            coco([f"{name}.jpg"], {"segmentation": [RING]}),
        )
    put(tmp_path / "annotations/captions_val2017.json", coco(["b.jpg"], {"caption": "wheat"}))
    assert [item.split for item in read_dataset(tmp_path, GRAIN).items] == ["train", "valid"]
    assert [
        item.name for item in read_dataset(tmp_path / "annotations/instances_val2017.json", GRAIN).items
    ] == ["b.jpg"]


def test_two_formats_must_agree(tmp_path):
    photo(tmp_path / "a.jpg")
    put(tmp_path / "a.json", labelme("a.jpg", shape("impurity")))
    put(tmp_path / "a.xml", voc("a.jpg", ("impurity", BOX)))
    put(tmp_path / "masks/a.png", painted(((4, 6, 15, 13), 2), rest=0))
    assert [read_dataset(tmp_path, GRAIN, want=want).format for want in ("masks", "boxes")] == [
        "masks",
        "Labelme",
    ]
    put(tmp_path / "a.json", labelme("a.jpg", shape("grain")))
    for want in ("masks", "boxes"):
        with pytest.raises(ValueError, match=r"it labels a\.jpg differently from"):
            read_dataset(tmp_path, GRAIN, want=want)


@pytest.fixture
def pair(tmp_path):
    photo(tmp_path / "images/a.jpg")
    put(tmp_path / "masks/a.png", IDS)
    put(tmp_path / "classes.txt", "\n".join(GRAIN))
    return tmp_path


def test_clutter_is_passed_over_and_unlabelled_photos_are_named(pair):
    for name in (
        "images/._a.jpg",
        "__MACOSX/masks/a.png",
        "overlays/a.jpg",
        "images/a.txt",
        "notes.json",
        "x.xml",
    ):
        put(pair / name, "damp, from the north field")
    photo(pair / "images/b.jpg")
    (pair / "images/loop").symlink_to(pair)
    dataset = read_dataset(pair, GRAIN)
    assert (len(dataset.items), dataset.notes) == (1, ("Left out, having no labels: images/b.jpg.",))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda root: photo(root / "images/a.png"),
            r"a\.png: it could belong to images/a\.jpg or images/a\.png",
        ),
        (lambda root: put(root / "masks/b.png", IDS), r"b\.png: its photo b is not in"),
        (
            lambda root: put(root / "images/a.jpg", (root / "images/a.jpg").read_bytes()[:-40]),
            r"a\.jpg: .*truncated",
        ),
        (
            lambda root: put(root / "data.yaml", "names: [soil]"),
            r"data\.yaml: class 0 is soil here, but background",
        ),
        (lambda root: put(root / "data.yaml", "nc: 2\nnames: [soil]"), "nc is 2, but there are 1 names"),
        (lambda root: put(root / "data.yaml", "names: [soil"), r"data\.yaml:1: not valid YAML"),
    ],
)
def test_faults_are_found_at_once(pair, spoil, cause):
    spoil(pair)
    with pytest.raises(ValueError, match=cause):
        read_dataset(pair, GRAIN)


def test_what_is_no_data_set(pair):
    for path, want, cause in (
        (pair / "absent", "masks", "absent: No such file"),
        (put(pair / "set.zip", "PK"), "masks", "unpack it first"),
        (pair, "boxes", "masks only"),
    ):
        with pytest.raises(ValueError, match=cause):
            read_dataset(path, GRAIN, want=want)


@pytest.mark.parametrize(
    ("module", "limit", "enough", "cause"),
    [
        (folder, "MAX_FILES", 6, "files at most"),
        (folder, "MAX_LABEL_BYTES", 25, "MB at most"),
        (photos, "MAX_LABELLED_PIXELS", 1200, "megapixels"),
    ],
)
def test_limits(pair, monkeypatch, module, limit, enough, cause):
    monkeypatch.setattr(module, limit, enough)
    assert read_dataset(pair, GRAIN).items
    monkeypatch.setattr(module, limit, enough - 1)
    with pytest.raises(ValueError, match=cause):
        read_dataset(pair, GRAIN)


def test_too_many_classes(tmp_path):
    photo(tmp_path / "a.jpg")
    put(tmp_path / "a.json", labelme("a.jpg", *(shape(f"kernel {n}") for n in range(252))))
    with pytest.raises(ValueError, match="255 classes; a set can have 254"):
        read_dataset(tmp_path, GRAIN)


def test_what_render_writes(cli):
    cli("render", "grain", "--count", 1, "--out", "set")
    dataset = read_dataset("set", GRAIN)
    assert (dataset.classes, dataset.notes) == (GRAIN, ())
    assert (dataset.items[0].mask() == read_photo(Path("set/masks/grain_00000.png"))[..., 0]).all()
