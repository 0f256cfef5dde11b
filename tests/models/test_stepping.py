import copy

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from harvest_models.runtime.spec import Spec  # noqa: E402
from harvest_models.train import impurity, residue, weeds  # noqa: E402
from harvest_models.train.layers import FromBytes  # noqa: E402
from harvest_models.train.losses import MaskLoss  # noqa: E402
from harvest_models.train.stepping import EAGER_STEPS, Stepper  # noqa: E402

NETWORKS = [
    pytest.param(recipe, name, id=f"{recipe.task.name}-{name}")
    for recipe in (impurity.RECIPE, residue.RECIPE, weeds.RECIPE)
    for name in recipe.architectures
]


def lesson(recipe, name):
    architecture, classes = recipe.architectures[name], len(recipe.task.classes)
    images = torch.rand(4, 1 if architecture.keys.get("channels") == "grey" else 3, 64, 64) + 0.1
    if recipe is weeds.RECIPE:
        plants = torch.tensor([[0.0, 8, 8, 40, 40, 24, 24], [-1] * 7]).repeat(4, 1, 1)
        loss, targets = architecture.loss([1]), (plants, torch.arange(4) > 1)
    else:
        side, thin = 64 // architecture.stride, 2 if "thin_class" in architecture.keys else None
        loss = MaskLoss([1] * classes, [0], thin)
        targets = torch.ones(4, side, side, dtype=torch.uint8), torch.rand(4, 16, 16)
    return architecture.build(classes, 0.25), loss, (images, *targets)


@pytest.mark.parametrize(("recipe", "name"), NETWORKS)
def test_no_shape_in_a_step_depends_on_a_value(recipe, name):
    """A meta tensor has no values, so it fails wherever a CUDA graph would."""
    with torch.device("meta"):
        network, loss, (images, *targets) = lesson(recipe, name)
        assert loss(network(images), *targets).shape == ()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize(("recipe", "name"), [each for each in NETWORKS if each.values[1] == "compact"])
def test_a_replayed_step_learns_as_an_eager_one_does(recipe, name):
    torch.manual_seed(0)
    network, loss, batch = lesson(recipe, name)
    curves = []
    for static in (False, True):
        step = Stepper(copy.deepcopy(network), loss, "cuda", static=static)
        curves.append([step(batch, rate).item() for rate in np.linspace(0, 5e-3, EAGER_STEPS + 12)])
    assert curves[1][-1] < 0.9 * curves[1][EAGER_STEPS]
    assert curves[1][-1] == pytest.approx(curves[0][-1], abs=0.15 * curves[0][0])


@pytest.mark.parametrize(
    "keys", [{"mean": (0.4, 0.5, 0.6), "std": (0.2,)}, {"mean": (9,), "std": (50,), "scale": 255}]
)
def test_training_sees_the_numbers_that_the_runtime_gives(keys):
    spec = Spec(("a", "b"), **keys)
    images = np.random.default_rng(0).integers(256, size=(2, 4, 5, 3), dtype=np.uint8)
    given = FromBytes(spec)(torch.from_numpy(spec.pixels(images).copy()))
    assert np.allclose(given, spec.tensor(images), atol=1e-5)
