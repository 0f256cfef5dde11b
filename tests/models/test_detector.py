import cv2
import numpy as np
import pytest

from box_model import ULTRALYTICS, fixed_model, see_squares, squares
from colour_model import colour_model
from harvest_models.data.box_scores import BoxConfusion
from harvest_models.data.dataset import Boxes
from harvest_models.data.scores import IGNORE
from harvest_models.runtime.detections import Detections, centres, whole_plants
from harvest_models.runtime.detector import Detector, open_detector
from harvest_models.runtime.segmenter import Segmenter
from harvest_models.runtime.spec import BoxSpec
from harvest_models.runtime.tasks import WEEDS

NOTHING = np.zeros((7, 1))
OURS = BoxSpec(WEEDS.classes, (0,), (1,), size=(416, 416), fit="tile").to_metadata()


def listed(found):
    return np.array(sorted(np.c_[found.labels, found.xyxy].tolist()))


@pytest.mark.parametrize(
    ("output", "metadata"),
    [
        (np.transpose([[40, 64, 20, 10, 0, 0.8, 0.1], [41, 64, 20, 10, 0, 0.6, 0]]), ULTRALYTICS),
        ([[30, 59, 50, 69, 0.8, 1], [0] * 6], ULTRALYTICS | {"args": "{'nms': True}"}),
        ([[30, 59, 50, 69, 0.8, 1], [0] * 6], ULTRALYTICS | {"end2end": "True"}),
        ([[40, 64, 20, 10, 0.8, 0, 1, 0], [9, 9, 9, 9, 0.1, 1, 0, 0]], {"names": ULTRALYTICS["names"]}),
    ],
    ids=["v8", "nms", "end2end", "v5"],
)
def test_each_of_ultralytics_layouts_gives_the_box_in_the_photos_pixels(tmp_path, output, metadata):
    detector = Detector(fixed_model(tmp_path / "m.onnx", output, metadata))
    found = detector.detect(np.zeros((128, 256, 3), np.uint8))
    assert detector.classes == (*WEEDS.classes, "corn", "dicot")
    assert listed(found).tolist() == [[1, 60, 54, 100, 74]]
    assert found.scores == pytest.approx([0.8])
    assert found.stems.tolist() == [[80, 64]]


def test_a_description_maps_and_drops_classes(tmp_path, write):
    fixed_model(
        tmp_path / "m.onnx", np.c_[[[20, 60, 100]] * 2 + [[10] * 3] * 2 + np.eye(3).tolist()], ULTRALYTICS
    )
    detector = open_detector(write("m.yaml", "map: {corn: maize, dicot: ignore}"))
    assert (detector.classes, detector.known) == (WEEDS.classes, {"maize", "grass_weed"})
    assert sorted(detector.detect(np.zeros((128, 128, 3), np.uint8)).labels) == [0, 1]


@pytest.mark.parametrize(
    ("output", "metadata", "text", "cause"),
    [
        (NOTHING, {}, "{}", "does not say what its classes are"),
        (NOTHING, ULTRALYTICS, "map: {korn: maize}", "no class korn"),
        (NOTHING, ULTRALYTICS, "classes: [maize]", "5 values for each box"),
        (NOTHING, ULTRALYTICS, "min_score: 2", "min_score must be"),
        (NOTHING, ULTRALYTICS | {"task": "obb"}, "{}", "task obb"),
        (NOTHING, ULTRALYTICS | {"names": "open('x')"}, "{}", "not as Ultralytics writes"),
        (NOTHING - 3, ULTRALYTICS, "{}", "not all from 0 to 1"),
    ],
)
def test_a_model_that_cannot_be_read_is_refused_with_the_cause(
    tmp_path, write, output, metadata, text, cause
):
    fixed_model(tmp_path / "m.onnx", output, metadata)
    with pytest.raises(ValueError, match=cause):
        Detector(write("m.yaml", text))


def test_masks_and_boxes_are_not_taken_for_each_other(tmp_path):
    with pytest.raises(ValueError, match="gives masks"):
        Detector(colour_model(tmp_path / "masks.onnx", WEEDS.classes))
    with pytest.raises(ValueError, match="gives boxes"):
        Segmenter(fixed_model(tmp_path / "boxes.onnx", NOTHING, OURS, "yx"))


