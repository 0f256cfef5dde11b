import numpy as np
import pytest

torch = pytest.importorskip("torch")

from box_model import COLOURS, squares  # noqa: E402
from harvest_models.data.box_scores import BoxConfusion  # noqa: E402
from harvest_models.data.dataset import Boxes  # noqa: E402
from harvest_models.data.scores import IGNORE  # noqa: E402
from harvest_models.runtime.detector import Detector  # noqa: E402
from harvest_models.runtime.spec import BoxSpec  # noqa: E402
from harvest_models.train import box_augment, plant_net, weeds  # noqa: E402
from harvest_models.train.box_augment import Scene, cut, paper_change, transplant, turned  # noqa: E402
from harvest_models.train.box_crops import BoxCrops  # noqa: E402
from harvest_models.train.box_losses import PlantLoss  # noqa: E402
from harvest_models.train.export import export, load_weights  # noqa: E402
from harvest_models.train.layers import FromBytes  # noqa: E402
from harvest_models.train.yolo import Yolo  # noqa: E402

CLASSES = weeds.RECIPE.task.classes


def scene(side, *boxes):
    table = np.array(boxes).reshape(-1, 5)
    return Scene(squares((side, side), *boxes), table[:, 1:] * 1.0, table[:, 0], table[:, 1:3] + 4.5)


def test_yolov4_has_darknets_size_and_the_paper_drops_its_middle_head():
    with torch.device("meta"):
        whole, modified, image = Yolo(80, heads=3).eval(), Yolo(3).eval(), torch.zeros(1, 3, 416, 416)
        assert sum(p.numel() for p in whole.parameters()) == 64_363_101
        assert whole(image).shape == (1, 84, 3 * (52**2 + 26**2 + 13**2))
        assert modified(image).shape == (1, 7, 3 * (52**2 + 13**2))


@pytest.mark.parametrize(("name", "width"), [("compact", 0.5), ("yolov4-modified", 1 / 16)])
def test_a_network_learns_a_photo_and_its_export_finds_the_plants(tmp_path, name, width):
    torch.manual_seed(0)
    architecture, photo = weeds.RECIPE.architectures[name], scene(96, (0, 8, 10, 44, 40), (2, 60, 56, 80, 84))
    spec = BoxSpec(CLASSES, **architecture.keys | {"size": (96, 96)})
    images, *targets = BoxCrops(architecture, spec, (), 0).stack([photo] * 2)
    images = FromBytes(spec)(images)
    network, loss = architecture.build(3, width), architecture.loss([])
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    for rate in np.linspace(0.02, 0, 100):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        loss(network(images), *targets).backward()
        optimiser.step()
    # A norm keeps the unbiased variance, which on a 3 x 3 grid of two images is not what it trained with.
    with torch.no_grad():
        network(images.repeat(100, 1, 1, 1))
    export(network, spec, tmp_path / "m.onnx")
    found = Detector(tmp_path / "m.onnx").detect(photo.image, 0.02)
    confusion = BoxConfusion(3)
    confusion.add_boxes(
        Boxes(photo.xyxy, photo.labels), found[np.unique(found.labels, return_index=True)[1]], [0, 2]
    )
    assert confusion.mean_f1 == 1

    wider = architecture.build(4, width).eval()
    load_weights(wider, tmp_path / "m.onnx")
    assert torch.allclose(wider(images)[:, :4], network(images)[:, :4], atol=1e-3)


def test_a_plant_with_no_box_is_free_only_where_it_is_ignored_or_may_be_unlabelled():
    torch.manual_seed(0)
    output = plant_net.PlantNet(width=0.1)(torch.zeros(1, 3, 64, 64).normal_()).detach()
    output[:, plant_net.PLANT], output[:, plant_net.CLASSES] = 3, torch.tensor([0.0, 20, 0])[:, None]
    none, ignored = torch.full((1, 1, 7), -1.0), torch.tensor([[[IGNORE, -99.0, -99, 199, 199, 0, 0]]])
    real = torch.tensor([True])
    assert PlantLoss([1])(output, none, real) == PlantLoss([])(output, ignored, real) == 0
    assert min(PlantLoss([2])(output, none, real), PlantLoss([1])(output, none, ~real)) > 10


