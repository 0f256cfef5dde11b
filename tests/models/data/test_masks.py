import numpy as np
import pytest
from PIL import Image

from harvest_models.data.dataset import UNLABELLED
from harvest_models.data.reading import read_dataset
from harvest_models.data.scores import IGNORE
from labelled_sets import BOX, GRAIN, painted, photo, put

OTHER = (20, 2, 30, 20)
IDS = painted((BOX, 1), (OTHER, 2), rest=0)
OUTLINED = painted((BOX, 1), (OTHER, 2))
BINARY = painted((BOX, 255), rest=0)
COLOURS = np.array([(0, 0, 0), (128, 0, 0), (0, 128, 0)], np.uint8)
NAMES = "background\ngrain\nimpurity\n"
LABELMAP = "# label:color_rgb:parts:actions\nbackground:0,0,0::\nimpurity:0,128,0::\ngrain:128,0,0::\n"


def palette(ids, colours=COLOURS):
    image = Image.fromarray(ids)
    image.putpalette(np.array(colours, np.uint8).tobytes())
    return image


@pytest.fixture
def read(tmp_path):
    def read(
        mask, legend=NAMES, name="masks/a.png", legend_name="classes.txt", image="images/a.jpg", mapping=None
    ):
        photo(tmp_path / image)
        put(tmp_path / name, mask)
        if legend:
            put(tmp_path / legend_name, legend)
        return read_dataset(tmp_path, GRAIN, mapping)

    return read


def test_a_legend_may_be_saved_as_unicode_text(read):
    assert (only_mask(read(IDS, NAMES.encode("utf-16"))) == IDS).all()


def only_mask(dataset):
    (item,) = dataset.items
    assert item.mask().dtype == np.uint8
    return item.mask()


@pytest.mark.parametrize(
    ("mask", "name"),
    [
        (IDS, "masks/a.png"),
        (IDS, "Labels/A.PNG"),
        (IDS, "masks/a.jpg.png"),
        (IDS, "gt/a_mask.bmp"),
        (IDS, "images/a_mask.png"),
        (IDS, "images/a.png"),
        (IDS.astype(np.uint16), "masks/a.png"),
        (IDS.astype(np.float32), "masks/a.tif"),
        (np.dstack([IDS] * 3), "masks/a.png"),
        (np.dstack([IDS, IDS * 0 + 255]), "masks/a.png"),
        (palette(IDS), "SegmentationClass/a.png"),
        (palette(2 - IDS, [(2, 2, 2), (1, 1, 1), (0, 0, 0)]), "masks/a.png"),
        (IDS.astype(np.int64), "masks/a.npy"),
        (IDS.astype(np.float32)[..., None], "images/a.npy"),
    ],
)
def test_every_way_to_store_ids_reads_alike(read, mask, name):
    dataset = read(mask, name=name)
    assert (only_mask(dataset) == IDS).all()
    assert (dataset.classes, dataset.present, dataset.notes) == (GRAIN, set(GRAIN), ())


@pytest.mark.parametrize(
    ("legend", "name"),
    [
        ("\ufeffBackground\r\n\r\nImpurities\r\nGRAINS \r\n\r\n", "classes.txt"),
        ("# ours\n2 grain\n0 background\n1 impurity", "classes.txt"),
        ("0: background\n1: impurity\n2: grain", "masks/Classes.TXT"),
        ("Classes\nbackground\nimpurity\ngrain", "classes.txt"),
        ("background=0\nimpurity=1\ngrain=2", "labels.txt"),
        ("Classes\nName;ID\ngrain;2\nimpurity;1\nbackground;0", "classes.csv"),
        ("names: [background, impurity, grain]", "data.yaml"),
    ],
)
def test_a_legend_gives_the_order(read, legend, name):
    assert (only_mask(read(IDS, legend, legend_name=name)) == np.array([0, 2, 1])[IDS]).all()


