import numpy as np
import pytest

from harvest_models.data.scores import IGNORE, Confusion
from harvest_models.runtime.segmenter import Segmenter
from harvest_models.runtime.session import onnxruntime
from harvest_models.runtime.tasks import IMPURITY
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain import render


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter()


@pytest.fixture(scope="module")
def frames():
    return [render(Exposure(Mix.typical(2), seed=n)) for n in range(12)]


def f1(segmenter, frames, change):
    confusion = Confusion(3)
    for frame in frames:
        confusion.add(change(frame.mask), segmenter.segment(change(frame.image)))
    return confusion.f1


@pytest.mark.parametrize("change", [np.asarray, np.rot90, lambda a: a[::2, ::2], lambda a: a[:720]])
def test_the_shipped_model_segments_photos_of_any_shape(segmenter, frames, change):
    _, grain, impurity = f1(segmenter, frames, change)
    assert grain > 0.95
    assert impurity > 0.88


def test_it_does_not_need_colour(segmenter, frames):
    assert f1(segmenter, frames, lambda a: a[..., [1, 1, 1]] if a.ndim == 3 else a)[2] > 0.8


def test_counts_agree_with_the_mask(segmenter, frames):
    image = frames[0].image
    counted = np.bincount(segmenter.segment(image).ravel())
    assert segmenter.class_px(image)[1:] == pytest.approx(counted[1:], rel=0.02)


def test_the_shipped_file_suits_an_old_jetson(segmenter):
    model = pytest.importorskip("onnx").load(IMPURITY.model)
    assert (model.ir_version, model.opset_import[0].version) == (7, 13)
    assert IMPURITY.model.stat().st_size < 5e6
    assert segmenter.classes == ("background", "grain", "impurity")
    assert segmenter.pixel_weight == pytest.approx(0.0841, rel=0.25)


@pytest.mark.parametrize(
    "content", [None, b"", b"not a model", IMPURITY.model.read_bytes()[:5000]], ids=range(4)
)
def test_a_bad_file_is_one_line(tmp_path, capfd, content):
    path = tmp_path / "bad.onnx"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ValueError, match=r"^\S*bad.onnx: [^\n]*$"):
        Segmenter(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("classes", None, "gives no classes"),
        ("classes", "grain", "not JSON"),
        ("classes", '["grain", "impurity"]', "each of 2 classes"),
        ("classes", '["soil", "vegetation", "straw"]', "needs the classes grain and impurity"),
        ("format", "2", "later harvest-hil"),
        ("format", None, r"Name m\.yaml instead"),
        ("pixel_weight", "NaN", "pixel_weight must"),
        ("std", "[1, 0, 1]", "std above 0"),
    ],
)
def test_bad_metadata_is_named(tmp_path, key, value, cause):
    onnx = pytest.importorskip("onnx")
    model = onnx.load(IMPURITY.model)
    metadata = {entry.key: entry.value for entry in model.metadata_props} | {key: value}
    onnx.helper.set_model_props(model, {name: text for name, text in metadata.items() if text})
    onnx.save(model, tmp_path / "m.onnx")
    with pytest.raises(ValueError, match=cause):
        Segmenter(tmp_path / "m.onnx")


@pytest.mark.parametrize("provider", ["cuda", "tensorrt", "abacus"])
def test_a_missing_provider_is_an_error_and_not_the_cpu(monkeypatch, provider):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(ValueError, match=provider):
        Segmenter(provider=provider)


def test_a_provider_that_quietly_fails_to_start_is_an_error(monkeypatch):
    on_cpu = onnxruntime.InferenceSession(str(IMPURITY.model), providers=["CPUExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda *_, **__: on_cpu)
    with pytest.raises(ValueError, match="did not start"):
        Segmenter(provider="cuda")


def test_scores_worked_by_hand():
    confusion = Confusion(3)
    confusion.add(np.array([1, 1, 1, 2, IGNORE], np.uint8), np.array([1, 1, 2, 2, 0], np.uint8))
    assert confusion.precision[1:] == pytest.approx([1, 1 / 2])
    assert confusion.recall[1:] == pytest.approx([2 / 3, 1])
    assert confusion.f1 == pytest.approx([np.nan, 4 / 5, 2 / 3], nan_ok=True)
