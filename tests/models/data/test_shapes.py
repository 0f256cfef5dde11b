"""The formats that hold shapes: Labelme, COCO, VOC and YOLO."""

import base64
import io
import json
import pickle

import numpy as np
import pytest
from matplotlib.path import Path as Outline
from PIL import Image

from harvest_models.data.dataset import UNLABELLED
from harvest_models.data.formats.coco import run_lengths
from harvest_models.data.reading import read_dataset
from harvest_models.data.regions import Polygon
from harvest_models.data.scores import IGNORE
from labelled_sets import BOX, GRAIN, RING, WEEDS, coco, labelme, painted, photo, put, shape, voc, yolo

WHOLE = [0, 0, 40, 0, 40, 30, 0, 30]


@pytest.fixture
def read(tmp_path):
    """One photo, a.jpg, with these files."""

    def read(files, want="masks", classes=GRAIN, **options):
        photo(tmp_path / "images/a.jpg")
        for name, content in files.items():
            put(tmp_path / name, content)
        (item,) = read_dataset(tmp_path, classes, want=want, **options).items
        return pickle.loads(pickle.dumps(item))

    return read


def boxes(item):
    return [
        (*xyxy.round(3).tolist(), label)
        for xyxy, label in zip(item.boxes().xyxy, item.boxes().labels, strict=True)
    ]


def encoded(image, kind="PNG"):
    image.save(buffer := io.BytesIO(), kind)
    return base64.b64encode(buffer.getvalue()).decode()


def test_a_polygon_covers_the_pixels_whose_centres_it_holds():
    rng = np.random.default_rng(0)
    centres = np.dstack(np.meshgrid(np.arange(40), np.arange(30))).reshape(-1, 2) + 0.5
    for _ in range(100):
        points = rng.uniform(-30, 50, 2) + rng.uniform(0, 40, (rng.integers(3, 9), 2))
        window, inside = Polygon(points).patch(40, 30)
        mask = np.zeros((30, 40), bool)
        mask[window] = inside
        assert (mask.ravel() == Outline(points).contains_points(centres)).all()


OUTLINES = {
    "Labelme": {"images/a.json": labelme("a.jpg", shape("Grains"))},
    "Labelme rectangle, drawn backwards": {
        "images/a.JSON": labelme("a.jpg", shape("grain", [14, 6, 4, 12], "rectangle"))
    },
    "Labelme, Windows": {"json/x.json": "\ufeff" + json.dumps(labelme("..\\images\\a.jpg", shape("grain")))},
    "Labelme, moved": {"json/x.json": labelme("D:\\wheat\\A.JPG", shape("grain"))},
    "Labelme, renamed": {"images/a.json": labelme("IMG_1.jpg", shape("grain"))},
    "Labelme mask": {
        "images/a.json": labelme(
            "a.jpg", shape("grain", [4, 6, 13, 11], "mask", mask=encoded(Image.new("L", (10, 6), 1)))
        )
    },
    "COCO": {"annotations/instances_default.json": coco(["a.jpg"], {"segmentation": [RING]})},
    "COCO runs": {
        "c.json": coco(
            ["x\\a.jpg"], {"segmentation": {"size": [30, 40], "counts": [126, *[6, 24] * 9, 6, 798]}}
        )
    },
    "YOLO": {"labels/a.txt": "1 .1 .2 .35 .2 .35 .4 .1 .4", "data.yaml": "names:\n  0: chaff\n  1: grain"},
    "YOLO with its cache": {
        "labels/a.txt": "0 .1 .2 .35 .2 .35 .4 .1 .4",
        "classes.txt": "grain",
        "images/a.npy": np.zeros((30, 40, 3)),
    },
    "VOC from Roboflow": {
        "a.xml": voc(
            "a.jpg",
            (
                "grain",
                (5, 7, 14, 12),
                "<polygon>",
                *(f"<{t}>{v}</{t}>" for t, v in zip("xy" * 4, RING, strict=True)),
                "</polygon>",
            ),
        )
    },
}


@pytest.mark.parametrize("name", OUTLINES)
def test_each_format_gives_the_same_mask_and_box(read, name):
    assert (read(OUTLINES[name]).mask() == painted((BOX, 1))).all()
    assert boxes(read(OUTLINES[name], "boxes")) == [(*BOX, 1)]


