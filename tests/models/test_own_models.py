"""Graphs as other people's tools export them. Each says that the strongest colour is the class."""

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")

from harvest_models.runtime.description import model_files  # noqa: E402
from harvest_models.runtime.segmenter import Segmenter  # noqa: E402
from harvest_models.runtime.tasks import RESIDUE  # noqa: E402

MASK = np.random.default_rng(0).integers(0, 3, (4, 6), np.uint8).repeat(32, 0).repeat(32, 1)
PHOTO = (200 * np.eye(3, dtype=np.uint8))[MASK]  # background blue, grain green, impurity red
PLAIN = "classes: [impurity, grain, background]\nmean: 0\nstd: 1\n"


def model(folder, description, signature="float[1,3,64,96] x => float[1,3,64,96] y", body="y = Identity(x)"):
    inputs, outputs = signature.split("=>")
    text = f'<ir_version: 7, opset_import: ["" : 13]> g ({inputs}) => ({outputs}) {{ {body} }}'
    onnx.save(onnx.parser.parse_model(text), folder / "m.onnx")
    (folder / "m.yaml").write_text(description, "utf-8")
    return folder / "m.yaml"


GRAPHS = {
    "rgb": (PLAIN,),
    "saved on Windows": (
        "\ufeffonnx: .\\m.onnx\r\n" + PLAIN.replace("grain", "Grain").replace("\n", "\r\n"),
    ),
    "bgr": ("classes: [_background_, grain, impurity]\nmean: 0\nstd: 1\nchannels: bgr",),
    "any size": (PLAIN + "size: [96, 64]", "float[n,3,h,w] x => float[n,3,h,w] y"),
    "channels last": (PLAIN, "float[1,64,96,3] x => float[1,64,96,3] y"),
    "half floats": (PLAIN, "float16[1,3,64,96] x => float16[1,3,64,96] y"),
    "bytes": (PLAIN, "uint8[1,3,64,96] x => uint8[1,3,64,96] y"),
    "a batch of two": (PLAIN, "float[2,3,64,96] x => float[2,3,64,96] y"),
    "ids": (PLAIN, "float[1,3,64,96] x => int64[1,64,96] y", "y = ArgMax<axis=1, keepdims=0>(x)"),
    "second output": (
        PLAIN + "output: y",
        "float[1,3,64,96] x => float[1,3,64,96] z, float[1,3,64,96] y",
        "z = Neg(x) y = Identity(x)",
    ),
}


@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
def test_any_graph_gives_masks_in_our_order(tmp_path, graph):
    segmenter = Segmenter(model(tmp_path, *graph))
    assert np.mean(segmenter.segment(PHOTO) == MASK) > 0.99
    assert segmenter.class_px(PHOTO) == pytest.approx(np.bincount(MASK.ravel()))
    assert model_files(tmp_path / "m.yaml") == [tmp_path / "m.yaml", tmp_path / "m.onnx"]


def test_mean_and_std_reach_the_network(tmp_path):
    keys = "classes: [impurity, grain, background]\nscale: 255\nmean: [0, 0, 250]\nstd: [1, 1, 2]"
    assert 0 not in Segmenter(model(tmp_path, keys)).segment(PHOTO)


def test_planes_that_share_a_name_are_one_class_and_others_are_kept(tmp_path):
    segmenter = Segmenter(model(tmp_path, "classes: [straw, straw, stone]\nmean: 0\nstd: 1"), task=RESIDUE)
    assert segmenter.classes == (*RESIDUE.classes, "stone")
    assert np.array_equal(segmenter.segment(PHOTO), np.where(MASK, 2, 6))


@pytest.mark.parametrize(("activation", "body"), [("none", "y = Identity(x)"), ("sigmoid", "y = Sigmoid(x)")])
def test_one_plane_stands_for_two_classes(tmp_path, activation, body):
    keys = "classes: [soil, straw]\nmean: 0.35\nstd: 1\nchannels: grey\n"
    graph = "float[1,1,64,96] x => float[1,1,64,96] y", body
    with pytest.raises(ValueError, match="say activation"):
        Segmenter(model(tmp_path, keys, *graph), task=RESIDUE)
    segmenter = Segmenter(model(tmp_path, f"{keys}activation: {activation}", *graph), task=RESIDUE)
    assert np.array_equal(segmenter.segment(PHOTO), 2 * (MASK == 1))


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        ("", "is a map"),
        ("classes: [a", "not valid YAML"),
        (PLAIN + "onnx: gone.onnx", "gone.onnx: no such model"),
        (PLAIN + "chanels: bgr", "did you mean channels"),
        (PLAIN + "channels: [rgb]", "channels must be"),
        (PLAIN + "channels: grey", "3 channel"),
        (PLAIN + "size: 512", r"size must be \[96, 64\]"),
        (PLAIN + "output: logits", "output must be one of y"),
        ("classes: [grain, impurity, other]", "gives no mean"),
        ("classes: [grain, impurity, other]\nmean: 124\nstd: 58", "scale: 255"),
        ("classes: [grain, impurity]\nmean: 0\nstd: 1", "each of 2 classes"),
        ("classes: [a, b, c]\nmean: 0\nstd: 1", "needs the classes grain and impurity"),
    ],
)
def test_a_wrong_description_is_one_line_with_the_cause(tmp_path, description, cause):
    with pytest.raises(ValueError, match=rf"^[^\n]*{cause}[^\n]*$"):
        Segmenter(model(tmp_path, description))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("shape", [(1, 1), (31, 700), (128, 128), (129, 225), (500, 333)])
@pytest.mark.parametrize("sides", ["128,128", "h,w"])
def test_tiles_give_what_the_whole_photo_would(tmp_path, shape, sides, threads):
    keys = "classes: [straw, vegetation, soil]\nmean: 0\nstd: 1\nsize: 128"
    path = model(
        tmp_path,
        keys,
        f"float[1,3,{sides}] x => float[1,3,{sides}] y",
        "y = AveragePool<kernel_shape=[9,9], pads=[4,4,4,4]>(x)",
    )
    photo = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    mask = Segmenter(path, threads=threads, task=RESIDUE).segment(photo)
    assert mask.shape == shape
    if min(shape) > 9:
        sums = np.lib.stride_tricks.sliding_window_view(photo.astype(int), (9, 9), (0, 1)).sum((3, 4))
        chosen = np.take_along_axis(sums, mask[4:-4, 4:-4, None], 2)[..., 0]
        assert np.array_equal(chosen, sums.max(2))


def test_shares_count_straw_that_is_too_thin_for_the_mask(tmp_path):
    keys = "classes: [soil, straw]\nthin_class: straw\nmean: 0\nstd: 1"
    photo = np.zeros((100, 200, 3), np.uint8)
    photo[:, :100], photo[:, 100:] = (51, 0, 255), (204, 255, 0)
    found = Segmenter(model(tmp_path, keys), task=RESIDUE).read(photo)
    assert np.mean(found.mask == 2) == 0.5
    assert found.shares(2, 1)[0, :, :3] == pytest.approx(np.array([[0.8, 0, 0.2], [0.2, 0, 0.8]]), abs=1e-5)