@pytest.mark.parametrize(
    ("metadata", "shape"),
    [(OURS, "yx"), (ULTRALYTICS | {"names": str(dict(enumerate(WEEDS.classes)))}, (128, 128))],
)
@pytest.mark.parametrize("upright", [False, True])
def test_a_long_strip_gives_each_plant_once(tmp_path, monkeypatch, metadata, shape, upright):
    shown = see_squares(monkeypatch)
    boxes = np.array([(n % 3, 30 + 170 * n, 20, 110 + 170 * n, 100) for n in range(24)])
    boxes, size = (boxes[:, [0, 2, 1, 4, 3]], (128, 4100)) if upright else (boxes, (4100, 128))
    found = Detector(fixed_model(tmp_path / "m.onnx", NOTHING, metadata, shape)).detect(squares(size, *boxes))
    assert len(shown) > 2
    assert listed(found) == pytest.approx(np.array(sorted(boxes.tolist())), abs=4)


def test_only_small_plants_make_a_large_photo_get_a_closer_look(tmp_path, monkeypatch):
    detector = Detector(fixed_model(tmp_path / "m.onnx", NOTHING, OURS, "yx"))
    shown, large = see_squares(monkeypatch), (0, 100, 100, 700, 700)
    assert len(detector.detect(squares((1664, 1664), large))) == 1
    assert shown == [(416, 416)]
    small = [(1, 800, 800, 860, 860), (1, 1000, 800, 1060, 860), (2, 1200, 1200, 1212, 1212)]
    found = detector.detect(squares((1664, 1664), large, *small))
    assert listed(found) == pytest.approx(np.array([large, *small]), abs=3)


@pytest.mark.parametrize("model", [None, "excess-green"])
@pytest.mark.parametrize("size", [(1, 1), (3, 900), (50, 40)])
def test_bare_ground_of_any_shape_has_no_plants(model, size):
    assert len(open_detector(model).detect(squares(size))) == 0


def test_excess_green_names_blobs_by_size_and_shape():
    image, green = squares((416, 416)), (40, 160, 60)
    cv2.circle(image, (80, 80), 30, green, cv2.FILLED)
    cv2.circle(image, (300, 80), 6, green, cv2.FILLED)
    cv2.drawMarker(image, (200, 300), green, cv2.MARKER_CROSS, 40, 2)
    found = open_detector("excess-green").detect(image)
    assert found.stems[np.argsort(found.labels)] == pytest.approx(
        np.array([[80, 80], [200, 300], [300, 80]]), abs=1
    )


def test_matching_is_that_worked_by_hand():
    def row(*lefts):
        return np.array([(left, 0, left + 10, 10) for left in lefts], float)

    truth = Boxes(row(0, 20, 40, 60, 80), np.array([0, 0, 1, 1, IGNORE]))
    # A surer box of the wrong class, a right one, its double, a wrong name, too far off, ignored, not scored.
    xyxy, labels = row(0, 1, 0, 20, 44, 81, 200), np.array([1, 0, 0, 1, 1, 0, 2])
    confusion = BoxConfusion(3)
    confusion.add_boxes(truth, Detections(xyxy, np.linspace(1, 0.5, 7), labels, centres(xyxy)), [0, 1])
    assert confusion.counts.tolist() == [[1, 1, 0, 0], [0, 0, 0, 2], [0, 0, 0, 0], [1, 2, 0, 0]]
    assert (confusion.f1[0], confusion.iou[0], confusion.mean_f1) == pytest.approx((0.5, 9 / 11, 0.25))
    assert confusion.overall([0, 1]).f1[0] == pytest.approx(2 / 9)


def test_a_leaf_boxed_inside_its_plant_is_dropped_but_a_neighbour_there_is_kept():
    xyxy = np.array([[0, 0, 100, 100], [40, 40, 90, 70], [40, 40, 90, 70], [2, 2, 20, 20]], np.float32)
    stems = np.array([[50, 50], [55, 50], [55, 50], [10, 10]], np.float32)
    found = Detections(xyxy, np.array([0.9, 0.8, 0.7, 0.6]), np.array([0, 0, 1, 0]), stems)
    assert whole_plants(found, 0.25).scores.tolist() == [0.9, 0.7, 0.6]