@pytest.mark.parametrize(
    ("mask", "legend", "name"),
    [
        (COLOURS[IDS], LABELMAP, "labelmap.txt"),
        (palette(IDS), LABELMAP, "labelmap.txt"),
        (COLOURS[IDS], "0 0 0 background\n128 0 0 grain\n0 128 0 impurity", "label_colors.txt"),
        (COLOURS[IDS], "grain #800000\nimpurity #008000", "classes.txt"),
        (COLOURS[IDS], "name,r,g,b\ngrain,128,0,0\nimpurity,0,128,0", "class_dict.csv"),
        (np.dstack([COLOURS[IDS] + (IDS == 0)[..., None], IDS * 127]), LABELMAP, "labelmap.txt"),
        (IDS, "Pixel Value, Class\n0, background\n1, grain\n2, impurity", "_classes.csv"),
        (palette(IDS), "__ignore__\n_background_\ngrain\nimpurity", "labels.txt"),
    ],
)
def test_what_a_tool_fills_in_is_unlabelled_and_not_background(read, mask, legend, name):
    assert (only_mask(read(mask, legend, legend_name=name)) == OUTLINED).all()


def test_a_tool_s_background_can_be_declared_real(read):
    dataset = read(COLOURS[IDS], LABELMAP, legend_name="labelmap.txt", mapping={"background": "background"})
    assert (only_mask(dataset) == IDS).all()


def test_colours_and_shades_can_be_mapped(read):
    assert (
        only_mask(read(COLOURS[IDS], "", mapping={"#800000": "grain", "0,128,0": "impurity"})) == OUTLINED
    ).all()
    shades = np.array([0, 128, 255], np.uint8)[IDS]
    assert (only_mask(read(shades, "", mapping={"128": "grain", "255": "impurity"})) == OUTLINED).all()
    with pytest.raises(ValueError, match="which class the id 255 is"):
        read(shades, "", mapping={"128": "grain"})