BOXES = {
    "VOC counts from 1": {"Annotations/a.xml": voc("old.jpg", ("Grass weeds", (5, 7, 14, 12)))},
    "VOC from CVAT": {"Annotations/a.XML": voc("a.jpg", ("grass-weed", ("4.0", "6.0", "14.0", "12.0")))},
    "VOC with no size": {"images/a.xml": voc("a.jpg", ("GrassWeed", (5, 7, 14, 12)), size=(0, 0))},
    "YOLO": {"labels/a.txt": yolo(0), "classes.txt": "grass_weed"},
    "YOLO from LabelImg": {
        "images/a.txt": "\ufeff\r\n" + yolo(1),
        "images/classes.txt": "dog\r\ngrass_weed\r\n",
    },
    "YOLO with commas": {"labels/a.txt": yolo(0).replace(".", ","), "obj.names": "grass_weed"},
    "YOLO with a confidence": {"labels/a.txt": yolo(0).strip() + " 0.9", "obj.names": "grass_weed"},
    "YOLO pose": {
        "labels/a.txt": yolo(0).strip() + " .2 .3",
        "d.yml": "kpt_shape: [1, 2]\nnames: [grass_weed]",
    },
    "COCO": {
        "c.json": coco(["a.jpg"], {"bbox": [4, 6, 10, 6], "segmentation": []}, names=["grass_weed", "unused"])
    },
    "COCO turned in CVAT": {
        "c.json": coco(
            ["a.jpg"],
            {"bbox": [6, 4, 6, 10], "attributes": {"occluded": False, "rotation": 90}},
            names=["grass_weed"],
        )
    },
}


@pytest.mark.parametrize("name", BOXES)
def test_each_format_gives_the_same_box_and_no_mask(read, name):
    assert boxes(read(BOXES[name], "boxes", WEEDS)) == [(*BOX, 1)]
    with pytest.raises(ValueError, match="labels have boxes only"):
        read(BOXES[name], "masks", WEEDS)


def test_labelme_paints_in_order_with_holes_and_ignored_parts(read):
    shapes = (
        shape("stone"),
        shape("grain", WHOLE),
        shape("_background_"),
        shape("__ignore__", [0, 0, 2, 2], "rectangle"),
    )
    item = read({"a.json": labelme("images/a.jpg", *shapes)})
    assert (item.mask() == painted((BOX, UNLABELLED), ((0, 0, 2, 2), IGNORE), rest=1)).all()
    assert [box[-1] for box in boxes(item)] == [3, 1, IGNORE]


@pytest.mark.parametrize(
    ("kind", "points", "area", "box"),
    [
        ("circle", [20, 15, 26, 23], 314, [(10, 5, 30, 25, 1)]),
        ("oriented_rectangle", [20.2, 5, 30.2, 15, 20.2, 25, 10.2, 15], 200, [(10.2, 5, 30.2, 25, 1)]),
        ("point", [20, 15], 79, []),
        ("line", [5, 15, 35, 15], 300, []),
        ("linestrip", [5, 10, 25, 10, 25, 10, 25, 30], 375, []),
    ],
)
def test_labelme_s_other_shapes(read, kind, points, area, box):
    item = read({"images/a.json": labelme("a.jpg", shape("grain", points, kind))})
    assert (item.mask() == 1).sum() == pytest.approx(area, abs=3)
    assert boxes(item) == [pytest.approx(sides) for sides in box]


def test_labelme_s_grouped_shapes_are_one_object(read):
    parts = shape("grain", group_id=0), shape("grain", [20, 20, 30, 25], "rectangle", group_id=0)
    item = read({"images/a.json": labelme("a.jpg", *parts)})
    assert boxes(item) == [(4, 6, 30, 25, 1)]
    assert (item.mask() == painted((BOX, 1), ((20, 20, 30, 25), 1))).all()


def test_labelme_s_own_copy_of_the_photo_serves_when_the_file_is_gone_or_differs(tmp_path):
    file = photo(tmp_path / "a.jpg")
    with Image.open(file) as image:
        put(tmp_path / "a.json", labelme("a.jpg", shape("grain"), imageData=encoded(image, "JPEG")))
    assert read_dataset(tmp_path, GRAIN).items[0].path == file
    for change in (lambda: photo(file, orientation=3), lambda: photo(file, size=(80, 60)), file.unlink):
        change()
        (item,) = read_dataset(tmp_path, GRAIN).items
        assert ((item.image()[..., 0] > 128) == (item.mask() == 1)).all()


def test_coco_keeps_a_shape_that_a_later_one_would_bury_and_ignores_bare_boxes(read):
    half = {"segmentation": [[0, 0, 20, 0, 20, 30, 0, 30]]}
    item = read(
        {
            "c.json": coco(
                ["a.jpg"], {"segmentation": [RING], "category_id": 2}, half, {"bbox": [15, 0, 10, 5]}
            )
        }
    )
    assert (item.mask() == painted(((15, 0, 25, 5), IGNORE), ((0, 0, 20, 30), 1), (BOX, 2))).all()


def test_crowds_and_difficult_objects_are_ignored_boxes(read, tmp_path):
    crowd = {"segmentation": [RING], "iscrowd": 1}
    item = read({"c.json": coco(["a.jpg"], crowd, crowd | {"attributes": {"occluded": False}})})
    assert boxes(item) == [(*BOX, IGNORE), (*BOX, 1)]
    assert item.mask()[8, 8] == 1
    (tmp_path / "c.json").unlink()
    item = read({"a.xml": voc("a.jpg", ("grain", (1, 1, 41, 30), "<difficult>1</difficult>"))}, "boxes")
    assert boxes(item) == [(0, 0, 40, 30, IGNORE)]


