import numpy as np
import pytest

from colour_model import painted, stripes
from harvest_hil.harness.scoring.effects import EFFECTS


@pytest.mark.parametrize("name", EFFECTS)
def test_an_effect_grows_with_its_strength_and_leaves_the_photo_alone(name):
    effect, image = EFFECTS[name], painted(stripes(40, 20, 40))
    strengths = [strength for strength in effect.strengths if strength >= effect.none]
    changes = [np.abs(effect.apply(image, each, 0).astype(int) - image).mean() for each in strengths]
    assert changes[0] == 0
    assert (np.diff(changes) > 0).all()
    assert np.array_equal(image, painted(stripes(40, 20, 40)))