@pytest.mark.parametrize(
    "mask",
    [
        BINARY,
        BINARY > 0,
        BINARY // 255,
        palette(1 - BINARY // 255, [(255, 255, 255), (0, 0, 0)]),
        BINARY.astype(np.uint16) * 257,
    ],
)
def test_black_and_white(read, mask):
    with pytest.raises(ValueError, match=r"a\.png: nothing says which class the id (1|255|65535) is"):
        read(mask, "")
    assert (only_mask(read(mask, "impurity")) == painted((BOX, 2))).all()
    assert (only_mask(read(mask, "grain\nimpurity")) == painted((BOX, 2), rest=1)).all()


def test_255_and_minus_one_count_for_nothing(read):
    expected = np.where(IDS == 0, IGNORE, IDS)
    dataset = read(expected)
    assert (only_mask(dataset) == expected).all()
    assert dataset.notes == ("Mask values that count for nothing: 255.",)
    assert (only_mask(read(np.where(IDS == 0, -1, IDS.astype(int)), name="masks/a.npy")) == expected).all()


def test_with_no_legend_ids_are_ours_and_the_user_is_told(read):
    dataset = read(IDS, "")
    assert (only_mask(dataset) == IDS).all()
    assert "0 background, 1 grain, 2 impurity" in dataset.notes[0]


def test_other_classes_are_kept_mapped_or_ignored(read):
    legend = "stone\ngrain\nchaff"
    assert read(IDS, legend).classes == (*GRAIN, "chaff", "stone")
    dataset = read(IDS, legend, mapping={"Chaff": "impurity", "0": "ignore", "grain": "unlabelled"})
    assert (dataset.classes, dataset.present) == (GRAIN, {"impurity"})
    assert (only_mask(dataset) == np.array([IGNORE, UNLABELLED, 2])[IDS]).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"mask": COLOURS[IDS]}, r"a\.png: nothing says which class the colour #008000, #800000 is"),
        ({"mask": BINARY}, "which class the id 255 is"),
        ({"mask": IDS, "legend": "grain\nimpurity"}, "the id 2 is, while 0 is grain, 1 is impurity"),
        ({"mask": IDS * 2}, r"a\.png: nothing says which class the id 4 is"),
        ({"mask": IDS, "name": "masks/a.jpg"}, r"masks.a\.jpg: a mask cannot be JPEG"),
        ({"mask": IDS[:15, :20]}, r"a\.png: it is for a photo of 20 x 15, but a\.jpg is 40 x 30"),
        ({"mask": np.arange(1200, dtype=np.uint16).reshape(30, 40)}, "1200 different values"),
        ({"mask": IDS / 2, "name": "masks/a.npy"}, "whole numbers"),
        ({"mask": np.eye(3)[IDS], "name": "masks/a.npy"}, r"not \(30, 40, 3\)"),
        ({"mask": np.array([{}]), "name": "masks/a.npy"}, r"not a whole \.npy file of numbers"),
        ({"mask": b""}, r"a\.png: not an image"),
        ({"mask": IDS, "name": "masks/b.png"}, "found no labels that go with photos"),
        ({"mask": IDS, "mapping": {"grian": "ignore"}}, "no label grian; did you mean grain"),
        ({"mask": IDS, "mapping": {"1": "ignore", "grain": "impurity"}}, "both ignore and impurity"),
        ({"mask": IDS, "legend": "0 a\n1 b\n1 c"}, r"classes\.txt: b and c are both class 1"),
        ({"mask": IDS, "legend": "blé".encode("cp1252")}, r"classes\.txt: save it as UTF-8"),
        ({"mask": COLOURS[IDS], "legend": "a #800000\nb #800000"}, "a and b have the same colour"),
    ],
)
def test_refusals(read, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        read(**arguments)


def test_palettes_that_differ_between_files_are_refused(read, tmp_path):
    photo(tmp_path / "images/b.jpg")
    put(tmp_path / "masks/b.png", palette(IDS, COLOURS[[0, 2, 1]]))
    with pytest.raises(ValueError, match=r"b\.png: id 1 is #008000 here, but #800000 in a\.png"):
        read(palette(IDS))


def test_labelme_s_voc_export_with_its_previews_and_arrays(read, tmp_path):
    put(tmp_path / "SegmentationClassNpy/a.npy", IDS.astype(np.int32))
    put(tmp_path / "SegmentationObject/a.png", palette(IDS * 0))
    photo(tmp_path / "SegmentationClassVisualization/a.jpg")
    legend = "_background_\ngrain\nimpurity"
    dataset = read(palette(IDS), legend, "SegmentationClass/a.png", "class_names.txt", "JPEGImages/a.jpg")
    assert (only_mask(dataset) == OUTLINED).all()
    assert dataset.notes == ("Passed over, as they repeat other labels: SegmentationClassNpy/a.npy.",)
    put(tmp_path / "SegmentationClassNpy/a.npy", np.roll(IDS, 1))
    with pytest.raises(ValueError, match="differently from"):
        read_dataset(tmp_path, GRAIN)


def test_labelme_s_export_numbers_the_classes_anew_for_each_photo(tmp_path):
    for name, label in (("a_json", "grain"), ("b_json", "impurity")):
        photo(tmp_path / name / "img.png")
        photo(tmp_path / name / "label_viz.png")
        put(tmp_path / name / "label.png", palette(BINARY // 255))
        put(tmp_path / name / "label_names.txt", f"_background_\n{label}\n")
    items = read_dataset(tmp_path, GRAIN).items
    assert [(item.name, item.mask()[8, 8]) for item in items] == [
        ("a_json/img.png", 1),
        ("b_json/img.png", 2),
    ]


def test_roboflow_s_masks(tmp_path):
    for split in ("train", "valid"):
        place = tmp_path / "wheat-segmentation" / split
        photo(place / f"{split}_jpg.rf.{'a' * 32}.jpg")
        put(place / f"{split}_jpg.rf.{'a' * 32}_mask.png", IDS)
        put(place / "_classes.csv", "Pixel Value, Class\n0, background\n1, grain\n2, impurity")
    items = read_dataset(tmp_path, GRAIN).items
    assert [(item.split, item.origin) for item in items] == [("train", "train"), ("valid", "valid")]
    assert (items[1].mask() == OUTLINED).all()