@pytest.mark.parametrize("seed", range(6))
def test_boxes_and_stems_follow_a_turned_and_scaled_crop(seed):
    rng, whole = np.random.default_rng(seed), scene(128, (0, 40, 50, 80, 70))
    whole.image[52:57, 42:47] = COLOURS[2]
    crop = cut(whole, 96, turned(rng) / rng.choice(box_augment.PAPER_SCALES), np.array([60, 64]))
    y, x = np.nonzero(crop.image[..., 1] < 55)
    assert crop.xyxy[0] == pytest.approx([x.min(), y.min(), x.max() + 1, y.max() + 1], abs=1)
    assert crop.image[int(crop.stems[0, 1]), int(crop.stems[0, 0]), 0] == 255


def test_a_cut_plant_gets_a_tight_box_and_a_sliver_counts_for_nothing():
    whole, owners = scene(128, (0, 40, 10, 100, 50), (1, 60, 55, 120, 62)), np.full((128, 128), -1, np.int16)
    owners[20:30, 40:100], owners[10:50, 95:100], owners[55:62, 60:120] = 0, 0, 1
    crop = cut(
        Scene(whole.image, whole.xyxy, whole.labels, whole.stems, owners), 64, np.eye(2), np.array([32, 32])
    )
    assert (crop.xyxy[0].tolist(), crop.labels.tolist()) == ([40, 20, 64, 30], [0, IGNORE])


def test_a_transplant_brings_its_box():
    crop = transplant(scene(96), scene(96, (1, 38, 38, 58, 58)), np.random.default_rng(0))
    y, x = np.nonzero(crop.image[..., 1] == 255)
    assert np.c_[crop.labels, crop.xyxy].tolist() == [[1, x.min(), y.min(), x.max() + 1, y.max() + 1]]


def test_the_papers_noise_and_contrast_have_its_strengths():
    rng, grey = np.random.default_rng(0), np.full((64, 64, 3), 102, np.uint8)
    changed = [paper_change(grey, rng) / 255 for _ in range(20)]
    noisy = max(changed, key=np.var)
    assert (noisy.mean(), noisy.var()) == pytest.approx((0.5, 0.02), rel=0.05)
    assert min(map(np.mean, changed)) == pytest.approx(0.1 / 0.7, abs=0.005)


def test_the_shipped_model_finds_fresh_rendered_plants():
    detector, confusion = Detector(), BoxConfusion(3)
    for photo in map(weeds.unseen, range(100, 108)):
        confusion.add_boxes(Boxes(photo.xyxy, photo.labels), detector.detect(photo.image), range(3))
    assert confusion.f1[0] > 0.8 and confusion.f1[1:3].min() > 0.5


def test_the_quick_mish_of_training_has_torchs_values_and_slopes():
    given = torch.linspace(-40, 100, 1401, requires_grad=True)
    quick, true = Yolo(width=0.05).stem[-1].train()(given), torch.nn.functional.mish(given)
    assert type(quick.grad_fn) is not type(true.grad_fn)
    assert torch.allclose(quick, true, atol=1e-5)
    assert torch.allclose(*(torch.autograd.grad(each.sum(), given)[0] for each in (quick, true)), atol=1e-4)


def test_mixed_batches_put_rendered_maize_on_real_ground_and_show_real_plants_close_up():
    class Photo:
        size = 416, 416
        image = staticmethod(lambda: squares((416, 416), (1, 180, 180, 240, 240)))
        boxes = staticmethod(lambda: Boxes(np.array([[180.0, 180, 240, 240]]), np.array([1])))

    architecture = weeds.RECIPE.architectures["compact"]
    batches = iter(BoxCrops(architecture, BoxSpec(classes=CLASSES, **architecture.keys), [Photo], 0.5))
    real = [plants[is_real].flatten(0, 1) for _, plants, is_real in (next(batches) for _ in range(20))]
    labels, xyxy, stems = (torch.cat(real)[:, columns] for columns in (0, slice(1, 5), slice(5, 7)))
    assert (labels == 0).any()
    photographed = (labels == 1) & stems.isnan().all(1)
    assert ((xyxy[:, 2:] - xyxy[:, :2])[photographed].amin(1) > 2.5 * 60).sum() >= 3