def test_compressed_runs_are_those_of_coco_s_own_library(read):
    tools = pytest.importorskip("pycocotools.mask")
    rng = np.random.default_rng(1)
    for bitmap in (
        rng.random((30, 40)) < 0.4,
        painted((BOX, 1), rest=0),
        painted((BOX, 0), rest=1),
        np.ones((30, 40)),
    ):
        runs = tools.encode(np.asfortranarray(bitmap, np.uint8))
        item = read({"c.json": coco(["a.jpg"], {"segmentation": runs | {"counts": runs["counts"].decode()}})})
        assert ((item.mask() == 1) == bitmap).all()
        left, top, width, height = tools.toBbox(runs)
        assert boxes(item) == [(left, top, left + width, top + height, 1)]
    lengths = [5_000_000, 3, 70_000, 900_000, 1, 29_996]
    runs = tools.frPyObjects({"size": [2000, 3000], "counts": lengths}, 2000, 3000)
    assert run_lengths(runs["counts"].decode()).tolist() == lengths


def test_polygons_have_the_place_and_area_that_coco_s_own_library_gives(read):
    tools = pytest.importorskip("pycocotools.mask")
    ring = [3.2, 4.4, 35.8, 2.2, 20.4, 14.6, 33.0, 27.4, 6.6, 25.2]
    ours = read({"c.json": coco(["a.jpg"], {"segmentation": [ring]})}).mask() == 1
    runs = [tools.encode(np.asfortranarray(ours, np.uint8))], tools.frPyObjects([ring], 30, 40)
    assert tools.iou(*runs, [0])[0, 0] > 0.97


def test_an_empty_yolo_file_is_a_photo_with_nothing_in_it(read):
    item = read({"labels/a.txt": "", "classes.txt": "maize"}, "boxes", WEEDS)
    assert (item.boxes().xyxy.shape, item.boxes().labels.shape) == ((0, 4), (0,))


def test_yolo_ids_can_be_mapped_with_no_legend(read):
    files = {"labels/a.txt": yolo(0) + yolo(1) + yolo(2)}
    item = read(files, "boxes", WEEDS, mapping={"0": "broadleaf weed", "1": "ignore", "2": "unlabelled"})
    assert boxes(item) == [(*BOX, 2), (*BOX, IGNORE)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"shapes": [', r"a\.json: not valid JSON"),
        (
            "a.json",
            labelme("a.jpg", shape("x", kind="cuboid")),
            "shape 1: the shape type 'cuboid' is not known",
        ),
        ("a.json", labelme("a.jpg", shape("x", kind="circle")), "a circle cannot have 4 points"),
        ("a.json", labelme("a.jpg", {"label": "x"}), r"a\.json: shape 1: 'points' is missing"),
        ("a.json", labelme("a.jpg", shape("x", [0, 0, 1, float("nan")])), "not a place in a photo"),
        ("a.json", labelme("a.jpg", shapes=3), r"a\.json: not laid out"),
        (
            "a.json",
            labelme("a.jpg", size=(80, 60)),
            r"a\.json: it is for a photo of 80 x 60, but a\.jpg is 40 x 30",
        ),
        ("a.json", labelme("a.jpg", imageData="AAAA"), r"a\.json: not an image"),
        ("b.json", labelme("b.jpg"), r"b\.json: its photo b\.jpg is not in"),
        ("c.json", coco(["a.jpg", "b.jpg"]), r"c\.json: its photo b\.jpg is not in"),
        ("c.json", coco(["a.jpg"], {"bbox": BOX, "category_id": 9}), "annotation 0: category 9 is not among"),
        ("c.json", coco(["a.jpg"], {"bbox": BOX, "image_id": 9}), "image 9 is not among"),
        (
            "c.json",
            coco(["a.jpg"], {"bbox": [50, 5, 10, 10]}),
            r"grain at \(50, 5\) to \(60, 15\) lies outside a\.jpg",
        ),
        ("c.json", coco(["a.jpg"], {"segmentation": {"size": [30, 40], "counts": [5, 5]}}), "do not add up"),
        (
            "c.json",
            coco(["a.jpg"], {"segmentation": {"size": [40, 30], "counts": [1200]}}),
            "its mask is 30 x 40",
        ),
        ("c.json", coco(["a.jpg"], {"segmentation": {"size": [30, 40], "counts": "~"}}), "damaged"),
        ("a.xml", "<annotation><object>", r"a\.xml: not valid XML"),
        ("a.xml", voc("a.jpg", ("x", (1, 1, "", 4))), "object 1: 'bndbox/xmax' is missing"),
        ("labels/a.txt", yolo(0), r"a\.txt: nothing says which class the id 0 is"),
        ("labels/a.txt", "\n0 9 9 10 6", r"a\.txt:2: YOLO's numbers are shares"),
        ("labels/a.txt", "0 .1 .2 .3", "neither a box"),
        ("labels/a.txt", "maize .1 .2 .3 .4", "should be a class id and then numbers"),
    ],
)
def test_refusals(read, name, content, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        read({name: content}, "boxes")
    assert "\n" not in str(refusal.value)
