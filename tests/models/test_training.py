import cv2
import numpy as np
import pytest

torch = pytest.importorskip("torch")

from harvest_models.data.scores import IGNORE  # noqa: E402
from harvest_models.runtime.segmenter import Segmenter  # noqa: E402
from harvest_models.train import fit as fitting  # noqa: E402
from harvest_models.train.attention_unet import compact_network, paper_network  # noqa: E402
from harvest_models.train.augment import random_crop  # noqa: E402
from harvest_models.train.export import export  # noqa: E402
from harvest_models.train.grain_frames import crops  # noqa: E402
from harvest_models.train.impurity import PAPER_SPEC, fit_pixel_weight  # noqa: E402


def test_the_papers_network_has_its_blocks_and_size():
    with torch.device("meta"):
        network = paper_network()
    assert [len(block) // 3 for block in network.down] == [2, 2, 2, 3, 3, 3]
    assert [len(block) // 3 for block in network.up] == [2] * 5
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(39e6, rel=0.02)


@pytest.mark.parametrize("make", [compact_network, lambda: paper_network(width=1 / 16)])
def test_a_network_exports_to_a_file_that_the_runtime_reads(tmp_path, make):
    export(make(), (96, 64), PAPER_SPEC, tmp_path / "m.onnx")
    segmenter = Segmenter(tmp_path / "m.onnx")
    assert (segmenter.input_size, segmenter.pixel_weight) == ((96, 64), 0.0841)
    assert segmenter.segment(np.zeros((50, 70, 3), np.uint8)).shape == (50, 70)
    assert [path.name for path in tmp_path.iterdir()] == ["m.onnx"]


def test_training_learns_keeps_to_its_time_and_resumes(tmp_path, monkeypatch):
    ticks = iter(range(10_000))
    monkeypatch.setattr(fitting, "monotonic", lambda: next(ticks))  # a second a step
    images, labels = next(crops((160, 128), side=32, batch=4, step=0))
    tensor, starts = PAPER_SPEC.tensor(images), []

    def batches(step):
        starts.append(step)
        while True:
            yield tensor, labels

    checkpoint = tmp_path / "checkpoint"
    assert fitting.fit(compact_network(), batches, 1, checkpoint, (1, 1, 1)) == 60
    assert fitting.fit(compact_network(), batches, 1.5, checkpoint, (1, 1, 1)) == 90
    network = compact_network()
    assert fitting.fit(network, batches, 1.5, checkpoint, (1, 1, 1)) == 90
    assert starts == [0, 60]
    predicted = network(torch.from_numpy(tensor)).argmax(1).numpy()
    assert np.mean(predicted[labels == 2] == 2) > 0.9
    assert np.mean(predicted[labels == 1] == 1) > 0.9


def test_a_file_that_is_no_checkpoint_is_left_alone(tmp_path):
    (tmp_path / "mine").write_text("notes")
    with pytest.raises(ValueError, match="not a checkpoint"):
        fitting.fit(compact_network(), iter, 1, tmp_path / "mine", (1, 1, 1))
    assert (tmp_path / "mine").read_text() == "notes"


def test_labels_follow_the_crop():
    rng = np.random.default_rng(0)
    mask = rng.integers(0, 3, (8, 10), np.uint8).repeat(64, 0).repeat(64, 1)
    image = cv2.cvtColor(100 * mask[::4, ::4], cv2.COLOR_GRAY2BGR)
    for _ in range(20):
        crop, labels = random_crop(image, mask, 128, 64, rng)
        seen = np.round(cv2.resize(crop, (64, 64))[..., 0] / 100)
        assert np.mean((seen == labels)[labels != IGNORE]) > 0.93


def test_calibration_finds_about_the_shipped_weight():
    segmenter = Segmenter()
    assert fit_pixel_weight(segmenter, 80) == pytest.approx(segmenter.pixel_weight, rel=0.15)
