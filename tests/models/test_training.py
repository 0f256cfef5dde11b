from itertools import islice

import cv2
import numpy as np
import pytest

torch = pytest.importorskip("torch")

from harvest_models.data.dataset import UNLABELLED  # noqa: E402
from harvest_models.data.scores import IGNORE  # noqa: E402
from harvest_models.runtime.segmenter import Segmenter  # noqa: E402
from harvest_models.runtime.spec import Spec  # noqa: E402
from harvest_models.train import fit as fitting  # noqa: E402
from harvest_models.train import impurity, residue  # noqa: E402
from harvest_models.train.attention_unet import compact_network, paper_network  # noqa: E402
from harvest_models.train.augment import paste, random_crop  # noqa: E402
from harvest_models.train.export import export, load_weights  # noqa: E402
from harvest_models.train.iu_net import IUNet  # noqa: E402
from harvest_models.train.losses import MaskLoss  # noqa: E402
from harvest_models.train.recipe import Frame  # noqa: E402

ARCHITECTURES = [
    (recipe, name) for recipe in (impurity.RECIPE, residue.RECIPE) for name in recipe.architectures
]


def test_the_attention_unet_has_the_papers_blocks_and_size():
    with torch.device("meta"):
        network = paper_network()
    assert [len(block) // 3 for block in network.down] == [2, 2, 2, 3, 3, 3]
    assert [len(block) // 3 for block in network.up] == [2] * 5
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(39e6, rel=0.02)


@pytest.mark.parametrize(("block", "sees_along_strips"), [(True, True), (False, False)])
def test_iu_nets_block_sees_along_a_whole_row_and_its_ablation_does_not(block, sees_along_strips):
    torch.manual_seed(0)
    features = torch.rand(1, 8, 4, 200, requires_grad=True)
    IUNet(width=1 / 8, block=block).eval().down[0](features)[..., 0].sum().backward()
    assert bool(features.grad[..., -1].any()) == sees_along_strips


@pytest.mark.parametrize("attention", [True, False])
def test_iu_nets_attention_can_only_weaken_its_input(attention):
    torch.manual_seed(0)
    features = torch.rand(1, 8, 16, 16)
    result = IUNet(width=1 / 8, attention=attention).eval().down[0][1](features)
    assert bool(((result >= 0) & (result <= features)).all()) == attention


@pytest.mark.parametrize(("recipe", "name"), ARCHITECTURES, ids=[name for _, name in ARCHITECTURES])
def test_a_network_exports_to_a_file_that_runs_and_can_be_trained_further(tmp_path, recipe, name):
    architecture, classes = recipe.architectures[name], recipe.task.classes
    spec = Spec(classes, **{**architecture.keys, "size": (96, 64)})
    batch = torch.from_numpy(
        spec.tensor(np.random.default_rng(0).integers(256, size=(2, 64, 96, 3), dtype=np.uint8))
    )
    network = architecture.build(len(classes), 1 / 16)
    network(batch)  # moves the batch norms off their defaults
    export(network, spec, tmp_path / "m.onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["m.onnx"]
    mask = Segmenter(tmp_path / "m.onnx", task=recipe.task).segment(np.zeros((50, 170, 3), np.uint8))
    assert mask.shape == (50, 170)

    wider = architecture.build(len(classes) + 1, 1 / 16).eval()
    load_weights(wider, tmp_path / "m.onnx")
    assert torch.allclose(wider(batch)[:, : len(classes)], network(batch)[:, : len(classes)], atol=1e-5)
    assert wider(batch)[:, len(classes)].max() < -3


def lesson(starts, identity="a"):
    rng = np.random.default_rng(0)
    crops = [random_crop(frame, 32, 16, rng) for frame in islice(impurity.RECIPE.rendered(rng), 4)]
    images = Spec(("a", "b"), (0,), (1,)).tensor(np.array([crop.image for crop in crops]))
    batch = (
        torch.from_numpy(images),
        torch.from_numpy(np.array([crop.mask for crop in crops])),
        torch.zeros(1),
    )

    def batches(step):
        starts.append(step)
        while True:
            yield batch

    def check(network):
        return {"right": (network(batch[0]).argmax(1) == batch[1]).float().mean()}

    return fitting.Lesson(batches, MaskLoss((1, 1, 1), (), None), check, 5e-3, {"photos": identity})


@pytest.fixture
def a_second_a_step(monkeypatch):
    ticks = iter(range(10_000))
    monkeypatch.setattr(fitting, "monotonic", lambda: next(ticks) / 2)


def test_training_learns_keeps_to_its_time_and_resumes(tmp_path, a_second_a_step):
    starts, checkpoint = [], tmp_path / "checkpoint"
    taught = lesson(starts)
    assert fitting.fit(compact_network(), taught, 1, checkpoint).steps == 60
    assert fitting.fit(compact_network(), taught, 1.5, checkpoint).steps == 90
    network = compact_network()
    course = fitting.fit(network, taught, 1.5, checkpoint)
    assert (course.steps, starts) == (90, [0, 60])
    assert course.curves["right"][0] < 0.9 < taught.check(network.eval())["right"]
    with pytest.raises(ValueError, match="other photos"):
        fitting.fit(compact_network(), lesson([], "b"), 2, checkpoint)


def test_an_interrupt_loses_no_steps(tmp_path, a_second_a_step):
    def interrupt(course):
        if course.steps == 3:
            raise KeyboardInterrupt

    starts = []
    with pytest.raises(KeyboardInterrupt):
        fitting.fit(compact_network(), lesson(starts), 1, tmp_path / "checkpoint", progress=interrupt)
    fitting.fit(compact_network(), lesson(starts), 0.1, tmp_path / "checkpoint")
    assert starts == [0, 3]


def test_a_file_that_is_no_checkpoint_is_left_alone(tmp_path):
    (tmp_path / "mine").write_text("notes")
    with pytest.raises(ValueError, match="not a checkpoint"):
        fitting.fit(compact_network(), lesson([]), 1, tmp_path / "mine")
    assert (tmp_path / "mine").read_text() == "notes"


@pytest.mark.parametrize(("label", "free"), [(0, [0]), (1, [1]), (UNLABELLED, [0, 1]), (IGNORE, [0, 1, 2])])
def test_an_unlabelled_kernel_is_not_taught_as_background(label, free):
    loss, labels = MaskLoss((1, 1, 1), (0, 1), None), torch.full((1, 1, 1), label, dtype=torch.uint8)
    costs = [loss(20 * torch.eye(3)[answer].view(1, 3, 1, 1), labels, None) for answer in range(3)]
    assert [answer for answer in range(3) if costs[answer] < 0.01] == free


@pytest.mark.parametrize(("share", "best"), [(0.25, 0.25), (0.0, 0), (np.nan, None)])
def test_the_thin_plane_learns_the_true_share_where_it_is_known(share, best):
    loss, labels = MaskLoss((1, 1), (), thin=1), torch.zeros((1, 4, 4), dtype=torch.uint8)

    def cost(thin):
        output = torch.tensor([20.0, 0, thin]).view(1, 3, 1, 1).expand(1, 3, 4, 4)
        return float(loss(output, labels, torch.tensor([[[share]]])))

    costs = {thin: cost(thin) for thin in (0, 0.25, 0.5)}
    assert [thin for thin in costs if costs[thin] == min(costs.values())] == (
        [*costs] if best is None else [best]
    )


@pytest.mark.parametrize("zoom", [1, 1.5])
def test_labels_follow_the_crop(zoom):
    rng = np.random.default_rng(0)
    mask = rng.integers(0, 3, (8, 10), np.uint8).repeat(64, 0).repeat(64, 1)
    image = cv2.cvtColor(100 * mask[::4, ::4], cv2.COLOR_GRAY2BGR)
    for _ in range(20):
        crop, donor = (random_crop(Frame(image, mask, zoom=zoom), 96, 48, rng) for _ in range(2))
        for each in (crop, paste(crop, donor, [2])):
            seen = np.round(cv2.resize(each.image, (48, 48))[..., 0] / 100)
            assert np.mean((seen == each.mask)[each.mask != IGNORE]) > 0.85


def test_calibration_finds_about_the_shipped_weight():
    segmenter = Segmenter()
    assert impurity.fit_pixel_weight(segmenter, 80) == pytest.approx(segmenter.pixel_weight, rel=0.15)
